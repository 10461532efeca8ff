import { usageError } from '../../support/errors.ts';
import { shellQuote } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { withProgress } from '../progress.ts';
import { announceRun, detach, LANDING_FLAGS } from '../running.ts';
import { TASK_FLAGS, taskFlagsOf } from '../task-input.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID).options({ ...TASK_FLAGS, ...LANDING_FLAGS }),
  examples: [
    ['start login --paths src/auth/ --prompt "Rate-limit failed logins"', 'Add a task and launch it'],
    ['start docs --merge', 'Launch a task that is on the board, and land it when it is ready'],
  ],
  async handler(args, context) {
    const { id, merge, submit } = args;
    await withProgress(context, async (lanes) => {
      const flags = taskFlagsOf(args);
      const incoming = flags ? await lanes.tasksFromFlags(id, flags) : null;
      const requested = await lanes.requestRun(incoming, {
        only: [id],
        merge,
        submit,
        allowUnverified: args['allow-unverified'],
      });
      if (!requested.run) {
        throw usageError(`${id} is ${requested.tasks[0]?.state}, so there is nothing to start.`, {
          fix: `Run \`lanes show ${shellQuote(id)}\`.`,
        });
      }
      if (!context.json) announceRun(lanes, requested, context);
      await detach(lanes, requested, context);
    });
  },
});
