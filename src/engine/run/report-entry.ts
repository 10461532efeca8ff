import { stopWaitingCommand } from '../../domain/actions.ts';
import { isUnverified, waitsForPerson } from '../../domain/merge-queue.ts';
import { describeWait, waitsOf } from '../../domain/plan/admit.ts';
import type { Wait } from '../../domain/plan/types.ts';
import { type PullRequest, pullRequestOf } from '../../domain/pull-request.ts';
import type { Cause, Reason } from '../../domain/records.ts';
import { lastExecuted } from '../../domain/records.ts';
import type { TaskState } from '../../domain/state.ts';
import { causeOf, commitOf, detailOf, failureOf, isIn, questionOf, refusalOf, stateOf } from '../../domain/state.ts';
import type { ChangeSize, Task } from '../../domain/task.ts';
import { takenByRun } from '../../store/runs.ts';
import { formatList } from '../../support/text.ts';
import { nextStepsOn, redTargetAdvice } from '../next-step.ts';
import type { Project } from '../project.ts';
import { planInput } from '../project.ts';

export interface ReportEntry {
  id: string;
  title: string;
  /** The group, if `each` made the task. */
  group: string | null;
  state: TaskState;
  reason: Reason | null;
  cause: Cause | null;
  question: string | null;
  /** The response of a read-only task that is done. */
  result: string | null;
  detail: string | null;
  waitingOn: Wait[];
  session: string | null;
  commit: string | null;
  pullRequest: PullRequest | null;
  changes: ChangeSize | null;
  unverified: boolean;
  unsentComments: number;
  passes: number;
  costUsd: number | null;
  /** The command that moves the task forward. */
  next: string | null;
}

/** Returns the function that makes a task's entry. */
export function entriesOn(project: Project): (task: Task) => ReportEntry {
  const tasks = project.board.tasks();
  const isTaken = takenByRun(project.board);
  const waits = tasks.some((task) => isIn(task, 'todo')) ? waitsOf(planInput(project)) : undefined;
  const nextStep = nextStepsOn(project);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const redTarget = redTargetAdvice(project);
  /** Says why a wait cannot end without a person. */
  const obstacleTo = (task: Task, { task: id, why }: Wait): string[] => {
    if (why === 'target' && task.spec.fixesTarget) {
      const command = stopWaitingCommand(task, task.spec.after);
      return [`It is to fix the target, but comes after a task that waits for that fix. Run \`${command}\`.`];
    }
    if (why === 'target') return redTarget ? [redTarget] : [];
    const other = byId.get(id ?? '');
    const next = other && waitsForPerson(other, project.settings) && nextStep(other);
    return next
      ? [`${other.id} ${questionOf(other) ? 'asks a question' : `is ${stateOf(other)}`}, and needs \`${next}\`.`]
      : [];
  };
  return (task) => {
    const { id, spec } = task;
    const { passes, costUsd } = task.progress;
    const [state, refusal] = [stateOf(task), refusalOf(task)];
    // Waits for a slot or a quota are left out, because the run resolves them by itself.
    const ahead = waits?.get(id)?.filter(({ why }) => why !== 'width' && why !== 'quota') ?? [];
    const obstacles = new Set(ahead.slice(0, 3).flatMap((wait) => obstacleTo(task, wait)));
    const waiting =
      ahead.length > 0 ? [`Waits for ${formatList(ahead.map(describeWait), 3)}.`, ...obstacles].join('\n') : null;
    return {
      id,
      title: spec.title,
      group: spec.member?.group ?? null,
      state,
      reason: failureOf(task)?.reason ?? null,
      cause: causeOf(task),
      question: questionOf(task),
      result: state === 'done' ? (lastExecuted(project.board.history(task))?.response ?? null) : null,
      detail: refusal ? `${refusal.message}\n${refusal.fix}` : (detailOf(task) ?? waiting),
      waitingOn: ahead,
      session: task.conversation.session?.id ?? null,
      commit: commitOf(task),
      pullRequest: pullRequestOf(task),
      changes: task.lane?.changes ?? null,
      unverified: isUnverified(task, project.settings),
      unsentComments: task.comments?.length ?? 0,
      passes,
      costUsd,
      next: state === 'todo' && !isTaken(task) && !waiting ? 'lanes run' : nextStep(task),
    };
  };
}
