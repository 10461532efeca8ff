import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { printJson } from '../print/output.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID),
  examples: [['revert login', "Undo what it landed, if the project's checks pass without it"]],
  async handler({ id }, context) {
    const signal = context.interruption();
    const { results, exitCode } = await withProgress(context, (lanes) => lanes.revert(id, signal));
    if (context.json) printJson({ results });
    return exitCode;
  },
});
