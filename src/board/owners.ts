import { markerName } from '../process/environment.ts';
import { isAlive } from '../process/platform.ts';
import type { Board, ProcessRecord } from './board.ts';

export function isOwnerAlive(board: Board, token: string | null): boolean {
  const owner = token === null ? undefined : board.owners.get(token);
  return owner !== undefined && isAlive(owner);
}

/**
 * The processes that died while they worked on the board, and have not been cleared up after. A command that one of
 * their leftover agents runs does not count its own: it could not end that agent, and would leave it off the record.
 */
export function deadOwners(board: Board): ProcessRecord[] {
  return board.owners.all().filter((owner) => !isAlive(owner) && !process.env[markerName(owner.token)]);
}
