import type { Action } from '../domain/actions.ts';
import { actions } from '../domain/actions.ts';
import { commandsOf } from '../domain/checks.ts';
import { passesOf } from '../domain/choices.ts';
import { isUnverified, landsByItself, mergeQueue } from '../domain/merge-queue.ts';
import { waitsOf, widthOf } from '../domain/plan/admit.ts';
import type { Wait } from '../domain/plan/types.ts';
import { hasVerdict, type PullRequest, pullRequestOf } from '../domain/pull-request.ts';
import type { Cause, Collision, Landing, Pass, Reason } from '../domain/records.ts';
import { lastExecuted } from '../domain/records.ts';
import type { Phase, TaskState } from '../domain/state.ts';
import {
  causeOf,
  collisionsOf,
  commitOf,
  detailOf,
  failureOf,
  isIn,
  landedOf,
  lostOf,
  phaseOf,
  questionOf,
  refusalOf,
  stateOf,
} from '../domain/state.ts';
import type { Answer, ChangeSize, Comment, LandingRefusal, Task, Version } from '../domain/task.ts';
import { nextStepsOn, redTargetAdvice } from '../engine/next-step.ts';
import { type Project, planInput, taskNamed } from '../engine/project.ts';
import { evidenceFile } from '../store/board.ts';
import { deadOwners, isOwnerAlive } from '../store/owners.ts';
import { currentRun, latestRun, parkedAgents } from '../store/runs.ts';

/** One task as `status --json` prints it. */
export interface TaskStatus {
  id: string;
  title: string;
  /** The group and the item, if `each` made the task. */
  group: string | null;
  item: string | null;
  state: TaskState;
  phase: Phase | null;
  reason: Reason | null;
  /** The reason of the fault behind `stale` or `repeat`. */
  cause: Cause | null;
  /** What the agent asks. Such a task is `failed`, with the reason `agent`. */
  question: string | null;
  detail: string | null;
  refusal: LandingRefusal | null;
  activity: string | null;
  changes: ChangeSize | null;
  collisions: readonly Collision[];
  passes: number;
  costUsd: number | null;
  commit: string | null;
  pullRequest: PullRequest | null;
  startedAt: number | null;
  endedAt: number | null;
  paths: string[];
  readOnly: boolean;
  waitingOn: Wait[];
  branch: string | null;
  worktree: string | null;
  session: string | null;
  /** The current or last pass since the last retry, and the maximum number of passes. */
  allowance: { pass: number; of: number };
  unverified: boolean;
  /** True if the lane's last checkpoint has been marked as read. */
  read: boolean;
  /** The comments that have not been sent to its agent. */
  comments: readonly Comment[];
  /** True if the task is `reverted` because a person removed its commit from the target. */
  lost: boolean;
  /** The command that moves the task forward, if it needs a person. */
  next: string | null;
  /** The actions that the task allows now. */
  actions: Action[];
}

export interface RunStatus {
  id: number;
  /** `abandoned` means that the supervisor died. The next `lanes run` resumes the run. */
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
  /** How the target fails its checks, while tasks wait for that. */
  redTarget: string | null;
  /** The ready lanes, in the order that they land. */
  queue: string[];
  tasks: TaskStatus[];
}

export interface TaskDetail extends TaskStatus {
  prompt: string | null;
  run: string | null;
  reads: readonly string[];
  verify: string[];
  after: string[];
  notes: readonly string[];
  answers: readonly Answer[];
  response: string | null;
  lastRead: Version | null;
  history: Pass[];
  landing: Landing | null;
  /** The folder with the task's prompts, logs and records. */
  evidence: string;
  logs: Task['logs'];
}

export function boardStatus(project: Project): BoardStatus {
  const { board, settings } = project;
  const input = planInput(project);
  const waits = waitsOf(input);
  const next = nextStepsOn(project);
  const { width, limit } = widthOf(settings, currentRun(board)?.parallel ?? null);
  return {
    target: settings.target ?? board.fact('target') ?? null,
    parallel: width,
    limit,
    run: runStatus(project),
    quota: [...parkedAgents(board)].map(([agent, until]) => ({ agent, until })),
    redTarget: redTargetAdvice(project),
    queue: mergeQueue(input.tasks).map(({ id }) => id),
    tasks: input.tasks.map((task) => taskStatus(project, task, waits.get(task.id) ?? [], next(task))),
  };
}

export function taskDetail(project: Project, id: string): TaskDetail {
  const { board } = project;
  const task = taskNamed(project, id);
  const history = board.history(task).filter(({ step }) => step === 'done');
  return {
    ...statusOfTask(project, task),
    prompt: task.spec.prompt ?? null,
    run: task.spec.run ?? null,
    reads: task.spec.reads ?? [],
    verify: commandsOf(task.spec.verify),
    after: task.spec.after,
    notes: task.conversation.notes,
    answers: task.conversation.answers ?? [],
    response: lastExecuted(history)?.response ?? null,
    lastRead: task.lastRead ?? null,
    history,
    landing: board.landings.get(landedOf(task)?.commit ?? '') ?? null,
    evidence: evidenceFile(board, task),
    logs: task.logs,
  };
}

export function statusOfTask(project: Project, task: Task): TaskStatus {
  const waits = isIn(task, 'todo') ? waitsOf(planInput(project)).get(task.id) : undefined;
  return taskStatus(project, task, waits ?? [], nextStepsOn(project)(task));
}

function taskStatus({ settings }: Project, task: Task, waitingOn: Wait[], next: string | null): TaskStatus {
  const { spec, status } = task;
  const { passes, passesBefore, costUsd } = task.progress;
  const state = stateOf(task);
  const allowed = passesOf(spec, settings);
  return {
    id: task.id,
    title: spec.title,
    group: spec.member?.group ?? null,
    item: spec.member?.item ?? null,
    state,
    phase: phaseOf(task),
    reason: failureOf(task)?.reason ?? null,
    cause: causeOf(task),
    question: questionOf(task),
    paths: [...spec.paths, ...task.claimed],
    readOnly: spec.readOnly ?? false,
    waitingOn,
    branch: task.lane?.branch ?? null,
    worktree: task.lane?.worktree ?? null,
    passes,
    costUsd,
    session: task.conversation.session?.id ?? null,
    commit: commitOf(task),
    pullRequest: pullRequestOf(task),
    lost: lostOf(task) !== undefined,
    collisions: collisionsOf(task),
    detail: detailOf(task),
    refusal: refusalOf(task),
    activity: 'activity' in status ? status.activity : null,
    changes: task.lane?.changes ?? null,
    startedAt: task.startedAt,
    endedAt: task.endedAt,
    allowance: { pass: Math.min(allowed, passes - passesBefore + Number(state === 'running')), of: allowed },
    unverified: isUnverified(task, settings),
    read: task.lastRead !== undefined && task.lastRead.tree === task.lane?.tree,
    comments: task.comments ?? [],
    next,
    actions: actions(task),
  };
}

export function runStatus({ board }: Project): RunStatus | null {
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

/** The board at one moment, with what a live view needs besides its status. */
export interface Snapshot extends BoardStatus {
  /** The ids of the lanes that have failed, are open or stopped, or wait to land and will not do so by themselves. */
  needsAttention: ReadonlySet<string>;
  /** The number of processes that died while they held something, and that nobody has cleaned up after yet. */
  deadProcesses: number;
  /** True if the run starts tasks that are added later. */
  adoptsTasks: boolean;
  /** Changes whenever a run reads the settings again. */
  lastRequest: string;
  /** The error that ended the last run, if any. */
  runError: string | null;
  /** A supervisor outlives its run, to run the last hook and write the run's files. */
  hasSupervisor: boolean;
}

export function snapshotReader(project: Project): () => Snapshot {
  const { board } = project;
  let last: { inputs: unknown[]; snapshot: Snapshot } | undefined;
  return () => {
    const [tasks, run, deadProcesses] = [board.tasks(), latestRun(board), deadOwners(board).length];
    const inputs = [tasks, project.settings, deadProcesses, JSON.stringify([run, [...parkedAgents(board)]])];
    const hasSupervisor = isOwnerAlive(board, run?.supervisor ?? null);
    if (last?.snapshot.hasSupervisor === hasSupervisor && last.inputs.every((input, index) => input === inputs[index]))
      return last.snapshot;

    const isLive = hasSupervisor && run?.endedAt === null;
    const needsPerson = (task: Task): boolean => {
      const waitsToLand = isIn(task, 'ready') || (isIn(task, 'submitted') && hasVerdict(task));
      if (!waitsToLand) return isIn(task, 'failed', 'open', 'cancelled');
      return !task.status.lease && !(isLive && landsByItself(task, project.settings));
    };
    const snapshot = {
      ...boardStatus(project),
      needsAttention: new Set(tasks.filter(needsPerson).map(({ id }) => id)),
      deadProcesses,
      adoptsTasks: isLive && run.adopt !== null,
      lastRequest: `${run?.id} ${run?.requests}`,
      runError: run?.error ?? null,
      hasSupervisor,
    };
    last = { inputs, snapshot };
    return snapshot;
  };
}
