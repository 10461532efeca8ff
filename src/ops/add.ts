import { createHash } from 'node:crypto';
import { newTask } from '../board/new-task.ts';
import { isFinished } from '../board/transitions.ts';
import type { Task } from '../board/types.ts';
import { pathWarnings } from '../paths/resolve.ts';
import type { TargetTree } from '../paths/types.ts';
import { pathSetOf } from '../project/planning.ts';
import { type Project, targetForNewTasks } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { LanesError } from '../support/errors.ts';
import { shellQuote } from '../support/text.ts';
import { checkAfter } from '../tasks/check-after.ts';
import { executorOf, reviewerOf } from '../tasks/choices.ts';
import { idKey } from '../tasks/ids.ts';
import { checkTaskCount } from '../tasks/limits.ts';
import type { TaskSpec } from '../tasks/types.ts';

/** Tasks on their way to the board: those of a file, or one that a command line describes. */
export interface Incoming {
  tasks: { spec: TaskSpec; where?: string }[];
  fromFile: boolean;
}

export interface Added {
  added: string[];
  replaced: string[];
  unchanged: string[];
  skipped: { id: string; why: string }[];
  warnings: string[];
}

interface Step {
  action: 'add' | 'replace' | 'keep' | 'skip';
  spec: TaskSpec;
  where?: string;
  existing: Task | undefined;
}

const digestOf = (spec: TaskSpec): string =>
  createHash('sha256').update(JSON.stringify(spec)).digest('hex').slice(0, 24);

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
    for (const { action, spec, existing } of steps) {
      const source = incoming.fromFile ? digestOf(spec) : null;
      if (action === 'replace' && existing) {
        board.update(existing.key, { spec, source, pathSet: pathSetOf({ ...existing, spec }, tree) });
      } else if (action === 'add') {
        if (existing) board.archive(existing.key);
        board.insert(newTask(spec, pathSetOf({ spec, claimed: [] }, tree), source));
      }
    }
    const idsOf = (action: Step['action']): string[] =>
      steps.filter((step) => step.action === action).map(({ spec }) => spec.id);
    const skipped = steps.flatMap(({ action, spec, existing }) =>
      action === 'skip'
        ? [{ id: spec.id, why: `it has changed in the file, but is ${existing?.state} on the board` }]
        : [],
    );
    return { added: idsOf('add'), replaced: idsOf('replace'), unchanged: idsOf('keep'), skipped, warnings };
  };
}

export async function addTasks(ws: Workspace, incoming: Incoming): Promise<Added> {
  return ws.board.transact(await prepareToAdd(ws, incoming));
}

/** The board's tasks as they would be after adding. Changes nothing. */
export function previewAdding(project: Project, incoming: Incoming, tree: TargetTree): Task[] {
  const tasks = new Map(project.board.tasks().map((task) => [idKey(task.id), task]));
  for (const { action, spec, where, existing } of stepsFor(project, incoming)) {
    if (action === 'keep' || action === 'skip') continue;
    const pathSet = placed(where, () => pathSetOf({ spec, claimed: existing?.claimed ?? [] }, tree));
    tasks.set(
      idKey(spec.id),
      action === 'replace' && existing ? { ...existing, spec, pathSet } : { key: 0, ...newTask(spec, pathSet, null) },
    );
  }
  return [...tasks.values()];
}

export function pathWarningsOf(tasks: readonly Task[], tree: TargetTree): string[] {
  return tasks.flatMap(({ id, spec }) => pathWarnings(spec.paths, tree).map((warning) => `${id}: ${warning}`));
}

/** Checks what a task's own file cannot tell: that its agents and the tasks that it comes after exist. */
export function checkAgainstBoard({ board, settings }: Project, changed: Incoming['tasks']): void {
  for (const { spec, where } of changed) placed(where, () => [executorOf(spec, settings), reviewerOf(spec, settings)]);
  const ids = new Set(changed.map(({ spec }) => idKey(spec.id)));
  const others = board.tasks().filter(({ id }) => !ids.has(idKey(id)));
  checkTaskCount(others.filter((task) => !isFinished(task)).length + changed.length, changed.at(-1)?.where);
  // What a finished task came after no longer matters, and must not close a cycle with a new namesake.
  const specs = others.map((task) => (isFinished(task) ? { ...task.spec, after: [] } : task.spec));
  checkAfter(changed, specs, (id) => board.archived().some((task) => task.id === id && task.state === 'merged'));
}

function stepsFor(project: Project, { tasks, fromFile }: Incoming): Step[] {
  const onBoard = new Map(project.board.tasks().map((task) => [idKey(task.id), task]));
  const steps = tasks.map(({ spec, where }): Step => {
    const existing = onBoard.get(idKey(spec.id));
    if (!existing || (!fromFile && isFinished(existing) && !existing.owner))
      return { action: 'add', spec, where, existing };
    if (!fromFile || existing.id !== spec.id) {
      throw new LanesError(`The task ${existing.id} is already on the board, and is ${existing.state}.`, {
        where,
        fix: `Choose another id, or change it with \`lanes edit ${shellQuote(existing.id)}\`.`,
      });
    }
    const isSame = (existing.source ?? digestOf(existing.spec)) === digestOf(spec);
    return { action: isSame ? 'keep' : existing.state === 'todo' ? 'replace' : 'skip', spec, where, existing };
  });
  checkAgainstBoard(
    project,
    steps.filter(({ action }) => action === 'add' || action === 'replace'),
  );
  return steps;
}

function placed<T>(where: string | undefined, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof LanesError) || error.where) throw error;
    throw new LanesError(error.message, { fix: error.fix, where, cause: error });
  }
}
