import { editTask } from '../../api/edit.ts';
import { LanesError } from '../../support/errors.ts';
import { narrated } from '../acting.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { printOutcome } from '../print/outcome.ts';
import { print } from '../print/output.ts';
import { TASK_FLAGS, taskFlagsOf } from '../task-flags.ts';

export default defineCommand({
  positionals: { id: TASK_ID },
  flags: TASK_FLAGS,
  examples: [
    ['edit login --paths src/auth/ src/limits.ts', 'Replace its paths'],
    ['edit login --agent codex --passes 8', 'Give it to another agent, with more passes'],
  ],
  async run(args, context) {
    const flags = taskFlagsOf(args);
    if (!flags) throw new LanesError('No flag says what to change.', { fix: 'Run `lanes edit --help` for the flags.' });
    await narrated(context, async (ws) => {
      const { id } = await editTask(ws, args.id, flags);
      if (!context.json) print(`Changed ${id}.`);
      printOutcome(ws, id, context);
    });
  },
});
