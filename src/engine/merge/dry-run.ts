import { isUnverified } from '../../domain/merge-queue.ts';
import type { Collision } from '../../domain/records.ts';
import { isIn, proofOf, refusalOf, stateOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { makeCommit } from '../../git/commits.ts';
import { pathsWritten } from '../../git/move-target.ts';
import { hasFailedOnScope } from '../next-step.ts';
import type { Workspace } from '../workspace.ts';
import { combine, type Parent } from './combine.ts';
import { missingDependency, staleProofReason } from './eligibility.ts';
import { findLaneOnTarget } from './find-change.ts';

export interface MergeForecast {
  id: string;
  /** True if the lane would reach its checks. A dry run does not run them. */
  lands: boolean;
  message: string | null;
  collisions: Collision[];
  conflicts: string[];
  /** Set when the task would become `merged` without a new commit. */
  alreadyOnTarget?: true;
}

interface Allowances {
  acceptCollisions: boolean;
  allowUnverified: boolean;
}

/** Predicts the result of landing these lanes in order, each on top of the previous ones. It moves no ref. */
export async function forecastMerges(
  ws: Workspace,
  tasks: readonly Task[],
  { acceptCollisions, allowUnverified }: Allowances,
): Promise<MergeForecast[]> {
  let parent: Parent = { ...(await ws.target.tip()), ahead: new Map() };
  const forecasts: MergeForecast[] = [];
  for (const task of tasks) {
    if (!task.lane?.branch) {
      forecasts.push({ id: task.id, lands: false, message: notReady(task), collisions: [], conflicts: [] });
      continue;
    }
    const reason = await reasonNotToLand(ws, task, { acceptCollisions, allowUnverified });
    if (!reason && (await findLaneOnTarget(ws, task, parent.commit))) {
      forecasts.push({ id: task.id, lands: true, message: null, collisions: [], conflicts: [], alreadyOnTarget: true });
      continue;
    }
    const { tree, changes, collisions, conflicts, failure } = await combine(
      ws,
      task,
      { kind: 'merge', acceptCollisions },
      parent,
    );
    const message =
      (proofOf(task) || hasFailedOnScope(ws.board, task) ? failure?.summary : undefined) ??
      reason ??
      missingDependency(ws.board, task, [...parent.ahead.values()])?.message ??
      (await ws.target.obstacleTo(pathsWritten(changes)))?.message ??
      null;
    forecasts.push({ id: task.id, lands: message === null, message, collisions, conflicts });
    if (message !== null) continue;
    const commit = await makeCommit(ws.git, tree, [parent.commit], `Dry run of ${task.id}`);
    parent = { commit, tree, ahead: new Map(parent.ahead).set(commit, task) };
  }
  return forecasts;
}

async function reasonNotToLand(
  ws: Pick<Workspace, 'board' | 'settings' | 'git' | 'pool'>,
  task: Task,
  { acceptCollisions, allowUnverified }: Allowances,
): Promise<string | undefined> {
  if (!allowUnverified && isUnverified(task, ws.settings)) return 'It is unverified, and lands only by name.';
  if (isIn(task, 'ready', 'submitted', 'failed') && proofOf(task)) return staleProofReason(ws, task);
  // With `--accept-collisions`, a lane that failed on its scope is checked again before it lands.
  return acceptCollisions && hasFailedOnScope(ws.board, task) ? undefined : notReady(task);
}

const notReady = (task: Task): string =>
  refusalOf(task)?.message ?? `It is ${stateOf(task)}, and only a ready lane can land.`;
