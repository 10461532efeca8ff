import { awaitsChecks, landsByItself } from '../../domain/merge-queue.ts';
import { admissible, waitsOf } from '../../domain/plan/admit.ts';
import { hasOpenPullRequest } from '../../domain/pull-request.ts';
import { limitReached } from '../../domain/run.ts';
import { isFinished, isIn, refusalOf, stateOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { currentRun } from '../../store/runs.ts';
import type { Project } from '../project.ts';
import { planInput } from '../project.ts';

/**
 * `busy` means that the run can make progress by itself. `person` means that someone must merge or finish a lane,
 * review a pull request, or fix the target or the way to the remote.
 */
export type RunActivity = 'busy' | 'person' | 'over';

export function runActivity(project: Project): RunActivity {
  const { board, settings } = project;
  const run = currentRun(board);
  if (!run) return 'over';
  const input = planInput(project);
  if (input.tasks.some((task) => task.status.lease || landsByItself(task, settings))) return 'busy';
  if (limitReached(run)) return 'over';
  // A check that the forge never finishes must not keep a run busy for ever.
  const isBeingChecked = (task: Task): boolean =>
    settings.land === 'pr' &&
    task.selection !== null &&
    awaitsChecks(task) &&
    Date.now() - (task.submission?.movedAt ?? 0) < settings.timeoutMs;
  if (input.tasks.some(isBeingChecked)) return 'busy';
  // The run also counts as busy while admission is paused or an agent waits for its quota.
  if (admissible({ ...input, parked: new Set() }).length > 0) return 'busy';

  const states = new Map(input.tasks.map((task) => [task.id, stateOf(task)]));
  const waits = waitsOf({ ...input, files: undefined });
  const isForPerson = (task: Task): boolean => {
    const { inTheWay, outage } = refusalOf(task) ?? {};
    const isOnForge = settings.land === 'pr' && hasOpenPullRequest(task) && !isFinished(task);
    if (task.selection && (outage || isOnForge)) return true;
    if (isIn(task, 'ready')) return Boolean(task.selection?.merge && inTheWay);
    const reasons = task.selection ? (waits.get(task.id) ?? []) : [];
    return reasons.some(
      ({ task: other, why }) =>
        ['review', 'target', 'pull-request'].includes(why) ||
        ['ready', 'submitted', 'open'].includes(states.get(other ?? '') ?? ''),
    );
  };
  return input.tasks.some(isForPerson) ? 'person' : 'over';
}
