import { usageError } from '../../support/errors.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { print } from '../print/output.ts';
import { printOutcome } from '../print/tasks.ts';
import { withProgress } from '../progress.ts';
import { TASK_FLAGS, taskFlagsOf } from '../task-input.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID).options(TASK_FLAGS),
  examples: [
    ['edit login --paths src/auth/ src/limits.ts', 'Replace its paths'],
    ['edit login --agent codex --passes 8', 'Give it to another agent, with more passes'],
  ],
  async handler(args, context) {
    const flags = taskFlagsOf(args);
    if (!flags) throw usageError('No flag says what to change.', { fix: 'Run `lanes edit --help` for the flags.' });
    await withProgress(context, async (lanes) => {
      const { id } = await lanes.edit(args.id, flags);
      if (!context.json) print(`Changed ${id}.`);
      printOutcome(lanes, id, context);
    });
  },
});
