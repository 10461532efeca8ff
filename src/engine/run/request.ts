import type { Selection } from '../../domain/plan/types.ts';
import { isOwnerAlive } from '../../store/owners.ts';
import { currentRun, latestRun, type Run, updateRun } from '../../store/runs.ts';
import type { Task } from '../../store/types.ts';
import { formatCost, listSome } from '../../support/text.ts';
import { acceptShells, receiveShells, sendShell } from '../lane/shells.ts';
import type { Project } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';

export interface RunRequest extends Selection {
  /** Null asks for the whole board, and for what joins it later. */
  only: readonly string[] | null;
  parallel?: number;
  budget?: number;
  maxPasses?: number;
  /** The task file that it came with. */
  file?: string;
}

/** Hands tasks to the current run, or begins one. Call it in a transaction. */
export function requestRun(project: Project, tasks: readonly Task[], request: RunRequest): Run {
  const { board } = project;
  const { only, merge, allowUnverified, parallel, budget, maxPasses, file } = request;
  const current = currentRun(board);
  const before = current ?? beginRun(project);
  if (current && budget !== undefined && budget !== current.budget) {
    board.emit({ type: 'note', task: null, text: `The run's budget is now ${formatCost(budget)}.` });
  }
  const isAbandoned = !isOwnerAlive(board, before.supervisor);
  const run = board.runs.put(String(before.id), {
    ...before,
    adopt: before.adopt ?? (only ? null : { merge, allowUnverified }),
    files: file ? [...new Set([...before.files, file])] : before.files,
    requests: before.requests + 1,
    parallel: parallel ?? before.parallel,
    budget: budget ?? before.budget,
    maxPasses: maxPasses ?? before.maxPasses,
    ...(isAbandoned && { paused: false, stopRequested: false }),
  });
  // What the run already has keeps its variables, unless it is asked for by name before it starts or after it ends.
  const isHanded = (task: Task): boolean =>
    task.run !== run.id || !task.selection || (only !== null && (task.state !== 'running' || isAbandoned));
  sendShell(
    board,
    run,
    tasks.filter(isHanded).map(({ key }) => key),
  );
  for (const task of tasks) selectTask(project, task, run, request);
  return run;
}

/** A later request can add to what an earlier one asked for a task, and never takes from it. */
export function selectTask({ board }: Project, task: Task, run: Run, asked: Selection): void {
  const had = task.run === run.id ? task.selection : null;
  const selection = {
    merge: asked.merge || Boolean(had?.merge),
    allowUnverified: asked.allowUnverified || Boolean(had?.allowUnverified),
  };
  board.update(task.key, { run: run.id, selection, refusal: null });
}

/** Makes this process the current run's supervisor, unless it has a live one. */
export function takeCommand({ board, token }: Workspace): boolean {
  return board.transact(() => {
    const run = currentRun(board);
    if (!run || isOwnerAlive(board, run.supervisor)) return false;
    updateRun(board, () => ({ supervisor: token }));
    acceptShells(board, run);
    const shells = receiveShells(board);
    const bereft = board
      .tasks()
      .filter(({ key, selection }) => selection && !shells.has(key))
      .filter(
        ({ state, selection }) => state === 'todo' || state === 'running' || (state === 'ready' && selection?.merge),
      );
    if (bereft.length > 0) {
      const ids = listSome(bereft.map(({ id }) => id));
      const text = `The environment of ${ids} was lost when the run was interrupted. That of the shell which resumed the run is used instead.`;
      board.emit({ type: 'note', task: null, text });
    }
    return true;
  });
}

function beginRun({ board, settings }: Project): Run {
  const id = (latestRun(board)?.id ?? 0) + 1;
  for (const task of board.tasks()) if (task.selection) board.update(task.key, { selection: null });
  board.setFact('run', id);
  // Whoever starts a run may know that a limit has been lifted. If not, the first call finds out.
  board.setFact('quota', undefined);
  return {
    id,
    supervisor: null,
    adopt: null,
    files: [],
    requests: 0,
    parallel: null,
    budget: settings.budget ?? null,
    maxPasses: null,
    paused: false,
    stopRequested: false,
    costUsd: null,
    passes: 0,
    quotaWaits: {},
    quotaSpent: false,
    warnings: [],
    error: null,
    startedAt: Date.now(),
    endedAt: null,
    exitCode: null,
  };
}
