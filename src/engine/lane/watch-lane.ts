import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CountedChange } from '../../git/changes.ts';
import { GitError } from '../../git/git.ts';
import type { Status } from '../../git/status.ts';
import type { Worktree } from '../../git/worktree.ts';
import { describeCollision } from '../../store/collisions.ts';
import { tryStats } from '../../support/files.ts';
import { targetOf } from '../project/project.ts';
import { measure } from './checkpoint.ts';
import { answerClaims, removeClaimBox } from './claim-box.ts';
import { type LiveLane, laneOf } from './live-lane.ts';
import { commonWithTarget } from './moved-head.ts';
import { growScope } from './scope.ts';

const CLAIM_POLL_MS = 250;
const CLAIM_POLLS_PER_LOOK = 4;
const MOST_FILES_READ = 500;
const MOST_BYTES_READ = 1_000_000;

/** While `work` runs, keeps the lane's size and its trespasses current on the board, and answers its claims. */
export async function whileWatching<T>(live: LiveLane, work: () => Promise<T>): Promise<T> {
  const done = new AbortController();
  const watching = watch(live, done.signal);
  // Its failure is thrown below, once the work has ended.
  watching.catch(() => {});
  try {
    return await work();
  } finally {
    done.abort();
    await watching;
    removeClaimBox(live.worktree.path);
  }
}

async function watch(live: LiveLane, done: AbortSignal): Promise<void> {
  let seen = '';
  for (let polls = 1; await sleep(CLAIM_POLL_MS, true, { signal: done }).catch(() => false); polls++) {
    await answerClaims(live.ws, live.key, live.worktree.path);
    if (polls % CLAIM_POLLS_PER_LOOK !== 2) continue;
    try {
      const status = await live.worktree.status();
      const stamps = status.entries
        .slice(0, MOST_FILES_READ)
        .map(({ path }) => `${path} ${tryStats(join(live.worktree.path, path))?.mtimeMs}`);
      const now = [status.head, status.entries.length, ...stamps].join('\0');
      if (now !== seen) await report(live, status);
      seen = now;
    } catch (error) {
      // The agent may have git in any state for now. The checkpoint after it is what counts.
      if (!(error instanceof GitError)) throw error;
    }
  }
}

async function report(live: LiveLane, status: Status): Promise<void> {
  const { ws, key, worktree } = live;
  const { base, head } = laneOf(live.task);
  const hasMoved = status.head !== head || worktree.mergeHeads().length > 0;
  const common = (hasMoved && (await commonWithTarget(ws.git, worktree, targetOf(ws), status.head ?? head))) || base;
  let tracked = await changedSince(worktree, base);
  if (common !== base) {
    // A file that is as the target has it, before or after the move, is not the lane's work.
    const alsoChanged = new Set((await changedSince(worktree, common)).map(({ path }) => path));
    tracked = tracked.filter(({ path }) => alsoChanged.has(path));
  }
  const untracked = status.entries
    .filter(({ kind }) => kind === 'untracked')
    .map(({ path }, index) => ({ path, added: index < MOST_FILES_READ ? countLines(live, path) : 0, removed: 0 }));
  const changes = [...tracked, ...untracked];
  ws.board.transact(() => {
    const known = new Set(live.task.collisions.map(({ path }) => path));
    growScope(
      ws,
      key,
      tracked.map(({ path }) => path),
    );
    const [trespass] = live.update(measure(ws, live.task, changes)).collisions.filter(({ path }) => !known.has(path));
    if (trespass && known.size === 0) live.tell('warning', `Wrote outside its paths: ${describeCollision(trespass)}.`);
  });
}

async function changedSince(
  { git }: Worktree,
  commit: string,
): Promise<Pick<CountedChange, 'path' | 'added' | 'removed'>[]> {
  const counts = await git.fields(['diff-index', '-z', '--numstat', '--no-renames', commit, '--']);
  return counts.map((count) => {
    const [added, removed, ...path] = count.split('\t');
    return { path: path.join('\t'), added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}

function countLines(live: LiveLane, path: string): number {
  const file = join(live.worktree.path, path);
  const stats = tryStats(file);
  try {
    const isSmallFile = stats?.isFile() && stats.size < MOST_BYTES_READ;
    return isSmallFile ? (readFileSync(file, 'latin1').match(/\n|.$/g)?.length ?? 0) : 0;
  } catch {
    return 0;
  }
}
