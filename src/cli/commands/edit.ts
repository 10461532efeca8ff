import { editTask } from '../../api/edit.ts';
import { LanesError } from '../../support/errors.ts';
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
    if (!flags) throw new LanesError('No flag says what to change.', { fix: 'Run `lanes edit --help` for the flags.' });
    await withProgress(context, async (ws) => {
      const { id } = await editTask(ws, args.id, flags);
      if (!context.json) print(`Changed ${id}.`);
      printOutcome(ws, id, context);
    });
  },
});
