import { findPorts } from '../../exec/ports.ts';
import type { Workspace } from '../project/workspace.ts';

/** Holds ten ports against every other lane and candidate of this board while `action` runs. */
export async function withPorts<T>({ board, token }: Workspace, action: (first: number) => Promise<T>): Promise<T> {
  const isTaken = (first: number): boolean => board.ports.get(String(first)) !== undefined;
  for (;;) {
    const first = await findPorts(isTaken, board.dir);
    if (!board.transact(() => !isTaken(first) && board.ports.put(String(first), { token, first }))) continue;
    try {
      return await action(first);
    } finally {
      board.ports.delete(String(first));
    }
  }
}
