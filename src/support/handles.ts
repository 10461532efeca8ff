// Checks on the number of open files, which a low `ulimit -n` can restrict.
import { closeSync, openSync } from 'node:fs';
import { codeOf } from './errors.ts';

/** A spawn needs three pipes and one more that reports a failed exec. The rest is a margin for other threads. */
const HANDLES_TO_SPAWN = 10;

/** Returns how many more files this process can open, up to `max`. */
export function countFreeHandles(max: number): number {
  const opened: number[] = [];
  try {
    while (opened.length < max) opened.push(openSync('/dev/null', 'r'));
  } catch (error) {
    // A sandbox may hide the device, which says nothing about the limit.
    if (!isOutOfHandles(error)) return max;
  } finally {
    for (const fd of opened) closeSync(fd);
  }
  return opened.length;
}

/**
 * Throws `EMFILE` ahead of a call that would hide it. execa emits an `error` event that cannot be handled, and SQLite
 * does not name the cause.
 */
export function requireHandles(count = HANDLES_TO_SPAWN): void {
  if (countFreeHandles(count) < count)
    throw Object.assign(new Error('EMFILE: too many open files'), { code: 'EMFILE' });
}

export function isOutOfHandles(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return (
    /^E[MN]FILE$/.test(codeOf(error) ?? '') ||
    /\bE[MN]FILE: |\bspawn\w* .*E[MN]FILE\b|: Too many open files/.test(error.message) ||
    isOutOfHandles(error.cause)
  );
}
