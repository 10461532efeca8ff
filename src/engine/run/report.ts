import { join } from 'node:path';
import type { Flake, Pass } from '../../domain/records.ts';
import { addFlake } from '../../domain/records.ts';
import type { Run } from '../../domain/run.ts';
import { limitReached } from '../../domain/run.ts';
import type { TaskState } from '../../domain/state.ts';
import { failureOf, isIn, landedOf, stateOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import type { Board } from '../../store/board.ts';
import { runFolder, tasksOfRun } from '../../store/runs.ts';
import { writeJson } from '../../support/files.ts';
import { weakMemo } from '../../support/memo.ts';
import { EXIT } from '../../support/messages.ts';
import { addCost, addTokens, type Tokens } from '../../support/usage.ts';
import type { Project } from '../project.ts';
import { type Need, needsOn } from './needs-you.ts';
import { entriesOn, type ReportEntry } from './report-entry.ts';

/** What a report covers. Its `needsYou` is always about the whole board. */
export type ReportSpan = 'board' | { run: Run } | { since: number };

export interface Report {
  needsYou: Need[];
  run: number | null;
  since: number | null;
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

/** Tasks are shown as they are now, whatever the span. */
export function buildReport(project: Project, span: ReportSpan): Report {
  const { board } = project;
  const run = typeof span === 'object' && 'run' in span ? span.run : undefined;
  const since = typeof span === 'object' && 'since' in span ? span.since : null;
  const isInSpan = (pass: Pass): boolean =>
    run ? pass.run === run.id : pass.startedAt + pass.wallSeconds * 1000 >= (since ?? 0);
  const isActive = since === null ? (task: Task): boolean => task.run === run?.id : activeSince(board, since);
  const belongs = (task: Task): boolean => isActive(task) || board.history(task).some(isInSpan);
  const tasks = span === 'board' ? board.tasks() : [...board.archived(), ...board.tasks()].filter(belongs);
  // Most tasks are asked for twice: for what needs a person, and for the span.
  const entryOf = weakMemo(entriesOn(project));
  const inStates = (...states: TaskState[]): ReportEntry[] =>
    tasks.filter((task) => isIn(task, ...states)).map(entryOf);
  const [landed, ready, submitted, done] = [
    inStates('merged'),
    inStates('ready'),
    inStates('submitted'),
    inStates('done'),
  ];
  const runs = run ? [run] : board.runs.all().filter(({ endedAt }) => (endedAt ?? Infinity) >= (since ?? 0));
  const durationOf = ({ startedAt, endedAt }: Run): number => (endedAt ?? Date.now()) - Math.max(startedAt, since ?? 0);
  const passes = tasks.flatMap((task) => board.history(task)).filter(isInSpan);
  const spenders = run ? [run] : since === null ? tasks.map(({ progress }) => progress) : passes;
  return {
    needsYou: needsOn(project, entryOf),
    run: run?.id ?? null,
    since,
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
    costUsd: spenders.map(({ costUsd }) => costUsd).reduce(addCost, null),
    tokens: passes.map(({ tokens }) => tokens).reduce(addTokens, null),
    wallSeconds: runs.reduce((sum, each) => sum + durationOf(each), 0) / 1000,
    exitCode: run?.exitCode ?? null,
    limit: run?.exitCode === EXIT.limit ? limitReached(run) : null,
    warnings:
      span === 'board'
        ? []
        : [...new Set(runs.flatMap(({ warnings, error }) => [...warnings, ...(error ? [error] : [])]))],
    folder: run ? runFolder(board, run) : null,
  };
}

/** Returns a test for the tasks that are running, or have changed their state since a time. */
function activeSince(board: Board, since: number): (task: Task) => boolean {
  const moved = new Set(
    board.eventsAfter(0).flatMap(({ type, at, task }) => (type === 'state' && at >= since ? task : [])),
  );
  // An event names a task by its id, which an archived task may share with a newer one.
  const current = new Set(board.tasks());
  return (task) =>
    isIn(task, 'running') ||
    (current.has(task) && moved.has(task.id)) ||
    (board.landings.get(landedOf(task)?.commit ?? '')?.at ?? -1) >= since;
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
  if (endedAt !== null) writeJson(join(folder, 'report.json'), buildReport(project, { run }));
}
