import { finishLane } from '../../api/by-hand.ts';
import { exitCodeFor } from '../../engine/run/outlook.ts';
import { EXIT } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { printOutcome } from '../print/tasks.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID),
  examples: [['finish hotfix', 'Commit what is in the lane, check it, and queue it to land']],
  handler({ id }, context) {
    const signal = context.interruption();
    return withProgress(context, async (ws) => {
      const task = await finishLane(ws, id, signal);
      printOutcome(ws, id, context);
      if (task.state === 'ready') return EXIT.done;
      if (signal.aborted) return EXIT.stopped;
      return task.state === 'open' ? EXIT.failed : exitCodeFor([task], undefined);
    });
  },
});
