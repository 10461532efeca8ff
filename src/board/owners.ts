import { isAlive } from '../process/platform.ts';
import type { Board, ProcessRecord } from './board.ts';

export function isOwnerAlive(board: Board, token: string | null): boolean {
  const owner = token === null ? undefined : board.owners.get(token);
  return owner !== undefined && isAlive(owner);
}

/** The processes that died while they worked on the board, and have not been cleared up after. */
export function deadOwners(board: Board): ProcessRecord[] {
  return board.owners.all().filter((owner) => !isAlive(owner));
}
