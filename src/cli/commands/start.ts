import { askForRun } from '../../api/run.ts';
import { LanesError } from '../../support/errors.ts';
import { shellQuote } from '../../support/text.ts';
import { narrated } from '../acting.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { announceRun, detach, LANDING_FLAGS } from '../launch.ts';
import { incomingFromFlags, TASK_FLAGS, taskFlagsOf } from '../task-flags.ts';

export default defineCommand({
  positionals: { id: TASK_ID },
  flags: { ...TASK_FLAGS, ...LANDING_FLAGS },
  examples: [
    ['start login --paths src/auth/ --prompt "Rate-limit failed logins"', 'Add a task and launch it'],
    ['start docs --merge', 'Launch a task that is on the board, and land it when it is ready'],
  ],
  async run(args, context) {
    const { id, merge } = args;
    await narrated(context, async (ws) => {
      const incoming = taskFlagsOf(args) ? incomingFromFlags(ws, id, args) : null;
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
