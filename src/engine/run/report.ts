import { waitsOf } from '../../domain/plan/admit.ts';
import { describeWait } from '../../domain/plan/describe-wait.ts';
import { historyOf } from '../../store/evidence.ts';
import { currentRun, limitReached, type Run, runFolder } from '../../store/runs.ts';
import type { Reason, Task } from '../../store/types.ts';
import { EXIT } from '../../support/errors.ts';
import { listSome } from '../../support/text.ts';
import { addCost, addTokens, type Tokens } from '../../support/usage.ts';
import { nextStepsOn } from '../lane/next-step.ts';
import { planInput } from '../project/planning.ts';
import type { Project } from '../project/project.ts';

export interface ReportEntry {
  id: string;
  title: string;
  state: Task['state'];
  reason: Reason | null;
  detail: string | null;
  session: string | null;
  commit: string | null;
  passes: number;
  costUsd: number | null;
  /** The command that takes it further. */
  next: string | null;
}

export interface Report {
  run: number | null;
  total: number;
  /** Ready or landed. */
  succeeded: number;
  failed: ReportEntry[];
  landed: ReportEntry[];
  ready: ReportEntry[];
  /** Not yet done: to do, running, open or cancelled. */
  unfinished: ReportEntry[];
  reverted: ReportEntry[];
  dropped: ReportEntry[];
  costUsd: number | null;
  tokens: Tokens | null;
  wallSeconds: number;
  exitCode: number | null;
  /** The limit of the run that left work undone. */
  limit: ReturnType<typeof limitReached>;
  warnings: string[];
  folder: string | null;
}

export function tasksOfRun({ board }: Pick<Project, 'board'>, run: Run): Task[] {
  return board.tasks().filter((task) => task.run === run.id);
}

/** Of one run, or with none of the whole board. */
export function buildReport(project: Project, run: Run | undefined): Report {
  const { board } = project;
  const tasks = run ? tasksOfRun({ board }, run) : board.tasks();
  const entryOf = entriesOn(project);
  const inStates = (...states: Task['state'][]): ReportEntry[] =>
    tasks.filter(({ state }) => states.includes(state)).map(entryOf);
  const [landed, ready] = [inStates('merged'), inStates('ready')];
  const runs = run ? [run] : board.runs.all();
  const passes = tasks.flatMap((task) => historyOf(board, task)).filter((pass) => !run || pass.run === run.id);
  return {
    run: run?.id ?? null,
    total: tasks.length,
    succeeded: landed.length + ready.length,
    failed: inStates('failed'),
    landed,
    ready,
    unfinished: inStates('todo', 'running', 'open', 'cancelled'),
    reverted: inStates('reverted'),
    dropped: inStates('dropped'),
    costUsd: run ? run.costUsd : tasks.map(({ costUsd }) => costUsd).reduce(addCost, null),
    tokens: passes.map(({ tokens }) => tokens).reduce(addTokens, null),
    wallSeconds: runs.reduce((sum, { startedAt, endedAt }) => sum + (endedAt ?? Date.now()) - startedAt, 0) / 1000,
    exitCode: run?.exitCode ?? null,
    limit: run?.exitCode === EXIT.limit ? limitReached(run) : null,
    warnings: run ? [...run.warnings, ...(run.error ? [run.error] : [])] : [],
    folder: run ? runFolder(board, run) : null,
  };
}

/** Gives the function that makes a task's entry. */
function entriesOn(project: Project): (task: Task) => ReportEntry {
  const tasks = project.board.tasks();
  const isOver = currentRun(project.board) === undefined;
  const waits = tasks.some(({ state }) => state === 'todo') ? waitsOf(planInput(project)) : undefined;
  const nextStep = nextStepsOn(project.board);
  return (task) => {
    const { id, spec, state, reason, commit, passes, costUsd, refusal } = task;
    // A run itself sees to slots and quotas.
    const ahead = waits?.get(id)?.filter(({ why }) => why !== 'width' && why !== 'quota') ?? [];
    const waiting = ahead.length > 0 ? `Waits for ${listSome(ahead.map(describeWait), 3)}.` : null;
    return {
      id,
      title: spec.title,
      state,
      reason,
      detail: refusal ? `${refusal.message}\n${refusal.fix}` : (task.detail ?? waiting),
      session: task.session?.id ?? null,
      commit: task.rewrittenAs ?? commit,
      passes,
      costUsd,
      next: state === 'todo' && isOver && !waiting ? 'lanes run' : nextStep(task),
    };
  };
}
