import { join } from 'node:path';
import { type BranchName, type CommitId, refOf, short } from '../../domain/ids.ts';
import { intentOf, isIn } from '../../domain/state.ts';
import { changesBetween } from '../../git/changes.ts';
import { findCommit, isAncestor, listCommits } from '../../git/commits.ts';
import { locateCheckout } from '../../git/move-target.ts';
import { REPOSITORY_RECORD, restoreHint, saveCommit } from '../../git/saved-refs.ts';
import { readTip, stampOfRef } from '../../git/target.ts';
import type { Board } from '../../store/board.ts';
import { isOwnerAlive } from '../../store/owners.ts';
import { addRunWarning } from '../../store/runs.ts';
import { fileFingerprint } from '../../support/files.ts';
import { formatList } from '../../support/text.ts';
import { type Project, targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';

interface Watch {
  /** The number of lanes and candidates that this process is running. */
  active: number;
  refs?: ReturnType<typeof stampOfRefs>;
  checking: Promise<unknown>;
}

/** Keyed by the pool, which all of a worker's jobs share, although each has its own settings. */
const watches = new WeakMap<Workspace['pool'], Watch>();

function watchOf(ws: Workspace): Watch {
  const watch = watches.get(ws.pool) ?? { active: 0, checking: Promise.resolve() };
  watches.set(ws.pool, watch);
  return watch;
}

/**
 * Looks for changes to what all worktrees share: git's config, hooks and `info/`, the stash and the target.
 * Call it before committing or landing. It costs a few `stat` calls when nothing has changed.
 */
export function checkSharedState(ws: Workspace): Promise<void> {
  const watch = watchOf(ws);
  const { board } = ws;
  const check = async (): Promise<void> => {
    const watchers = board.fact('watchers') ?? [];
    checkGitSettings(ws);
    const refs = stampOfRefs(ws);
    if (refs.stash !== watch.refs?.stash) await checkStash(ws, watchers.length > 0);
    if (refs.target !== watch.refs?.target) await checkTarget(ws, watchers.length > 0);
    watch.refs = refs;
    // A watcher that died counts one last time, because its commands kept running after its last check.
    const dead = watchers.filter((token) => !isOwnerAlive(board, token));
    if (dead.length > 0) setWatchers(ws.board, (tokens) => tokens.filter((token) => !dead.includes(token)));
  };
  const checking = watch.checking.then(check, check);
  watch.checking = checking;
  return checking;
}

/** The part of `checkSharedState` that decides how files are read and committed. Returns whether it may have changed. */
export function checkGitSettings({ gitSettings, board }: Pick<Workspace, 'board' | 'gitSettings'>): boolean {
  return gitSettings.check(() => Boolean(board.fact('watchers')?.length));
}

/**
 * Runs a lane's or a candidate's commands. Changes to git's shared state in that time are not attributed to the user.
 */
export async function withSharedStateWatch<T>(ws: Workspace, action: () => Promise<T>): Promise<T> {
  const watch = watchOf(ws);
  await checkSharedState(ws);
  if (watch.active++ === 0) setWatchers(ws.board, (tokens) => [...tokens, ws.token]);
  try {
    return await action();
  } finally {
    try {
      await checkSharedState(ws);
    } finally {
      if (--watch.active === 0) setWatchers(ws.board, (tokens) => tokens.filter((token) => token !== ws.token));
    }
  }
}

function setWatchers(board: Board, change: (tokens: string[]) => string[]): void {
  board.transact(() => board.setFact('watchers', change(board.fact('watchers') ?? [])));
}

// All worktrees also share the stash and the target. Commits that a change removes from them are saved under a ref.

/** Returns stamps that change whenever the stash or the target may have changed. */
export function stampOfRefs(project: Project): { stash: string; target: string } {
  const { repo } = project;
  const stash = ['logs/refs/stash', 'reftable/tables.list'].map((name) => fileFingerprint(join(repo.commonDir, name)));
  return { stash: String(stash), target: stampOfRef(repo, refOf(targetOf(project))) };
}

/** Reports changes to the stash since the last check. */
export async function checkStash({ git, board }: Pick<Workspace, 'board' | 'git'>, lanesRan: boolean): Promise<void> {
  const list = ['rev-list', '--walk-reflogs', '--no-commit-header', '--format=%H %s', 'refs/stash', '--'];
  const now = (await findCommit(git, 'refs/stash')) ? (await git.line(list)).split('\n').filter(Boolean) : [];
  const before = board.fact('stash') ?? [];
  if (String(before) === String(now)) return;
  const subjectOf = (entry: string): string => `"${entry.replace(/^\w+ /, '')}"`;
  for (const entry of lanesRan ? before.filter((old) => !now.includes(old)) : []) {
    const ref = await saveCommit(git, REPOSITORY_RECORD, 'stash', entry.replace(/ .*/, '') as CommitId);
    const text = `The stash lost ${subjectOf(entry)} while lanes ran. If that was not you, get it back with \`git stash store ${ref}\`.`;
    addRunWarning(board, text);
  }
  const ofLanes = now.filter((entry) => !before.includes(entry) && /^\w+ (WIP on|On) lanes[/-]/.test(entry));
  if (lanesRan && ofLanes.length > 0) {
    addRunWarning(
      board,
      `A lane added ${formatList(ofLanes.map(subjectOf))} to your stash. \`git stash list\` shows it.`,
    );
  }
  board.setFact('stash', now);
}

/** Reports changes to the target since the last check, and moves it back if a lane moved it. */
export async function checkTarget(ws: Workspace, lanesRan: boolean): Promise<void> {
  const { git, board } = ws;
  const branch = targetOf(ws);
  const seen = board.fact('targetSeen');
  let commit = (await readTip(ws.repo, git, refOf(branch)))?.commit;
  if (seen?.branch === branch && seen.commit === commit) return;

  if (lanesRan && seen?.branch === branch && !isOnlyLandings(ws.board, seen.commit, commit)) {
    const before = commit && (await tipBeforeLaneMove(ws, branch, seen.commit, commit));
    const undo = ['update-ref', '-m', 'lanes: undo a move by a lane', refOf(branch), before ?? '', commit ?? ''];
    if (commit && before && (await git.attempt(undo)).code === 0) {
      const ref = await saveCommit(git, REPOSITORY_RECORD, 'moved-to', commit);
      addRunWarning(
        board,
        `A lane moved the target ${branch} to ${short(commit)}, past every check. It is back at ${short(before)}, and ${ref} keeps the other commit.`,
      );
      commit = before;
    } else if (!commit || !(await isAncestor(git, seen.commit, commit))) {
      const ref = await saveCommit(git, REPOSITORY_RECORD, 'displaced', seen.commit);
      addRunWarning(
        board,
        `The target ${branch} lost commit ${short(seen.commit)} while lanes ran. ${restoreHint(ref)}`,
      );
    }
  }
  board.setFact('targetSeen', commit ? { branch, commit } : undefined);
}

/** Returns true if every commit between `from` and `to` is a landing. */
function isOnlyLandings(board: Board, from: CommitId, to: CommitId | undefined): boolean {
  const intents = board.tasks().flatMap((task) => intentOf(task) ?? []);
  const parentOf = (commit: CommitId): CommitId | undefined =>
    (intents.find((intent) => intent.commit === commit) ?? board.landings.get(commit))?.parent;
  let commit = to;
  while (commit && commit !== from) commit = parentOf(commit);
  return commit === from;
}

/** Returns the target's previous commit, if git's reflogs show that a lane, and not the user, moved it to `tip`. */
async function tipBeforeLaneMove(
  ws: Pick<Workspace, 'repo' | 'board' | 'git' | 'pool'>,
  branch: BranchName,
  seen: CommitId,
  tip: CommitId,
): Promise<CommitId | undefined> {
  const { repo, git, board, pool } = ws;
  const checkout = await locateCheckout(repo, git, branch);
  if (checkout && !board.folders.get(checkout.path)) {
    // Every move made in the checkout is in its reflog. A move from elsewhere also leaves the checkout's files stale.
    const [last] = await listCommits(git.in(checkout.path), '--walk-reflogs', '--max-count=1', 'HEAD');
    if (!last || last === tip || !(await isAncestor(git, seen, last))) return undefined;
    // A push under `receive.denyCurrentBranch=updateInstead` updates the files, but is not in that reflog.
    const behind = new Set(
      await git.in(checkout.path).fields(['diff-index', '--cached', '--name-only', '-z', tip, '--']),
    );
    const changes = await changesBetween(git, last, tip);
    return changes.length === 0 || changes.some(({ path }) => behind.has(path)) ? last : undefined;
  }
  for (const { path, holder } of board.folders.all()) {
    const isActive = typeof holder === 'number' ? isIn(board.task(holder), 'running') : holder !== null;
    if (!isActive) continue;
    const lane = typeof holder === 'number' ? board.task(holder).lane : null;
    const checkpoints = lane ? await listCommits(git, `${lane.base}..${lane.head}`) : [];
    if (checkpoints.includes(tip) || (await pool.open(path)?.commitsMade())?.includes(tip)) return seen;
  }
  return undefined;
}
