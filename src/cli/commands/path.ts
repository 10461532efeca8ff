import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { print, printJson } from '../print/output.ts';
import { withProgress } from '../progress.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID),
  examples: [['path login', 'Go there with cd "$(lanes path login)"']],
  async handler({ id }, context) {
    const worktree = await withProgress(context, (lanes) => lanes.visit(id), { toStderr: true });
    if (context.json) printJson({ id, worktree });
    else print(worktree);
  },
});
