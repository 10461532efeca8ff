import { defineCommand } from '../command.ts';
import { splitIds, taskIds } from '../flags.ts';
import { printJson } from '../print/output.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('ids', taskIds('The tasks to abandon')),
  examples: [['drop login', 'Stop it if it runs, save its work under a ref, and free its paths']],
  async handler({ ids }, context) {
    const dropped = await withProgress(context, (lanes) => lanes.drop(splitIds(ids)));
    if (context.json) printJson({ dropped });
  },
});
