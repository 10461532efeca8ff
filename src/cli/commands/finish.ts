import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { printOutcome } from '../print/tasks.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID),
  examples: [['finish hotfix', 'Commit what is in the lane, check it, and queue it to land']],
  handler({ id }, context) {
    const signal = context.interruption();
    return withProgress(context, async (lanes) => {
      const { exitCode } = await lanes.finish(id, signal);
      printOutcome(lanes, id, context);
      return exitCode;
    });
  },
});
