import { passesOf } from '../domain/choices.ts';
import { waitsOf } from '../domain/plan/admit.ts';
import { isUnverified } from '../domain/plan/alone.ts';
import type { Wait } from '../domain/plan/types.ts';
import { widthOf } from '../domain/plan/width.ts';
import { nextStepsOn } from '../engine/lane/next-step.ts';
import { mergeQueue } from '../engine/merge/queue.ts';
import { planInput } from '../engine/project/planning.ts';
import { type Project, taskNamed } from '../engine/project/project.ts';
import { evidenceFile, historyOf, lastExecuted } from '../store/evidence.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { currentRun, latestRun, parkedAgents } from '../store/runs.ts';
import type { Landing, Pass, Task } from '../store/types.ts';

type Copied = 'id' | 'state' | 'phase' | 'reason' | 'detail' | 'refusal' | 'activity' | 'changes' | 'collisions';

/** One task as `status --json` gives it. */
export interface TaskStatus extends Pick<Task, Copied | 'passes' | 'costUsd' | 'commit' | 'startedAt' | 'endedAt'> {
  title: string;
  paths: string[];
  waitingOn: Wait[];
  branch: string | null;
  worktree: string | null;
  session: string | null;
  /** The pass that it is in, or last had, of those that it is allowed since its last retry. */
  allowance: { pass: number; of: number };
  unverified: boolean;
  /** It is `reverted` because a person took its commit off the target. */
  lost: boolean;
  /** The command that takes it further, when that is up to a person. */
  next: string | null;
}

export interface RunStatus {
  id: number;
  /** `abandoned`: its supervisor died, and the next `lanes run` takes it up. */
  status: 'running' | 'paused' | 'stopping' | 'abandoned' | 'ended';
  pid: number | null;
  startedAt: number;
  endedAt: number | null;
  costUsd: number | null;
  budget: number | null;
  exitCode: number | null;
}

export interface BoardStatus {
  target: string | null;
  parallel: number;
  /** The setting that decides `parallel`. */
  limit: string;
  /** The current run, or else the last. */
  run: RunStatus | null;
  quota: { agent: string; until: number }[];
  /** The ready lanes, in the order that they land. */
  queue: string[];
  tasks: TaskStatus[];
}

export interface TaskDetail extends TaskStatus {
  prompt: string | null;
  run: string | null;
  verify: string[];
  after: string[];
  notes: readonly string[];
  response: string | null;
  history: Pass[];
  landing: Landing | null;
  /** The folder with its prompts, logs and records. */
  evidence: string;
  logs: Task['logs'];
}

export function boardStatus(project: Project): BoardStatus {
  const { board, settings } = project;
  const input = planInput(project);
  const waits = waitsOf(input);
  const next = nextStepsOn(board);
  const { width, limit } = widthOf(settings, currentRun(board)?.parallel ?? null);
  return {
    target: settings.target ?? board.fact('target') ?? null,
    parallel: width,
    limit,
    run: runStatus(project),
    quota: [...parkedAgents(board)].map(([agent, until]) => ({ agent, until })),
    queue: mergeQueue(input.tasks).map(({ id }) => id),
    tasks: input.tasks.map((task) => taskStatus(project, task, waits.get(task.id) ?? [], next(task))),
  };
}

export function taskDetail(project: Project, id: string): TaskDetail {
  const { board } = project;
  const task = taskNamed(project, id);
  const history = historyOf(board, task).filter(({ step }) => step === 'done');
  const waits = task.state === 'todo' ? waitsOf(planInput(project)).get(task.id) : undefined;
  return {
    ...taskStatus(project, task, waits ?? [], nextStepsOn(board)(task)),
    prompt: task.spec.prompt ?? null,
    run: task.spec.run ?? null,
    verify: task.spec.verify,
    after: task.spec.after,
    notes: task.notes,
    response: lastExecuted(history)?.response ?? null,
    history,
    landing: board.landings.get(task.commit ?? '') ?? null,
    evidence: evidenceFile(board, task),
    logs: task.logs,
  };
}

function taskStatus({ settings }: Project, task: Task, waitingOn: Wait[], next: string | null): TaskStatus {
  const { spec, state, passes } = task;
  const allowed = passesOf(spec, settings);
  return {
    id: task.id,
    title: spec.title,
    state,
    phase: task.phase,
    reason: task.reason,
    paths: [...spec.paths, ...task.claimed],
    waitingOn,
    branch: task.lane?.branch ?? null,
    worktree: task.lane?.worktree ?? null,
    passes,
    costUsd: task.costUsd,
    session: task.session?.id ?? null,
    commit: task.rewrittenAs ?? task.commit,
    lost: task.lost !== undefined,
    collisions: task.collisions,
    detail: task.detail,
    refusal: task.refusal,
    activity: task.activity,
    changes: task.changes,
    startedAt: task.startedAt,
    endedAt: task.endedAt,
    allowance: { pass: Math.min(allowed, passes - task.passesBefore + Number(state === 'running')), of: allowed },
    unverified: isUnverified(spec, settings),
    next,
  };
}

function runStatus({ board }: Project): RunStatus | null {
  const run = latestRun(board);
  if (!run) return null;
  const { id, supervisor, startedAt, endedAt, costUsd, budget, exitCode } = run;
  const isLive = endedAt === null && isOwnerAlive(board, supervisor);
  const liveStatus = run.stopRequested ? 'stopping' : run.paused ? 'paused' : 'running';
  const status = isLive ? liveStatus : endedAt === null ? 'abandoned' : 'ended';
  return {
    id,
    status,
    pid: isLive ? (board.owners.get(supervisor ?? '')?.pid ?? null) : null,
    startedAt,
    endedAt,
    costUsd,
    budget,
    exitCode,
  };
}
