import { existsSync, readlinkSync, statSync } from 'node:fs';
import { markerName } from '../exec/environment.ts';
import { hasFileOpen, identify, isAlive, statusOf } from '../exec/platform.ts';
import { LanesError } from '../support/errors.ts';
import type { Board } from './board.ts';
import { isLocked, removeLock, tryLock } from './locks.ts';
import type { Owner } from './records.ts';

// Tracks the processes that work on the board. Each holds a file lock, which the system releases when the process dies.
// Unlike a process id, a lock works across containers, and unlike a heartbeat, it survives Ctrl-Z and sleep.

/** Records this process, so that another can clean up if it dies. Returns a function that releases its lock. */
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

/** Returns true if the owner's process id is not valid here. Such an owner must never be signalled. */
export function isInOtherContainer({ namespace }: Owner): boolean {
  return namespace !== undefined && namespace !== processNamespace();
}

/** Returns the owners that Ctrl-Z or SIGSTOP has suspended. They keep their locks and leases. */
export function suspendedOwners(board: Board): Owner[] {
  return board.owners.all().filter((owner) => isSuspended(owner) && isOwnerAlive(board, owner.token));
}

export function isSuspended(owner: Owner): boolean {
  return !isInOtherContainer(owner) && Boolean(statusOf(owner.pid)?.suspended);
}

/**
 * Returns the owners that have died and still need cleaning up. A command that an orphaned agent runs skips that
 * agent's owner, because it could not end the agent and would remove the only record of it.
 */
export function deadOwners(board: Board): Owner[] {
  return board.owners
    .all()
    .filter(({ token }) => !isLocked(board.dir, `owner-${token}`) && board.owners.get(token))
    .filter((owner) => belongsToOriginalRepository(board, owner) || !process.env[markerName(owner.token)]);
}

/** Returns true if the record was copied with the repository. Its processes then belong to the original repository. */
export function belongsToOriginalRepository({ database }: Board, owner: Owner): boolean {
  if (!owner.board) return isAlive(owner) && hasFileOpen(owner.pid, database.file) === false;
  const { file, inode } = owner.board;
  if (file === database.file || inode === inodeOf(database.file)) return false;
  // A move to another disk changes the inode too, and leaves no original.
  return inode === inodeOf(file) || isAlive(owner);
}

/** Returns an identifier that stays the same when the file is moved, but differs for a copy. */
function inodeOf(file: string): string | undefined {
  try {
    const { dev, ino } = statSync(file, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

/** Linux renumbers its namespaces at each boot, but the initial namespace always has the same number. */
function processNamespace(): string | undefined {
  return existsSync('/proc/self/ns/pid') ? readlinkSync('/proc/self/ns/pid') : undefined;
}

/**
 * Returns the id of the task whose agent, check or `setup` started this command. Returns undefined for a person, even
 * in a lane's folder, and for the user's `hooks`. This only prevents mistakes: without a sandbox, an agent can write to
 * the board.
 */
export function callingTask(board: Board): string | undefined {
  const { LANES_HOOK, LANES_TASK } = process.env;
  if (!LANES_HOOK && LANES_TASK && board.owners.all().some(({ token }) => process.env[markerName(token)]))
    return LANES_TASK;

  // Some agents replace the environment of their commands, so the parent processes are checked too.
  const children = board.children.all().filter(isAlive);
  for (let pid = process.ppid; children.length > 0 && pid > 1; pid = statusOf(pid)?.parent ?? 0) {
    const parent = children.find((child) => child.pid === pid);
    if (parent) return parent.isHook ? undefined : parent.task;
  }
  return undefined;
}

/** Throws if a lane started this command. `action` completes the sentence "A lane cannot …". */
export function requirePerson(board: Board, action: string): void {
  const task = callingTask(board);
  if (task === undefined) return;
  throw new LanesError('user-only', { task, action });
}
