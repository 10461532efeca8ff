import type { Collision, Task } from '../board/types.ts';
import { makeCommit } from '../git/commits.ts';
import { findObstacle } from '../git/move-target.ts';
import { targetOf } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { combine, type Parent } from './combine.ts';

export interface MergeForecast {
  id: string;
  /** Whether it would get as far as its checks, which a dry run does not run. */
  lands: boolean;
  message: string | null;
  collisions: Collision[];
  conflicts: string[];
}

/** What landing these lanes in this order would meet, each on top of those before it. Moves nothing. */
export async function forecastMerges(
  ws: Workspace,
  tasks: readonly Task[],
  acceptCollisions: boolean,
): Promise<MergeForecast[]> {
  const target = targetOf(ws);
  let parent: Parent = { ...(await ws.target.tip(target)), ahead: new Map() };
  const forecasts: MergeForecast[] = [];
  for (const task of tasks) {
    const { tree, changes, collisions, conflicts, failure } = await combine(
      ws,
      task,
      { key: task.key, kind: 'merge', acceptCollisions },
      parent,
    );
    const message = failure?.summary ?? (await findObstacle(ws.repo, ws.git, target, changes))?.message ?? null;
    forecasts.push({ id: task.id, lands: message === null, message, collisions, conflicts });
    if (message !== null) continue;
    const commit = await makeCommit(ws.git, tree, [parent.commit], `Dry run of ${task.id}`);
    parent = { commit, tree, ahead: new Map(parent.ahead).set(commit, task) };
  }
  return forecasts;
}
