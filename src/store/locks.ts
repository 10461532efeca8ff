import { accessSync, constants, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type Database from 'libsql';
import { codeOf, LanesError } from '../support/errors.ts';
import { isBusy, openDatabase } from './database.ts';

type LockName =
  'merge' | 'worktrees' | 'recovery' | 'target' | 'attention' | 'sync' | 'worker' | 'unsent' | `owner-${string}`;

const lockFile = (boardDir: string, name: LockName): string => join(boardDir, 'locks', name);

/**
 * Takes a cross-process lock and returns a function that releases it, or returns null if the lock is held. The lock is
 * an exclusive transaction on an empty database, so the system releases it if its holder dies.
 */
export function tryLock(boardDir: string, name: LockName): (() => void) | null {
  const database = openForWriting(boardDir, name);
  try {
    database.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    if (codeOf(error) === 'SQLITE_BUSY') return null;
    throw error;
  }
  return () => {
    database.exec('ROLLBACK');
    database.close();
  };
}

function openForWriting(boardDir: string, name: LockName): Database.Database {
  const folder = join(boardDir, 'locks');
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // SQLite would not say why it cannot make the file.
    accessSync(folder, constants.W_OK);
  } catch (error) {
    if (!['EROFS', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')) throw error;
    throw new LanesError('board-unavailable', { cause: 'it is read-only here', isBusy: false }, { where: boardDir });
  }
  return openDatabase(lockFile(boardDir, name));
}

/** This only reads, so it works on a read-only board and concurrent callers do not block each other. */
export function isLocked(boardDir: string, name: LockName): boolean {
  const file = lockFile(boardDir, name);
  let database: Database.Database | undefined;
  try {
    database = openDatabase(`${pathToFileURL(file)}?mode=ro`);
    database.exec('PRAGMA busy_timeout = 0; PRAGMA user_version');
    return false;
  } catch (error) {
    if (isBusy(error)) return true;
    if (existsSync(file)) throw error;
    return false;
  } finally {
    database?.close();
  }
}

export function removeLock(boardDir: string, name: LockName): void {
  rmSync(lockFile(boardDir, name), { force: true });
}

export async function withLock<T>(
  boardDir: string,
  name: LockName,
  action: () => Promise<T>,
  { signal, onWait }: { signal?: AbortSignal; onWait?: () => void } = {},
): Promise<T> {
  let release = tryLock(boardDir, name);
  if (!release) onWait?.();
  for (let delay = 5; !release; delay = Math.min(delay * 2, 100)) {
    await sleep(delay * (0.5 + Math.random()), undefined, { signal });
    release = tryLock(boardDir, name);
  }
  try {
    return await action();
  } finally {
    release();
  }
}
