// A git process that is killed leaves its lock files behind, and every later git call that needs one of them fails.
import { rmSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Landing } from '../domain/records.ts';
import type { Task } from '../domain/task.ts';
import { listIfExists, tryLstat } from '../support/files.ts';
import type { Project } from './project.ts';

/** Git itself gives up on a ref's lock after one second. */
const STALE_AFTER_MS = 3000;
/** The git call of a landing starts just after the intent is written. File times can lag behind the clock. */
const LANDING_SPAN_MS = { before: 2000, after: 60_000 };

const statsOf = (file: string): Stats | undefined => tryLstat(file);

/** Removes the locks on a task's own refs. Call it only after every process that worked on the task has ended. */
export function removeLaneLocks({ repo }: Project, { lane, record }: Task): void {
  const saved = join(repo.commonDir, 'refs', 'lanes', record);
  const locks = listIfExists(saved).flatMap((name) => (name.endsWith('.lock') ? join(saved, name) : []));
  if (lane?.branch) locks.push(join(repo.commonDir, 'refs', 'heads', `${lane.branch}.lock`));
  for (const lock of locks.filter(statsOf)) rmSync(lock, { force: true });
}

/** Git takes this lock to delete any ref, in any worktree. With reftable, it takes a lock to write any ref. */
export async function removePackedRefsLock(project: Project): Promise<void> {
  const [lock, draft] = [
    join(project.repo.commonDir, 'packed-refs.lock'),
    join(project.repo.commonDir, 'packed-refs.new'),
  ];
  if (statsOf(lock)) await removeOnceStale(project, [lock, draft]);
  await removeOnceStale(project, [join(project.repo.commonDir, 'reftable', 'tables.list.lock')].filter(statsOf));
}

/**
 * Removes the locks that moving the target takes, and returns true if there were any. They are in the user's own
 * repository, so only locks that date from the landing are removed.
 */
export async function removeLandingLocks(
  project: Project,
  landing: Landing,
  checkoutGitDir?: string,
): Promise<boolean> {
  const inCheckout = checkoutGitDir ? ['index', 'HEAD', 'ORIG_HEAD'].map((name) => join(checkoutGitDir, name)) : [];
  const locks = [join(project.repo.commonDir, 'refs', 'heads', landing.target), ...inCheckout].map(
    (file) => `${file}.lock`,
  );
  const isFromLanding = (lock: string): boolean => {
    const stats = statsOf(lock);
    // A `git commit` that is waiting for its editor holds a lock that contains a whole index.
    if (!stats || (lock.endsWith('index.lock') && stats.size > 0)) return false;
    const delay = stats.mtimeMs - landing.at;
    return delay > -LANDING_SPAN_MS.before && delay < LANDING_SPAN_MS.after;
  };
  return removeOnceStale(project, locks.filter(isFromLanding));
}

/** Leaves the files alone if any of them changes during the wait, because a live git process is then using them. */
async function removeOnceStale({ board }: Project, files: readonly string[]): Promise<boolean> {
  const times = (): number[] => files.map((file) => statsOf(file)?.mtimeMs ?? 0);
  const before = times();
  const wait = Math.min(STALE_AFTER_MS, Math.max(0, ...before) + STALE_AFTER_MS - Date.now());
  if (wait > 0) await sleep(wait);
  if (String(times()) !== String(before)) return false;
  for (const file of files.filter(statsOf)) {
    rmSync(file, { force: true });
    board.emit({ type: 'note', task: null, text: `Removed ${file}, left by a git that was killed.` });
  }
  return before.some(Boolean);
}
