import { revertTask } from '../../api/merge.ts';
import { narrated } from '../acting.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { printJson } from '../print/output.ts';

export default defineCommand({
  positionals: { id: TASK_ID },
  examples: [['revert login', "Undo what it landed, if the project's checks pass without it"]],
  async run({ id }, context) {
    const signal = context.interruption();
    const { results, exitCode } = await narrated(context, (ws) => revertTask(ws, id, signal));
    if (context.json) printJson({ results });
    return exitCode;
  },
});
