import { statSync } from 'node:fs';
import { markerName } from '../exec/environment.ts';
import { hasOpen, identify, isAlive, statusOf } from '../exec/platform.ts';
import type { Board, Owner } from './board.ts';

/** The same after a move, and another in a copy. */
function inodeOf(file: string): string | undefined {
  try {
    const { dev, ino } = statSync(file, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

/** Puts this process on record, so that another can clear up if it dies. */
export function recordOwner(board: Board, token: string): void {
  const { file } = board.store;
  const id = identify(process.pid) ?? { pid: process.pid, start: '' };
  // The first transaction makes the file.
  board.transact(() => board.owners.put(token, { token, ...id, board: { file, inode: inodeOf(file) } }));
}

/** Whether the record came with a copy of the repository. Its process and its children are then the original's. */
export function isOfOriginal({ store }: Board, owner: Owner): boolean {
  if (!owner.board) return isAlive(owner) && hasOpen(owner.pid, store.file) === false;
  const { file, inode } = owner.board;
  if (file === store.file || inode === inodeOf(store.file)) return false;
  // A move to another disk changes the inode too, and leaves no original.
  return inode === inodeOf(file) || isAlive(owner);
}

const worksHere = (board: Board, owner: Owner): boolean => isAlive(owner) && !isOfOriginal(board, owner);

export function liveOwner(board: Board, token: string | null | undefined): Owner | undefined {
  const owner = token ? board.owners.get(token) : undefined;
  return owner && worksHere(board, owner) ? owner : undefined;
}

export function isOwnerAlive(board: Board, token: string | null): boolean {
  return liveOwner(board, token) !== undefined;
}

/** Those that Ctrl-Z or SIGSTOP has halted, with all that they hold. */
export function suspendedOwners(board: Board): Owner[] {
  return board.owners.all().filter((owner) => statusOf(owner.pid)?.suspended && worksHere(board, owner));
}

/**
 * The processes that no longer work on this board, and have not been cleared up after. A command that one of
 * their leftover agents runs does not count its own: it could not end that agent, and would leave it off the record.
 */
export function deadOwners(board: Board): Owner[] {
  return board.owners
    .all()
    .filter((owner) => isOfOriginal(board, owner) || (!isAlive(owner) && !process.env[markerName(owner.token)]));
}
