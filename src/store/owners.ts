import { existsSync, readlinkSync, statSync } from 'node:fs';
import { markerName } from '../exec/environment.ts';
import { hasFileOpen, identify, isAlive, listProcesses, statusOf } from '../exec/platform.ts';
import { LanesError } from '../support/errors.ts';
import type { Board } from './board.ts';
import { isLocked, removeLock, tryLock } from './locks.ts';
import type { Owner } from './records.ts';

// The processes that work on the board. Each holds a file lock for as long as it lives, which the system frees when it
// dies. Unlike a process id, that means the same in every container, and unlike a heartbeat it outlasts Ctrl-Z and sleep.

/** Puts this process on record, so that another can clean up if it dies. Returns the function that frees its lock. */
export function registerOwner(board: Board, token: string): () => void {
  const { file } = board.database;
  const id = identify(process.pid) ?? { pid: process.pid, start: '' };
  // The first transaction makes the board's file.
  return board.transact(() => {
    const unlock = tryLock(board.dir, `owner-${token}`);
    if (!unlock) throw new Error(`The token ${token} is in use.`);
    board.owners.put(token, { token, ...id, board: { file, inode: inodeOf(file) }, namespace: processNamespace() });
    return unlock;
  });
}

export function removeOwner(board: Board, token: string): void {
  board.change(() => board.owners.delete(token));
  removeLock(board.dir, `owner-${token}`);
}

export function liveOwner(board: Board, token: string | null | undefined): Owner | undefined {
  const owner = token ? board.owners.get(token) : undefined;
  return owner && isLocked(board.dir, `owner-${token}`) ? owner : undefined;
}

export function isOwnerAlive(board: Board, token: string | null): boolean {
  return liveOwner(board, token) !== undefined;
}

/** Whether its process id means another process here, or none, so that it must never be signalled. */
export function isInOtherContainer({ namespace }: Owner): boolean {
  return namespace !== undefined && namespace !== processNamespace();
}

/** Those that Ctrl-Z or SIGSTOP has halted, with all that they hold. */
export function suspendedOwners(board: Board): Owner[] {
  return board.owners.all().filter((owner) => isSuspended(owner) && isOwnerAlive(board, owner.token));
}

export function isSuspended(owner: Owner): boolean {
  return !isInOtherContainer(owner) && Boolean(statusOf(owner.pid)?.suspended);
}

/**
 * The processes that no longer work on this board, and have not been cleaned up after. A command that one of their
 * leftover agents runs does not count its own: it could not end that agent, and would leave it off the record.
 */
export function deadOwners(board: Board): Owner[] {
  return board.owners
    .all()
    .filter(({ token }) => !isLocked(board.dir, `owner-${token}`) && board.owners.get(token))
    .filter((owner) => isOfOriginal(board, owner) || !process.env[markerName(owner.token)]);
}

/** Whether the record came with a copy of the repository. Its process and its children are then the original's. */
export function isOfOriginal({ database }: Board, owner: Owner): boolean {
  if (!owner.board) return isAlive(owner) && hasFileOpen(owner.pid, database.file) === false;
  const { file, inode } = owner.board;
  if (file === database.file || inode === inodeOf(database.file)) return false;
  // A move to another disk changes the inode too, and leaves no original.
  return inode === inodeOf(file) || isAlive(owner);
}

/** The same after a move, and another in a copy. */
function inodeOf(file: string): string | undefined {
  try {
    const { dev, ino } = statSync(file, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

/** Linux numbers its namespaces anew at each boot. The first always has the same number. */
function processNamespace(): string | undefined {
  return existsSync('/proc/self/ns/pid') ? readlinkSync('/proc/self/ns/pid') : undefined;
}

/**
 * The id of the task whose agent, check or `setup` started this command. Undefined for a person, also in a lane's
 * folder, and for the user's `hooks`. This stops mistakes: an agent that means to can still write to the board.
 */
export function callingTask(board: Board): string | undefined {
  const { LANES_HOOK, LANES_TASK } = process.env;
  if (!LANES_HOOK && LANES_TASK && board.owners.all().some(({ token }) => process.env[markerName(token)]))
    return LANES_TASK;

  // Some agents give their commands an environment of their own.
  const children = board.children.all().filter(isAlive);
  for (let pid = process.ppid; children.length > 0 && pid > 1; pid = statusOf(pid)?.parent ?? 0) {
    if (!children.some((child) => child.pid === pid)) continue;
    const { environment = '' } = listProcesses().find((live) => live.pid === pid) ?? {};
    return environment.includes('\0LANES_HOOK=') ? undefined : /\0LANES_TASK=([^\0]*)/.exec(environment)?.[1];
  }
  return undefined;
}

/** Refuses what only the user may do. `action` finishes the sentence "A lane cannot …". */
export function requirePerson(board: Board, action: string): void {
  const task = callingTask(board);
  if (task === undefined) return;
  throw new LanesError('user-only', { task, action });
}
