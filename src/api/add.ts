import { isDeepStrictEqual } from 'node:util';
import { idKey } from '../config/ids.ts';
import { checkTaskCount } from '../config/limits.ts';
import { checkAfter } from '../config/task-list.ts';
import { executorOf, reviewerOf } from '../domain/choices.ts';
import { pathWarnings } from '../domain/paths/resolve.ts';
import { BraceLimit, literalPattern } from '../domain/paths/syntax.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import { planOrder } from '../domain/plan/queue.ts';
import { lacksPaths, pathSetOf } from '../domain/scope.ts';
import type { TaskSpec } from '../domain/settings.ts';
import { hasDelivered, isFinished, isIn, lostOf, stateOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { newTask } from '../domain/task.ts';
import { type Project, targetForNewTasks } from '../engine/project.ts';
import type { Workspace } from '../engine/workspace.ts';
import type { Board } from '../store/board.ts';
import { LanesError, withLocation } from '../support/errors.ts';
import { shellQuote } from '../support/text.ts';
import { type Incoming, resolveIncoming } from './incoming.ts';

export interface Added {
  added: string[];
  replaced: string[];
  unchanged: string[];
  /** The tasks that had not started on the board, and that the file now marks as done or leaves out. */
  removed: string[];
  skipped: { id: string; why: string }[];
  warnings: string[];
}

/** Reads what is needed from git, and returns a function that adds all tasks or none. Call that in a transaction. */
export async function prepareToAdd(
  ws: Pick<Workspace, 'repo' | 'board' | 'settings' | 'branches'>,
  written: Incoming,
): Promise<() => Added> {
  const { board } = ws;
  const target = targetForNewTasks(ws);
  const tree = await ws.branches.files(target);
  const incoming = resolveIncoming(ws, written, tree);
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
    for (const step of steps) applyStep(ws.board, step, tree, incoming);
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
        ...steps.flatMap((step) => duplicateIdWarning(step, incoming.file) ?? doneAgainWarning(step) ?? []),
      ],
    };
  };
}

function applyStep(board: Board, step: Step, tree: TargetTree, { file, plan }: Incoming): void {
  const { action, spec, existing } = step;
  if (action === 'replace' || action === 'unblock') {
    board.dispatch(existing.key, {
      type: 'edit',
      spec,
      // A task stays with its plan when it gets its paths from the copy that `split` wrote.
      origin: { ...existing.origin, ...((plan || !existing.origin.plan) && { file, plan }), unedited: step.unedited },
      dropsClaims: false,
      pathSet: pathSetOf({ ...existing, spec }, tree),
    });
  } else if (action === 'remove') {
    board.dispatch(existing.key, { type: 'done-in-file' });
    // Once archived, the task no longer blocks its dependants. It is added again if it is reopened in the file.
    board.setArchived(existing.key, true);
  } else if (action === 'add') {
    if (existing) board.setArchived(existing.key, true);
    board.add({ spec, pathSet: pathSetOf({ spec, claimed: [] }, tree), origin: { file, plan } });
  }
}

export async function addTasks(
  ws: Pick<Workspace, 'repo' | 'board' | 'settings' | 'branches'>,
  incoming: Incoming,
): Promise<Added> {
  return ws.board.transact(await prepareToAdd(ws, incoming));
}

/** Returns the board's tasks as they would be after adding resolved tasks. It changes nothing. */
export function previewAdding(project: Project, incoming: Incoming, tree: TargetTree): Task[] {
  const tasks = new Map(project.board.tasks().map((task) => [idKey(task.id), task]));
  for (const { action, spec, where, existing } of stepsFor(project, incoming)) {
    if (action === 'remove') tasks.delete(idKey(spec.id));
    if (action === 'keep' || action === 'skip' || action === 'remove') continue;
    const pathSet = withLocation(where, () => pathSetOf({ spec, claimed: existing?.claimed ?? [] }, tree));
    tasks.set(
      idKey(spec.id),
      action === 'add'
        ? newTask({ key: 0, record: '', spec, pathSet, origin: { file: incoming.file } })
        : { ...existing, spec, pathSet },
    );
  }
  return [...tasks.values()];
}

export function pathWarningsOf(tasks: readonly Task[], tree: TargetTree): string[] {
  const globInList = ({ member, paths }: TaskSpec): string[] =>
    member?.item.includes('*') && paths.includes(literalPattern(member.item)) && !tree.kind(member.item)
      ? ['An item of a list is taken as it stands. For a glob, write "each" without a list.']
      : [];
  return tasks.flatMap(({ id, spec }) =>
    [...pathWarnings(spec.paths, tree), ...globInList(spec)].map((warning) => `${id}: ${warning}`),
  );
}

// The functions below decide what adding does to each task. None of them writes.

type Step = { spec: TaskSpec; where?: string } & (
  | { action: 'add'; existing: Task | undefined }
  /** `unblock` only removes finished items from `after`. */
  | { action: 'replace' | 'unblock'; existing: Task; unedited: TaskSpec | undefined }
  | { action: 'keep' | 'remove'; existing: Task }
  | { action: 'skip'; existing: Task; why: string }
);

function stepsFor(project: Project, incoming: Incoming): Step[] {
  const { tasks, file, plan, finished = [] } = incoming;
  const onBoard = new Map(project.board.tasks().map((task) => [idKey(task.id), task]));
  const done = new Set(finished);
  const steps = tasks.map(({ spec, where }): Step => {
    const existing = onBoard.get(idKey(spec.id));
    if (!existing || ((!file || lostOf(existing)) && isFinished(existing) && !existing.status.lease))
      return { action: 'add', spec, where, existing };
    // A plan that names no file does not take away the paths that were found for its item.
    const paths = lacksPaths(spec) ? existing.spec.paths : spec.paths;
    // An inserted item changes what the next one is after, which no longer matters once that has landed.
    const after = hasDelivered(existing) ? existing.spec.after : spec.after;
    const inFile = plan ? { ...spec, paths, after } : spec;
    if (file && existing.id === spec.id) return { ...readAgain(existing, inFile, done), where };
    throw new LanesError('task-exists', { id: existing.id, state: stateOf(existing) }, { where });
  });
  checkAgainstBoard(
    project,
    steps.filter(({ action }) => action === 'add' || action === 'replace'),
  );
  // An item such as "Add tests" in another file is a different task, even if it has the same id.
  const isFromHere = ({ origin }: Task): boolean =>
    origin.file === file || (plan !== undefined && origin.plan === plan);
  const doneInFile = [...onBoard.values()].filter((task) => done.has(task.id) && isFromHere(task) && !isFinished(task));
  return [
    ...steps,
    ...doneInFile.map((task) => stepToRemove(task, 'finished')),
    ...stepsForLeftOut([...onBoard.values()], incoming),
  ];
}

/** What waits for a removed task goes with it, unless the file still has it, because nothing would hold it back. */
function stepsForLeftOut(onBoard: readonly Task[], { tasks, file, finished = [], leftOut = [] }: Incoming): Step[] {
  const listed = new Set([...tasks.map(({ spec }) => spec.id), ...finished]);
  const absent = onBoard.filter((task) => task.origin.file === file && !isFinished(task) && !listed.has(task.id));
  const [marked, removed] = [new Set(leftOut), new Set<string>()];
  return planOrder(absent).flatMap((task) => {
    if (!marked.has(task.id) && !task.spec.after.some((id) => removed.has(id))) return [];
    const step = stepToRemove(task, 'left out');
    if (step.action === 'remove') removed.add(task.id);
    return step;
  });
}

function readAgain(existing: Task, inFile: TaskSpec, done: ReadonlySet<string>): Step {
  const unblocked = (spec: TaskSpec): TaskSpec => ({ ...spec, after: spec.after.filter((id) => !done.has(id)) });
  const before = unblocked(existing.origin.unedited ?? existing.spec);
  const spec = withEdits(inFile, before, unblocked(existing.spec));
  const isSame = isDeepStrictEqual(spec, unblocked(existing.spec));
  if (isIn(existing, 'todo') && !isDeepStrictEqual(spec, existing.spec)) {
    const unedited = isDeepStrictEqual(spec, inFile) ? undefined : inFile;
    return { action: isSame ? 'unblock' : 'replace', spec, existing, unedited };
  }
  if (isSame) return { action: 'keep', spec, existing };
  return {
    action: 'skip',
    spec,
    existing,
    why: `it has changed in the file, but is ${stateOf(existing)} on the board`,
  };
}

/** Takes the keys that changed in the file from the file, and keeps the values from `lanes edit` for the others. */
function withEdits(inFile: TaskSpec, before: TaskSpec, edited: TaskSpec): TaskSpec {
  const keys = Object.keys({ ...inFile, ...edited }) as (keyof TaskSpec)[];
  const values = keys.map((key) => [key, (isDeepStrictEqual(inFile[key], before[key]) ? edited : inFile)[key]]);
  const spec = Object.fromEntries(values.filter(([, value]) => value !== undefined)) as TaskSpec;
  // A task uses either an agent or a command. If the file and the edit disagree about which, the file wins.
  const { prompt, run, agent, model, args, ...rest } = spec;
  if (run === undefined || (prompt ?? agent ?? model ?? args) === undefined) return spec;
  return inFile.run === undefined ? { ...inFile, ...rest } : { ...rest, run };
}

/** A task that has started is not removed, because only a person may discard its work. */
function stepToRemove(existing: Task, mark: 'finished' | 'left out'): Step {
  const { id, spec, lane } = existing;
  const state = stateOf(existing);
  if (state === 'todo' && !lane) return { action: 'remove', spec, existing };
  const why = `it is ${mark} in the file, but is ${state} on the board. \`lanes drop ${shellQuote(id)}\` gives it up`;
  return { action: 'skip', spec, existing, why };
}

function doneAgainWarning({ action, spec, existing }: Step): string | undefined {
  if (action !== 'add' || !existing || !lostOf(existing)) return undefined;
  return `${spec.id} had landed, but is no longer on the target, so it is added to be done again.`;
}

/** Two files can use one id for different tasks, especially when ids are derived from titles. */
function duplicateIdWarning({ action, spec, existing }: Step, file: string | undefined): string | undefined {
  if (action !== 'replace' && action !== 'skip') return undefined;
  const isOtherWork = existing.spec.prompt !== spec.prompt || existing.spec.run !== spec.run;
  if (!isOtherWork || existing.origin.file === undefined || existing.origin.file === file) return undefined;
  return `${spec.id} came from another file, ${existing.origin.file}. If these are two tasks, give one of them another id.`;
}

/** Checks what a task file cannot check by itself: that the agents and dependencies of its tasks exist. */
export function checkAgainstBoard({ board, settings }: Project, changed: Incoming['tasks']): void {
  for (const { spec, where } of changed)
    withLocation(where, () => [executorOf(spec, settings), reviewerOf(spec, settings)]);
  const ids = new Set(changed.map(({ spec }) => idKey(spec.id)));
  const others = board.tasks().filter(({ id }) => !ids.has(idKey(id)));
  checkTaskCount(others.filter((task) => !isFinished(task)).length + changed.length, changed.at(-1)?.where);
  checkBraces(others, changed);
  // A finished task's dependencies are ignored, so that they cannot form a cycle with a new task that reuses an id.
  const specs = others.map((task) => (isFinished(task) ? { ...task.spec, after: [] } : task.spec));
  checkAfter(changed, specs, (id) => board.archived().some((task) => id === task.id || id === task.spec.member?.group));
}

function checkBraces(others: readonly Task[], changed: Incoming['tasks']): void {
  // A board that is already over the limit must still accept tasks without braces.
  if (!changed.some(({ spec }) => spec.paths.some((pattern) => pattern.includes('{')))) return;
  const braces = new BraceLimit('all tasks together');
  const unfinished: Incoming['tasks'] = others.filter((task) => !isFinished(task));
  for (const { spec, where } of [...unfinished, ...changed]) {
    for (const pattern of spec.paths) withLocation(where, () => braces.add(pattern));
  }
}
