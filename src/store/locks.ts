import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../support/errors.ts';
import { openDatabase } from './store.ts';

type LockName = 'merge' | 'worktrees' | 'recovery';

/**
 * Takes a lock across all processes and gives the function that frees it, or null when it is held.
 * The lock is an exclusive transaction on an empty database, which the system frees if its holder dies.
 */
export function tryLock(boardDir: string, name: LockName): (() => void) | null {
  mkdirSync(join(boardDir, 'locks'), { recursive: true, mode: 0o700 });
  const database = openDatabase(join(boardDir, 'locks', name));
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
