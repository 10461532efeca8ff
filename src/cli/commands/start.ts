import { askForRun } from '../../api/run.ts';
import { LanesError } from '../../support/errors.ts';
import { shellQuote } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { withProgress } from '../progress.ts';
import { announceRun, detach, LANDING_FLAGS } from '../running.ts';
import { TASK_FLAGS, taskFlagsOf, tasksFromFlags } from '../task-input.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID).options({ ...TASK_FLAGS, ...LANDING_FLAGS }),
  examples: [
    ['start login --paths src/auth/ --prompt "Rate-limit failed logins"', 'Add a task and launch it'],
    ['start docs --merge', 'Launch a task that is on the board, and land it when it is ready'],
  ],
  async handler(args, context) {
    const { id, merge } = args;
    await withProgress(context, async (ws) => {
      const incoming = taskFlagsOf(args) ? tasksFromFlags(ws, id, args) : null;
      const requested = await askForRun(ws, incoming, { only: [id], merge, allowUnverified: args['allow-unverified'] });
      if (!requested.run) {
        throw new LanesError(`${id} is ${requested.tasks[0]?.state}, so there is nothing to start.`, {
          fix: `Run \`lanes show ${shellQuote(id)}\`.`,
        });
      }
      if (!context.json) announceRun(ws, requested, context);
      await detach(ws, requested, context);
    });
  },
});
