import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitId } from '../domain/ids.ts';
import { ConeIndex } from '../domain/paths/cone.ts';
import type { CountedChange } from '../git/changes.ts';
import { readCone, widenForClaim } from '../git/sparse.ts';
import type { Status } from '../git/status.ts';
import type { Worktree } from '../git/worktree.ts';
import { hasCode } from '../support/errors.ts';
import { tryLstat } from '../support/files.ts';
import { pollDuring } from '../support/timer.ts';
import { withClaimsAnswered } from './claim-box.ts';
import type { ActivePass } from './job.ts';
import { commonWithTarget } from './moved-head.ts';

const SCAN_INTERVAL_MS = 500;
const MAX_FILES_READ = 500;
const MAX_BYTES_READ = 1_000_000;

export type LineCount = Pick<CountedChange, 'path' | 'added' | 'removed'>;

/** While `work` runs, reports what the lane has changed so far, and answers its claims. */
export function withProgressReports<T>(active: ActivePass, work: () => Promise<T>): Promise<T> {
  const { worktree, claim } = active.host;
  let seen = '';
  const scan = async (count: number): Promise<void> => {
    // The first scan comes after one interval, and later ones after every two.
    if (count % 2 === 0) return;
    try {
      const status = await worktree.status();
      const stamps = status.entries
        .slice(0, MAX_FILES_READ)
        .map(({ path }) => `${path} ${tryLstat(join(worktree.path, path))?.mtimeMs}`);
      const now = [status.head, status.entries.length, ...stamps].join('\0');
      if (now !== seen) await report(active, status);
      seen = now;
      // These claims include those of `scope: grow`, and those that were made on another machine.
      await widenForClaim(worktree, active.host.claims().claimed);
    } catch (error) {
      // The agent may leave git in any state while it works. Only the checkpoint afterwards matters.
      if (!hasCode(error, 'git-failed')) throw error;
    }
  };
  return withClaimsAnswered(worktree, claim, () => pollDuring(work, SCAN_INTERVAL_MS, scan));
}

async function report({ job, host, lane }: ActivePass, status: Status): Promise<void> {
  const { git, worktree } = host;
  const { base, head } = lane;
  const hasMoved = status.head !== head || worktree.mergeHeads().length > 0;
  const common = (hasMoved && (await commonWithTarget(git, worktree, job.target, status.head ?? head))) || base;
  let tracked = await changedSince(worktree, base);
  if (common !== base) {
    // A file that matches the target, at either the old or the new base, is not the lane's work.
    const alsoChanged = new Set((await changedSince(worktree, common)).map(({ path }) => path));
    tracked = tracked.filter(({ path }) => alsoChanged.has(path));
  }
  const untracked = status.entries
    .filter(({ kind }) => kind === 'untracked')
    .map(({ path }, index) => ({
      path,
      added: index < MAX_FILES_READ ? countLines(join(worktree.path, path)) : 0,
      removed: 0,
    }));
  host.reportChanges(
    [...tracked, ...untracked],
    tracked.map(({ path }) => path),
  );
}

async function changedSince(worktree: Worktree, commit: CommitId): Promise<LineCount[]> {
  const counts = await worktree.git.fields(['diff-index', '-z', '--numstat', '--no-renames', commit, '--']);
  const changes = counts.map((count) => {
    const [added, removed, ...path] = count.split('\t');
    return { path: path.join('\t'), added: Number(added) || 0, removed: Number(removed) || 0 };
  });
  const folders = await readCone(worktree);
  if (!folders) return changes;
  // The agent may have an index in which the files outside the cone look deleted.
  const cone = new ConeIndex(folders);
  return changes.filter(({ path }) => cone.hasFile(path) || tryLstat(join(worktree.path, path)));
}

function countLines(file: string): number {
  const stats = tryLstat(file);
  try {
    const isSmallFile = stats?.isFile() && stats.size < MAX_BYTES_READ;
    return isSmallFile ? (readFileSync(file, 'latin1').match(/\n|.$/g)?.length ?? 0) : 0;
  } catch {
    return 0;
  }
}
