import { admissible, waitsOf } from '../../domain/plan/admit.ts';
import { currentRun, limitReached, type Run } from '../../store/runs.ts';
import type { Task } from '../../store/types.ts';
import { EXIT, type ExitCode } from '../../support/errors.ts';
import { landsByItself } from '../merge/queue.ts';
import { planInput } from '../project/planning.ts';
import type { Project } from '../project/project.ts';

/** `busy`: something will happen by itself. `person`: only after someone merges or finishes a lane. */
type Outlook = 'busy' | 'person' | 'over';

export function outlookOf(project: Project): Outlook {
  const { board, settings } = project;
  const run = currentRun(board);
  if (!run) return 'over';
  const input = planInput(project);
  if (input.tasks.some((task) => task.owner !== null || landsByItself(task, settings))) return 'busy';
  if (limitReached(run)) return 'over';
  // Also when admission is paused, or an agent waits for its quota.
  if (admissible({ ...input, parked: new Set() }).length > 0) return 'busy';

  const states = new Map(input.tasks.map(({ id, state }) => [id, state]));
  const waits = waitsOf({ ...input, files: undefined });
  const isForPerson = (task: Task): boolean => {
    if (task.state === 'ready') return Boolean(task.selection?.merge && task.refusal?.inTheWay);
    const reasons = task.selection ? (waits.get(task.id) ?? []) : [];
    return reasons.some(
      ({ task: other, why }) => why === 'review' || ['ready', 'open'].includes(states.get(other ?? '') ?? ''),
    );
  };
  return input.tasks.some(isForPerson) ? 'person' : 'over';
}

/** How a run that was asked for these tasks exits. */
export function exitCodeFor(tasks: readonly Task[], run: Run | undefined): ExitCode {
  const any = (test: (task: Task) => boolean): boolean => tasks.some(test);
  const failedFor = (...reasons: string[]): boolean =>
    any(({ state, reason }) => state === 'failed' && reasons.includes(reason ?? ''));
  const isUndone = ({ state, selection }: Task): boolean =>
    state === 'todo' || state === 'running' || state === 'open' || (state === 'ready' && Boolean(selection?.merge));

  if ((run?.stopRequested && any(isUndone)) || any(({ state }) => state === 'cancelled')) return EXIT.stopped;
  if (failedFor('budget', 'quota') || (run && limitReached(run) && any(({ state }) => state === 'todo')))
    return EXIT.limit;
  if (failedFor('stale', 'repeat')) return EXIT.stalled;
  if (run?.error || any((task) => task.state === 'failed' || (task.refusal !== null && isUndone(task))))
    return EXIT.failed;
  return any(isUndone) ? EXIT.waiting : EXIT.done;
}
