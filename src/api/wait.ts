import { landsByItself } from '../domain/merge-queue.ts';
import { waitsOf } from '../domain/plan/admit.ts';
import { exitCodeFor } from '../domain/run.ts';
import { isIn } from '../domain/state.ts';
import type { LogFile, Task } from '../domain/task.ts';
import type { Project } from '../engine/project.ts';
import { planInput, taskNamed } from '../engine/project.ts';
import { outlookOf } from '../engine/run/outlook.ts';
import { followLog } from '../exec/log.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { latestRun, tasksOfRun } from '../store/runs.ts';
import { untilBoard } from '../store/watch.ts';
import type { ExitCode } from '../support/messages.ts';
import { EXIT } from '../support/messages.ts';
import { recoverIfNeeded } from './act.ts';

/** A run that has just been asked for has this long to get its supervisor. */
const STARTING_MS = 3000;

/** Blocks until these tasks, or with null the run, have ended or need a person. Returns the exit code that `run` would. */
export function waitFor(project: Project, keys: readonly number[] | null, signal: AbortSignal): Promise<ExitCode> {
  return untilBoard(
    project.board,
    async () => {
      await recoverIfNeeded(project);
      return outcomeOf(project, keys);
    },
    signal,
  );
}

/** Undefined while something will still happen to them by itself. */
export function outcomeOf(project: Project, keys: readonly number[] | null): ExitCode | undefined {
  const { board } = project;
  const run = latestRun(board);
  const tasks = keys ? keys.map((key) => board.task(key)) : run ? tasksOfRun(board, run) : board.tasks();
  if (tasks.some(({ status }) => status.lease)) return undefined;
  if (!run) return exitCodeFor(tasks, run);

  if (!isOwnerAlive(board, run.supervisor)) {
    if (run.endedAt !== null) return keys || !run.stopRequested ? exitCodeFor(tasks, run) : EXIT.stopped;
    return Date.now() - run.startedAt < STARTING_MS ? undefined : exitCodeFor(tasks, { ...run, stopRequested: true });
  }
  // With nothing left to do, the supervisor is about to end, and its hook and files are part of the run.
  const outlook = run.endedAt === null && !run.stopRequested ? outlookOf(project) : 'over';
  const isSettled = outlook === 'person' || (outlook === 'busy' && keys !== null && !willMove(project, tasks));
  return isSettled ? exitCodeFor(tasks, run) : undefined;
}

/** Whether any of these tasks can go on without a person. */
function willMove(project: Project, tasks: readonly Task[]): boolean {
  const input = planInput(project);
  const byId = new Map(input.tasks.map((task) => [task.id, task]));
  const waits = tasks.some((task) => isIn(task, 'todo')) ? waitsOf({ ...input, files: undefined }) : undefined;
  const isAdopting = Boolean(latestRun(project.board)?.adopt);
  const known = new Map<Task, boolean>();
  const moves = (task: Task): boolean => {
    if (!isIn(task, 'todo')) return task.status.lease !== undefined || landsByItself(task, project.settings);
    if (!task.selection) return isAdopting;
    if (!known.has(task)) {
      const ahead = (waits?.get(task.id) ?? []).flatMap(({ task: id, why }) =>
        why === 'width' ? [] : (byId.get(id ?? '') ?? []),
      );
      known.set(task, true).set(task, ahead.every(moves));
    }
    return known.get(task) === true;
  };
  return tasks.some(moves);
}

export interface LogReader {
  read(): (LogFile & { text: string })[];
  /** Whether nothing more will be written without a person. */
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
