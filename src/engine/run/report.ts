import { join } from 'node:path';
import { stopWaitingCommand } from '../../domain/actions.ts';
import { waitsForPerson } from '../../domain/merge-queue.ts';
import { describeWait, waitsOf } from '../../domain/plan/admit.ts';
import type { Wait } from '../../domain/plan/types.ts';
import { type PullRequest, pullRequestOf } from '../../domain/pull-request.ts';
import type { Cause, Flake, Reason } from '../../domain/records.ts';
import { addFlake, lastExecuted } from '../../domain/records.ts';
import type { Run } from '../../domain/run.ts';
import { limitReached } from '../../domain/run.ts';
import type { TaskState } from '../../domain/state.ts';
import { causeOf, commitOf, detailOf, failureOf, isIn, questionOf, refusalOf, stateOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { currentRun, runFolder, tasksOfRun } from '../../store/runs.ts';
import { writeJson } from '../../support/files.ts';
import { EXIT } from '../../support/messages.ts';
import { formatList } from '../../support/text.ts';
import { addCost, addTokens, type Tokens } from '../../support/usage.ts';
import { nextStepsOn, redTargetAdvice } from '../next-step.ts';
import type { Project } from '../project.ts';
import { planInput } from '../project.ts';

export interface ReportEntry {
  id: string;
  title: string;
  state: TaskState;
  reason: Reason | null;
  cause: Cause | null;
  question: string | null;
  /** The response of a read-only task that is done. */
  result: string | null;
  detail: string | null;
  session: string | null;
  commit: string | null;
  pullRequest: PullRequest | null;
  passes: number;
  costUsd: number | null;
  /** The command that moves the task forward. */
  next: string | null;
}

export interface Report {
  run: number | null;
  total: number;
  /** The number of tasks that are ready, are submitted, have landed or are done. */
  succeeded: number;
  failed: ReportEntry[];
  landed: ReportEntry[];
  ready: ReportEntry[];
  submitted: ReportEntry[];
  done: ReportEntry[];
  /** The tasks that are to do, running, open or cancelled. */
  unfinished: ReportEntry[];
  reverted: ReportEntry[];
  dropped: ReportEntry[];
  /** The checks that failed and then passed for these tasks, the most frequent first. */
  flaky: Flake[];
  costUsd: number | null;
  tokens: Tokens | null;
  wallSeconds: number;
  exitCode: number | null;
  /** The run limit that left work undone, if any. */
  limit: ReturnType<typeof limitReached>;
  warnings: string[];
  folder: string | null;
}

/** Builds the report for one run, or for the whole board if `run` is undefined. */
export function buildReport(project: Project, run: Run | undefined): Report {
  const { board } = project;
  const tasks = run ? tasksOfRun(board, run) : board.tasks();
  const entryOf = entriesOn(project);
  const inStates = (...states: TaskState[]): ReportEntry[] =>
    tasks.filter((task) => isIn(task, ...states)).map(entryOf);
  const [landed, ready, submitted, done] = [
    inStates('merged'),
    inStates('ready'),
    inStates('submitted'),
    inStates('done'),
  ];
  const runs = run ? [run] : board.runs.all();
  const passes = tasks.flatMap((task) => board.history(task)).filter((pass) => !run || pass.run === run.id);
  return {
    run: run?.id ?? null,
    total: tasks.length,
    succeeded: landed.length + ready.length + submitted.length + done.length,
    failed: inStates('failed'),
    landed,
    ready,
    submitted,
    done,
    unfinished: inStates('todo', 'running', 'open', 'cancelled'),
    reverted: inStates('reverted'),
    dropped: inStates('dropped'),
    flaky: tasks
      .flatMap(({ progress }) => progress.flakes ?? [])
      .reduce(addFlake, [])
      .sort((a, b) => b.count - a.count),
    costUsd: run ? run.costUsd : tasks.map(({ progress }) => progress.costUsd).reduce(addCost, null),
    tokens: passes.map(({ tokens }) => tokens).reduce(addTokens, null),
    wallSeconds: runs.reduce((sum, { startedAt, endedAt }) => sum + (endedAt ?? Date.now()) - startedAt, 0) / 1000,
    exitCode: run?.exitCode ?? null,
    limit: run?.exitCode === EXIT.limit ? limitReached(run) : null,
    warnings: run ? [...run.warnings, ...(run.error ? [run.error] : [])] : [],
    folder: run ? runFolder(board, run) : null,
  };
}

/** Returns the function that makes a task's entry. */
function entriesOn(project: Project): (task: Task) => ReportEntry {
  const tasks = project.board.tasks();
  const isOver = currentRun(project.board) === undefined;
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
      state,
      reason: failureOf(task)?.reason ?? null,
      cause: causeOf(task),
      question: questionOf(task),
      result: state === 'done' ? (lastExecuted(project.board.history(task))?.response ?? null) : null,
      detail: refusal ? `${refusal.message}\n${refusal.fix}` : (detailOf(task) ?? waiting),
      session: task.conversation.session?.id ?? null,
      commit: commitOf(task),
      pullRequest: pullRequestOf(task),
      passes,
      costUsd,
      next: state === 'todo' && isOver && !waiting ? 'lanes run' : nextStep(task),
    };
  };
}

/** Writes the run's status, and at the end its report, so that the run's folder can be read without Laneway. */
export function writeRunFiles(project: Project, run: Run): void {
  const { id, startedAt, endedAt, exitCode, costUsd, passes, budget, maxPasses, error } = run;
  const folder = runFolder(project.board, run);
  writeJson(join(folder, 'status.json'), {
    run: id,
    status: endedAt !== null ? 'ended' : run.supervisor ? 'running' : 'interrupted',
    startedAt: new Date(startedAt),
    endedAt: endedAt && new Date(endedAt),
    exitCode,
    error,
    costUsd,
    budget,
    passes,
    maxPasses,
    tasks: tasksOfRun(project.board, run).map((task) => ({
      id: task.id,
      state: stateOf(task),
      reason: failureOf(task)?.reason ?? null,
    })),
  });
  if (endedAt !== null) writeJson(join(folder, 'report.json'), buildReport(project, run));
}
