import { waitsOf } from '../domain/plan/admit.ts';
import { landsByItself } from '../engine/merge/queue.ts';
import { planInput } from '../engine/project/planning.ts';
import type { Project } from '../engine/project/project.ts';
import { exitCodeFor, outlookOf } from '../engine/run/outlook.ts';
import { tasksOfRun } from '../engine/run/report.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { latestRun } from '../store/runs.ts';
import type { Task } from '../store/types.ts';
import { untilBoard } from '../store/watch.ts';
import { EXIT, type ExitCode } from '../support/errors.ts';
import { clearUpAfterCrash } from './look.ts';

/** A run that has just been asked for has this long to get its supervisor. */
const STARTING_MS = 3000;

/** Blocks until these tasks, or with null the run, have ended or need a person. Gives the exit code that `run` would. */
export function waitFor(project: Project, keys: readonly number[] | null, signal: AbortSignal): Promise<ExitCode> {
  return untilBoard(
    project.board,
    async () => {
      await clearUpAfterCrash(project);
      return outcomeOf(project, keys);
    },
    signal,
  );
}

/** Undefined while something will still happen to them by itself. */
export function outcomeOf(project: Project, keys: readonly number[] | null): ExitCode | undefined {
  const { board } = project;
  const run = latestRun(board);
  const tasks = keys ? keys.map((key) => board.task(key)) : run ? tasksOfRun(project, run) : board.tasks();
  if (tasks.some(({ owner }) => owner !== null)) return undefined;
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
  const waits = tasks.some(({ state }) => state === 'todo') ? waitsOf({ ...input, files: undefined }) : undefined;
  const isAdopting = Boolean(latestRun(project.board)?.adopt);
  const known = new Map<Task, boolean>();
  const moves = (task: Task): boolean => {
    if (task.state !== 'todo') return task.owner !== null || landsByItself(task, project.settings);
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
