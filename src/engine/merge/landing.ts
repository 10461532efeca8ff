import { short } from '../../git/commits.ts';
import { moveTarget } from '../../git/move-target.ts';
import type { Obstacle } from '../../git/obstacles.ts';
import { describeCollision } from '../../store/collisions.ts';
import { evidenceFile } from '../../store/evidence.ts';
import { moveTask } from '../../store/transitions.ts';
import type { Landing } from '../../store/types.ts';
import { isDiskFailure, writeJson } from '../../support/files.ts';
import { listSome } from '../../support/text.ts';
import { placeFor } from '../lane/environment.ts';
import { notifyHook } from '../lane/hooks.ts';
import { releaseLane } from '../lane/release.ts';
import type { Workspace } from '../project/workspace.ts';
import { wakeDependants } from './dependants.ts';

/** Moves the target to a verified commit. The intent is on the board first, so a crash cannot land a task twice. */
export async function land(ws: Workspace, landing: Landing): Promise<'moved' | 'outdated' | Obstacle> {
  ws.board.setFact('landing', landing);
  let result: Awaited<ReturnType<typeof moveTarget>>;
  try {
    result = await moveTarget(ws.repo, ws.git, landing.target, landing.parent, landing.commit);
  } catch (error) {
    // The intent stays, so that recovery finishes a move that stopped half-way.
    if (isDiskFailure(error)) throw error;
    if (await settleIntent(ws)) return 'moved';
    throw error;
  }
  if (result === 'moved') record(ws, landing);
  else ws.board.setFact('landing', undefined);
  return result;
}

/** Asks git whether the landing that was intended took place, and makes the board agree. */
export async function settleIntent(ws: Workspace): Promise<boolean> {
  const landing = ws.board.fact('landing');
  if (!landing) return false;
  const hasLanded =
    (await ws.git.attempt(['merge-base', '--is-ancestor', landing.commit, `refs/heads/${landing.target}`])).code === 0;
  if (hasLanded) record(ws, landing);
  else ws.board.setFact('landing', undefined);
  return hasLanded;
}

export function record({ board }: Workspace, landing: Landing): void {
  const { kind, task: key, id, parent, commit, rewrittenAs, target, accepted } = landing;
  // Written first: once the intent is cleared, nothing would write it after a crash.
  writeJson(evidenceFile(board, board.task(key), `${kind}.json`), landing);
  board.transact(() => {
    board.setFact('landing', undefined);
    board.landings.put(commit, landing);
    const followed = board.fact('followed');
    const isInStep = followed?.branch === target && followed.commit === parent && !rewrittenAs;
    board.setFact('followed', isInStep ? { branch: target, commit } : undefined);
    const where = `${target} as ${short(rewrittenAs ?? commit)}`;
    if (kind === 'revert') return moveTask(board, key, 'reverted', `Taken out of ${where}.`, { reverting: false });
    wakeDependants(board, id);
    const despite = accepted.length > 0 ? `, despite ${listSome(accepted.map(describeCollision))}` : '';
    // It stays owned until its lane is released.
    return moveTask(board, key, 'merged', rewrittenAs ? `Already on ${where}.` : `Landed on ${where}${despite}.`, {
      commit,
      rewrittenAs,
      collisions: accepted,
      owner: board.task(key).owner,
    });
  });
}

export async function afterLanding(ws: Workspace, landing: Landing, signal: AbortSignal): Promise<void> {
  if (landing.kind === 'revert') return;
  await releaseLane(ws, landing.task);
  if (!ws.settings.hooks.merged?.length) return;
  const task = ws.board.task(landing.task);
  const place = placeFor(ws, task, { cwd: ws.repo.checkout, pass: task.passes, signal });
  await notifyHook(place, 'merged', evidenceFile(ws.board, task, 'hooks.log'), {
    LANES_COMMIT: landing.rewrittenAs ?? landing.commit,
  });
}
