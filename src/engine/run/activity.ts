import { landsByItself } from '../../domain/merge-queue.ts';
import { admissible, waitsOf } from '../../domain/plan/admit.ts';
import { limitReached } from '../../domain/run.ts';
import { isIn, refusalOf, stateOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { currentRun } from '../../store/runs.ts';
import type { Project } from '../project.ts';
import { planInput } from '../project.ts';

/**
 * `busy` means that the run can make progress by itself. `person` means that someone must merge or finish a lane, or
 * fix the target.
 */
export type RunActivity = 'busy' | 'person' | 'over';

export function runActivity(project: Project): RunActivity {
  const { board, settings } = project;
  const run = currentRun(board);
  if (!run) return 'over';
  const input = planInput(project);
  if (input.tasks.some((task) => task.status.lease || landsByItself(task, settings))) return 'busy';
  if (limitReached(run)) return 'over';
  // The run also counts as busy while admission is paused or an agent waits for its quota.
  if (admissible({ ...input, parked: new Set() }).length > 0) return 'busy';

  const states = new Map(input.tasks.map((task) => [task.id, stateOf(task)]));
  const waits = waitsOf({ ...input, files: undefined });
  const isForPerson = (task: Task): boolean => {
    if (isIn(task, 'ready')) return Boolean(task.selection?.merge && refusalOf(task)?.inTheWay);
    const reasons = task.selection ? (waits.get(task.id) ?? []) : [];
    return reasons.some(
      ({ task: other, why }) =>
        why === 'review' || why === 'target' || ['ready', 'open'].includes(states.get(other ?? '') ?? ''),
    );
  };
  return input.tasks.some(isForPerson) ? 'person' : 'over';
}
