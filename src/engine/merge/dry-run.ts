import { isUnverified } from '../../domain/plan/alone.ts';
import { makeCommit } from '../../git/commits.ts';
import { findObstacle, pathsWritten } from '../../git/move-target.ts';
import type { Collision, Task } from '../../store/types.ts';
import { failedOnScope } from '../lane/next-step.ts';
import { targetOf } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { carrierOfLane } from './already-there.ts';
import { combine, type Parent } from './combine.ts';
import { missingGround } from './dependants.ts';
import { gapInProof } from './proof.ts';

export interface MergeForecast {
  id: string;
  /** Whether it would get as far as its checks, which a dry run does not run. */
  lands: boolean;
  message: string | null;
  collisions: Collision[];
  conflicts: string[];
  /** It would become `merged` with no commit. */
  alreadyOnTarget?: true;
}

interface Allowances {
  acceptCollisions: boolean;
  allowUnverified: boolean;
}

/** What landing these lanes in this order would meet, each on top of those before it. Moves nothing. */
export async function forecastMerges(
  ws: Workspace,
  tasks: readonly Task[],
  { acceptCollisions, allowUnverified }: Allowances,
): Promise<MergeForecast[]> {
  const target = targetOf(ws);
  let parent: Parent = { ...(await ws.target.tip(target)), ahead: new Map() };
  const forecasts: MergeForecast[] = [];
  for (const task of tasks) {
    if (!task.lane?.branch) {
      forecasts.push({ id: task.id, lands: false, message: notReady(task), collisions: [], conflicts: [] });
      continue;
    }
    const unfit = await unfitToLand(ws, task, { acceptCollisions, allowUnverified });
    if (!unfit && (await carrierOfLane(ws, task, parent.commit))) {
      forecasts.push({ id: task.id, lands: true, message: null, collisions: [], conflicts: [], alreadyOnTarget: true });
      continue;
    }
    const { tree, changes, collisions, conflicts, failure } = await combine(
      ws,
      task,
      { key: task.key, kind: 'merge', acceptCollisions },
      parent,
    );
    const message =
      (task.provenTree !== null || failedOnScope(ws.board, task) ? failure?.summary : undefined) ??
      unfit ??
      missingGround(ws.board, task, [...parent.ahead.values()])?.message ??
      (await findObstacle(ws.repo, ws.git, target, pathsWritten(changes)))?.message ??
      null;
    forecasts.push({ id: task.id, lands: message === null, message, collisions, conflicts });
    if (message !== null) continue;
    const commit = await makeCommit(ws.git, tree, [parent.commit], `Dry run of ${task.id}`);
    parent = { commit, tree, ahead: new Map(parent.ahead).set(commit, task) };
  }
  return forecasts;
}

async function unfitToLand(
  ws: Workspace,
  task: Task,
  { acceptCollisions, allowUnverified }: Allowances,
): Promise<string | undefined> {
  const { state, provenTree, spec } = task;
  if (!allowUnverified && isUnverified(spec, ws.settings)) return 'It is unverified, and lands only by name.';
  if (state === 'ready' || (state === 'failed' && provenTree !== null)) return gapInProof(ws, task);
  // With its collisions accepted, a lane that failed on them is checked first.
  return acceptCollisions && failedOnScope(ws.board, task) ? undefined : notReady(task);
}

const notReady = ({ state }: Task): string => `It is ${state}, and only a ready lane can land.`;
