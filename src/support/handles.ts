// File handles, of which `ulimit -n` may allow few.
import { closeSync, openSync } from 'node:fs';
import { codeOf } from './errors.ts';

/** Three pipes and the one that reports a failed exec, with some to spare for other threads. */
const HANDLES_TO_SPAWN = 10;

/** How many more files this process could open, counted no further than `most`. */
export function spareHandles(most: number): number {
  const opened: number[] = [];
  try {
    while (opened.length < most) opened.push(openSync('/dev/null', 'r'));
  } catch (error) {
    // A sandbox may hide the device, which says nothing of the limit.
    if (!isOutOfHandles(error)) return most;
  } finally {
    for (const fd of opened) closeSync(fd);
  }
  return opened.length;
}

/** For calls that hide this cause: execa then leaves an `error` event that nobody can handle, and SQLite names none. */
export function requireHandles(count = HANDLES_TO_SPAWN): void {
  if (spareHandles(count) < count) throw Object.assign(new Error('EMFILE: too many open files'), { code: 'EMFILE' });
}

export function isOutOfHandles(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return (
    /^E[MN]FILE$/.test(codeOf(error) ?? '') ||
    /\bE[MN]FILE: |\bspawn\w* .*E[MN]FILE\b|: Too many open files/.test(error.message) ||
    isOutOfHandles(error.cause)
  );
}
