import type { Run } from '../../domain/run.ts';
import { exitCodeFor, isLeftToLand, newRun } from '../../domain/run.ts';
import { isIn } from '../../domain/state.ts';
import type { Selection, Task } from '../../domain/task.ts';
import type { Board } from '../../store/board.ts';
import { isOwnerAlive } from '../../store/owners.ts';
import { currentRun, latestRun, tasksOfRun, updateRun } from '../../store/runs.ts';
import { EXIT } from '../../support/messages.ts';
import { formatCost, formatList } from '../../support/text.ts';
import { acceptShells, receiveShells, sendShell } from '../environment/shells.ts';
import type { Project } from '../project.ts';
import type { Workspace } from '../workspace.ts';

export interface RunRequest extends Selection {
  /** Null selects the whole board, including tasks that are added later. */
  only: readonly string[] | null;
  parallel?: number;
  budget?: number;
  maxPasses?: number;
  /** The task file that came with the request. */
  file?: string;
}

/** Adds tasks to the current run, or starts a new run. Call it in a transaction. */
export function requestRun(project: Project, tasks: readonly Task[], request: RunRequest): Run {
  const { board } = project;
  const { only, merge, submit, allowUnverified, parallel, budget, maxPasses, file } = request;
  const current = currentRun(board);
  const before = current ?? beginRun(project);
  if (current && budget !== undefined && budget !== current.budget) {
    board.emit({ type: 'note', task: null, text: `The run's budget is now ${formatCost(budget)}.` });
  }
  const isAbandoned = !isOwnerAlive(board, before.supervisor);
  const run = board.runs.put(String(before.id), {
    ...before,
    adopt: before.adopt ?? (only ? null : { merge, submit, allowUnverified }),
    files: file ? [...new Set([...before.files, file])] : before.files,
    requests: before.requests + 1,
    parallel: parallel ?? before.parallel,
    budget: budget ?? before.budget,
    maxPasses: maxPasses ?? before.maxPasses,
    // The user may have fixed what made the target fail, without a commit.
    target: before.target?.failure ? undefined : before.target,
    ...(isAbandoned && { paused: false, stopRequested: false }),
  });
  // A task that is already in the run keeps its variables, unless it is requested by name while it is not running.
  const needsShell = (task: Task): boolean =>
    task.run !== run.id || !task.selection || (only !== null && (!isIn(task, 'running') || isAbandoned));
  sendShell(
    project,
    run,
    tasks.filter(needsShell).map(({ key }) => key),
  );
  for (const task of tasks) selectTask(board, task, run, request);
  return run;
}

/** A later request can enable more options for a task, but never disables those of an earlier request. */
export function selectTask(board: Board, task: Task, run: Run, asked: Selection): void {
  const had = task.run === run.id ? task.selection : null;
  const selection = {
    merge: asked.merge || Boolean(had?.merge),
    submit: asked.submit || had?.submit,
    allowUnverified: asked.allowUnverified || Boolean(had?.allowUnverified),
  };
  board.dispatch(task.key, { type: 'select', run: run.id, selection });
}

/** Makes this process the current run's supervisor, unless the run already has a live one. */
export function becomeSupervisor({ board, token }: Pick<Workspace, 'board' | 'token'>): boolean {
  return board.transact(() => {
    const run = currentRun(board);
    if (!run || isOwnerAlive(board, run.supervisor)) return false;
    updateRun(board, () => ({ supervisor: token }));
    acceptShells(board, run);
    const shells = receiveShells(board);
    const withoutShell = board
      .tasks()
      .filter(({ key, selection }) => selection && !shells.has(key))
      .filter((task) => isIn(task, 'todo', 'running') || isLeftToLand(task));
    if (withoutShell.length > 0) {
      const ids = formatList(withoutShell.map(({ id }) => id));
      const text = `The environment of ${ids} was lost when the run was interrupted. The environment of the shell that resumed the run is used instead.`;
      board.emit({ type: 'note', task: null, text });
    }
    return true;
  });
}

function beginRun({ board, settings }: Project): Run {
  const id = (latestRun(board)?.id ?? 0) + 1;
  for (const task of board.tasks()) if (task.selection) board.dispatch(task.key, { type: 'deselect' });
  board.setFact('run', id);
  // The user may know that a quota has been raised. If it has not, the first call finds that out.
  board.setFact('quota', undefined);
  return newRun(id, settings.budget ?? null, Date.now());
}

/** Marks the current run as ended. Any later request starts a new run. */
export function endRun(board: Board, patch: Partial<Run> = {}): Run | undefined {
  return board.change(() => {
    const current = currentRun(board);
    if (!current) return undefined;
    const run = { ...current, ...patch, endedAt: Date.now() };
    const exitCode = run.stopRequested ? EXIT.stopped : exitCodeFor(tasksOfRun(board, run), run);
    board.emit({ type: 'run', task: null, text: `Run ${run.id} ${run.stopRequested ? 'stopped' : 'ended'}.` });
    return board.runs.put(String(run.id), { ...run, exitCode });
  });
}
