import { visitLane } from '../../api/by-hand.ts';
import { narrated } from '../acting.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { print, printJson } from '../print/output.ts';

export default defineCommand({
  positionals: { id: TASK_ID },
  examples: [['path login', 'Go there with cd "$(lanes path login)"']],
  async run({ id }, context) {
    const worktree = await narrated(context, (ws) => visitLane(ws, id), { toStderr: true });
    if (context.json) printJson({ id, worktree });
    else print(worktree);
  },
});
