// People reset, rebase, amend and squash the target. A task is merged for as long as its change is there.
import { isDeepStrictEqual } from 'node:util';
import { short, tipsOnlyIn } from '../../git/commits.ts';
import { savedRefName } from '../../git/saved-refs.ts';
import type { Board } from '../../store/board.ts';
import { moveTask } from '../../store/transitions.ts';
import type { Landing, Task } from '../../store/types.ts';
import { unfollowedTip } from '../project/followed.ts';
import type { Workspace } from '../project/workspace.ts';
import { spanOf, standingOf } from './carrier.ts';
import { wakeDependants } from './dependants.ts';
import { findMoved } from './whereabouts.ts';

/** Makes the board agree with the target. It costs one git call unless someone else has moved that. */
export async function followTarget(ws: Workspace): Promise<void> {
  const { board } = ws;
  const tip = unfollowedTip(ws);
  if (!tip) return;
  const { branch } = tip;
  const [all, followed] = [board.landings.all(), board.fact('followed')];
  // Read again after the landings, so that none of them is newer than it.
  const { commit } = await ws.target.tip(branch);
  const landings = all.filter(({ target }) => target === branch);
  const lastTip = followed?.branch === branch ? followed.commit : undefined;
  const moved = await findMoved(ws, landings, { branch, tip: commit, lastTip });
  const refs = await saveDisplaced(ws, moved, commit);
  const now = landings.map((landing) => (moved.has(landing) ? placed(landing, moved.get(landing)) : landing));

  const moves: (() => void)[] = [];
  for (const key of new Set([...moved.keys()].map(({ task }) => task))) {
    const own = now.filter(({ task }) => task === key);
    moves.push(await moveFor(ws, own, commit, refs));
  }
  const isRecorded = board.transact(() => {
    if (!isDeepStrictEqual(board.landings.all(), all)) return false;
    for (const [landing, place] of moved) board.landings.put(landing.commit, placed(landing, place));
    for (const move of moves) move();
    board.setFact('followed', { branch, commit });
    return true;
  });
  if (!isRecorded) await followTarget(ws);
}

function placed(landing: Landing, place: string | null | undefined): Landing {
  if (!place) return { ...landing, isLost: true };
  return { ...landing, isLost: undefined, rewrittenAs: place === landing.commit ? undefined : place };
}

/** Keeps the landed commits that left the target, since `revert` and `diff` need them. Gives the refs by commit. */
async function saveDisplaced(
  { git, board }: Workspace,
  moved: ReadonlyMap<Landing, string | null>,
  tip: string,
): Promise<Map<string, string>> {
  const lost = [...moved].filter(([, place]) => place === null).map(([{ commit }]) => commit);
  const left = [...moved.keys()].filter(({ rewrittenAs, isLost }) => !rewrittenAs && !isLost);
  const keptBy = (commits: string[]): Promise<string[]> => tipsOnlyIn(git, commits, tip);
  // One ref keeps a whole line of rewritten commits. A lost one gets its own, to be named in the advice.
  const wanted = new Set(left.length > 0 ? await keptBy(left.map(({ commit }) => commit)) : []);
  for (const commit of lost) if ((await keptBy([commit])).length > 0) wanted.add(commit);
  const refs = new Map(
    [...moved.keys()]
      .filter(({ commit }) => wanted.has(commit))
      .map(({ task, commit }) => [commit, savedRefName(board.task(task).record, 'displaced', commit)]),
  );
  const input = [...refs].map(([commit, ref]) => `update ${ref} ${commit}\n`).join('');
  if (input) await git.output(['update-ref', '--stdin'], { input });
  return refs;
}

/** Asks git what a task's landings now amount to, and gives the function that puts that on the board. */
async function moveFor(
  ws: Workspace,
  landings: readonly Landing[],
  tip: string,
  refs: ReadonlyMap<string, string>,
): Promise<() => void> {
  const { board } = ws;
  const merge = landings.find(({ kind }) => kind === 'merge');
  if (!merge) return () => {};
  const reverts = landings.filter(({ kind }) => kind === 'revert');
  let isReverted = reverts.some(({ isLost }) => !isLost);
  const { state, lost } = board.task(merge.task);
  if (!isReverted && state === 'reverted' && !lost) {
    // A landing and its revert can go together, or be squashed into nothing.
    const undoing = reverts[0] && (await spanOf(ws, reverts[0]));
    isReverted = Boolean(merge.isLost) || (!!undoing && (await standingOf(ws, tip, undoing)) === 'has');
  }
  const isMergeCommit = merge.isLost && (await ws.git.attempt(['cat-file', '-e', `${merge.commit}^2`])).code === 0;

  return () => {
    const { target, rewrittenAs, commit } = merge;
    const task = board.update(merge.task, { rewrittenAs });
    if (isReverted) return shift(board, task, 'reverted', `Its revert is on ${target} again.`);
    if (!merge.isLost)
      return shift(board, task, 'merged', `It is on ${target} again, in ${short(rewrittenAs ?? commit)}.`);
    const ref = refs.get(commit);
    const restore = ref ? `git cherry-pick ${isMergeCommit ? '-m 1 ' : ''}${short(commit)}` : null;
    const advice = ref ? ` \`${restore}\` brings it back.\n${ref} keeps that commit.` : '';
    const detail = `It is no longer on ${target}.${advice}\nAdding the task again, or its file, has it done anew.`;
    shift(board, task, 'reverted', `Taken off ${target} by hand.`, { lost: { restore }, detail });
  };
}

function shift(board: Board, task: Task, state: 'merged' | 'reverted', text: string, patch: Partial<Task> = {}): void {
  if (task.state === state) return;
  // Its lane may still be being released, or its revert be in the merge stage.
  const { key, id, owner, phase } = task;
  const { detail } = moveTask(board, key, state, text, { owner, phase, lost: undefined, ...patch });
  if (detail) board.emit({ type: 'warning', task: id, text: detail });
  if (state === 'merged') wakeDependants(board, id);
}
