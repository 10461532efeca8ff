import { idKey } from '../config/ids.ts';
import { pathWarnings } from '../domain/paths/resolve.ts';
import type { TargetTree } from '../domain/paths/types.ts';
import { pathSetOf } from '../engine/project/planning.ts';
import { type Project, targetForNewTasks } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { newTask } from '../store/new-task.ts';
import { isFinished, moveTask } from '../store/transitions.ts';
import type { Task } from '../store/types.ts';
import { doneAgainWarning, type Incoming, namesakeWarning, placed, type Step, stepsFor } from './add-steps.ts';
import { reviseTask } from './revise.ts';

export interface Added {
  added: string[];
  replaced: string[];
  unchanged: string[];
  /** Not begun on the board, and now finished in the file. */
  removed: string[];
  skipped: { id: string; why: string }[];
  warnings: string[];
}

/** Reads what adding needs from git, and gives the function that adds all or none, to be called in a transaction. */
export async function prepareToAdd(ws: Workspace, incoming: Incoming): Promise<() => Added> {
  const { board } = ws;
  const target = targetForNewTasks(ws);
  const tree = await ws.target.files(target);
  // Bad input is refused before anything is written.
  const before = new Set(board.tasks());
  const warnings = pathWarningsOf(
    previewAdding(ws, incoming, tree).filter((task) => !before.has(task)),
    tree,
  );

  return () => {
    const steps = stepsFor(ws, incoming);
    if (board.tasks().every(isFinished) && steps.some(({ action }) => action === 'add'))
      board.setFact('target', target);
    for (const step of steps) take(ws, step, tree, incoming.file);
    const idsOf = (...actions: Step['action'][]): string[] =>
      steps.filter(({ action }) => actions.includes(action)).map(({ spec }) => spec.id);
    return {
      added: idsOf('add'),
      replaced: idsOf('replace'),
      unchanged: idsOf('keep', 'unblock'),
      removed: idsOf('remove'),
      skipped: steps.flatMap((step) => (step.action === 'skip' ? { id: step.spec.id, why: step.why } : [])),
      warnings: [
        ...warnings,
        ...steps.flatMap((step) => namesakeWarning(step, incoming.file) ?? doneAgainWarning(step) ?? []),
      ],
    };
  };
}

function take({ board }: Project, step: Step, tree: TargetTree, file: string | undefined): void {
  const { action, spec, existing } = step;
  if (action === 'replace' || action === 'unblock') {
    reviseTask(board, existing, {
      spec,
      file,
      unedited: step.unedited,
      pathSet: pathSetOf({ ...existing, spec }, tree),
    });
  } else if (action === 'remove') {
    moveTask(board, existing.key, 'dropped', 'It is finished in its file.');
    // Off the board, it holds back nothing that is after it, and comes back if it is opened again in the file.
    board.archive(existing.key);
  } else if (action === 'add') {
    if (existing) board.archive(existing.key);
    board.insert({ ...newTask(spec, pathSetOf({ spec, claimed: [] }, tree)), file });
  }
}

export async function addTasks(ws: Workspace, incoming: Incoming): Promise<Added> {
  return ws.board.transact(await prepareToAdd(ws, incoming));
}

/** The board's tasks as they would be after adding. Changes nothing. */
export function previewAdding(project: Project, incoming: Incoming, tree: TargetTree): Task[] {
  const tasks = new Map(project.board.tasks().map((task) => [idKey(task.id), task]));
  for (const { action, spec, where, existing } of stepsFor(project, incoming)) {
    if (action === 'remove') tasks.delete(idKey(spec.id));
    if (action === 'keep' || action === 'skip' || action === 'remove') continue;
    const pathSet = placed(where, () => pathSetOf({ spec, claimed: existing?.claimed ?? [] }, tree));
    tasks.set(
      idKey(spec.id),
      action === 'add' ? { key: 0, ...newTask(spec, pathSet) } : { ...existing, spec, pathSet },
    );
  }
  return [...tasks.values()];
}

export function pathWarningsOf(tasks: readonly Task[], tree: TargetTree): string[] {
  return tasks.flatMap(({ id, spec }) => pathWarnings(spec.paths, tree).map((warning) => `${id}: ${warning}`));
}
