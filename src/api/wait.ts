import { awaitsChecks, landsByItself, waitsForPerson } from '../domain/merge-queue.ts';
import { waitsOf } from '../domain/plan/admit.ts';
import type { Wait } from '../domain/plan/types.ts';
import { exitCodeFor } from '../domain/run.ts';
import { isFinished, isIn } from '../domain/state.ts';
import type { LogFile, Task } from '../domain/task.ts';
import type { Project } from '../engine/project.ts';
import { planInput, taskNamed } from '../engine/project.ts';
import { runActivity } from '../engine/run/activity.ts';
import { followLog } from '../exec/log.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { latestRun, tasksOfRun } from '../store/runs.ts';
import { untilBoard } from '../store/watch.ts';
import type { ExitCode } from '../support/messages.ts';
import { EXIT } from '../support/messages.ts';
import { recoverIfNeeded } from './act.ts';

/** A newly requested run has this long to get a supervisor. */
const STARTING_MS = 3000;

export interface WaitOptions {
  /** Returns at the first lane that ends or needs a person. */
  any?: boolean;
  timeoutMs?: number;
}

export interface Waited {
  exitCode: ExitCode;
  /** With `any`, the ids of the lanes that ended the wait, which may be none. */
  ended: string[] | null;
  timedOut: boolean;
}

/**
 * Waits until these tasks, or the run if `keys` is null, have ended or need a person. The exit code is the one that
 * `run` would give.
 */
export function waitFor(
  project: Project,
  keys: readonly number[] | null,
  { any = false, timeoutMs = Infinity }: WaitOptions,
  signal: AbortSignal,
): Promise<Waited> {
  const { board } = project;
  const deadline = Date.now() + timeoutMs;
  // A loop over `wait --any` would never block again once a lane had landed.
  const old = new Set(
    keys ? [] : board.tasks().flatMap((task) => (isFinished(task) || isIn(task, 'cancelled') ? task.key : [])),
  );
  const none = any ? [] : null;
  const poll = async (): Promise<Waited | undefined> => {
    await recoverIfNeeded(project);
    const ended = any ? awaited(project, keys).filter((task) => !old.has(task.key) && hasEnded(project, task)) : [];
    if (ended.length > 0)
      return { exitCode: exitCodeFor(ended, undefined), ended: ended.map(({ id }) => id), timedOut: false };
    const exitCode = outcomeOf(project, keys);
    if (exitCode !== undefined) return { exitCode, ended: none, timedOut: false };
    return Date.now() >= deadline ? { exitCode: EXIT.waiting, ended: none, timedOut: true } : undefined;
  };
  return untilBoard(board, poll, signal);
}

function awaited({ board }: Project, keys: readonly number[] | null): readonly Task[] {
  const run = latestRun(board);
  return keys ? keys.map((key) => board.task(key)) : run ? tasksOfRun(board, run) : board.tasks();
}

function hasEnded({ settings }: Project, task: Task): boolean {
  return waitsForPerson(task, settings) || (isFinished(task) && !task.status.lease);
}

/** Returns the exit code for these tasks, or undefined while they can still make progress by themselves. */
export function outcomeOf(project: Project, keys: readonly number[] | null): ExitCode | undefined {
  const { board } = project;
  const run = latestRun(board);
  const tasks = awaited(project, keys);
  if (tasks.some(({ status }) => status.lease)) return undefined;
  if (!run) return exitCodeFor(tasks, run);

  if (!isOwnerAlive(board, run.supervisor)) {
    if (run.endedAt !== null) return keys || !run.stopRequested ? exitCodeFor(tasks, run) : EXIT.stopped;
    return Date.now() - run.startedAt < STARTING_MS ? undefined : exitCodeFor(tasks, { ...run, stopRequested: true });
  }
  // With nothing left to do, the supervisor is about to exit. This waits for it to run its hook and write its files.
  const activity = run.endedAt === null && !run.stopRequested ? runActivity(project) : 'over';
  const isSettled = activity === 'person' || (activity === 'busy' && keys !== null && !canProgress(project, tasks));
  return isSettled ? exitCodeFor(tasks, run) : undefined;
}

/** Returns true if any of these tasks can make progress without a person. */
function canProgress(project: Project, tasks: readonly Task[]): boolean {
  const input = planInput(project);
  const byId = new Map(input.tasks.map((task) => [task.id, task]));
  const waits = tasks.some((task) => isIn(task, 'todo')) ? waitsOf({ ...input, files: undefined }) : undefined;
  const isAdopting = Boolean(latestRun(project.board)?.adopt);
  const known = new Map<Task, boolean>();
  const moves = (task: Task): boolean => {
    if (!isIn(task, 'todo'))
      return task.status.lease !== undefined || landsByItself(task, project.settings) || awaitsChecks(task);
    if (!task.selection) return isAdopting;
    if (!known.has(task)) {
      const isPassing = ({ task: id, why }: Wait): boolean => {
        if (why === 'target') return input.tasks.some((other) => other.spec.fixesTarget && moves(other));
        const ahead = byId.get(id ?? '');
        return ahead ? moves(ahead) : why !== 'pull-request';
      };
      known.set(task, true).set(task, (waits?.get(task.id) ?? []).every(isPassing));
    }
    return known.get(task) === true;
  };
  return tasks.some(moves);
}

export interface LogReader {
  read(): (LogFile & { text: string })[];
  /** Returns true once nothing more will be written unless a person acts. */
  isOver(): boolean;
}

export function followLogs(project: Project, id: string): LogReader {
  const { key } = taskNamed(project, id);
  const readers = new Map<string, ReturnType<typeof followLog>>();
  return {
    read: () =>
      project.board.task(key).logs.flatMap((log) => {
        const reader = readers.get(log.file) ?? followLog(log.file);
        readers.set(log.file, reader);
        const text = reader.read();
        return text ? { ...log, text } : [];
      }),
    isOver: () => outcomeOf(project, [key]) !== undefined,
  };
}
