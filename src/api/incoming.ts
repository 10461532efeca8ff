// Turns tasks as they were written into the tasks that go on the board. This depends on the board and on the target.
import { resolve } from 'node:path';
import { itemsOf, memberOf } from '../config/each.ts';
import { createIdSource, idKey } from '../config/ids.ts';
import { checkTaskCount, MAX_LIST_LENGTH } from '../config/limits.ts';
import { membersOf } from '../domain/groups.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import type { TaskSpec, WrittenTask } from '../domain/settings.ts';
import { isFinished, isIn } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import type { Project } from '../engine/project.ts';
import { inputError, withLocation } from '../support/errors.ts';
import { oneLine, shellQuote } from '../support/text.ts';

/** Tasks to be added, from a file or from the command line. */
export interface Incoming {
  tasks: { spec: WrittenTask; where?: string }[];
  /** The file's full path, or `-` for stdin. */
  file?: string;
  /** The ids that the file marks as done. */
  finished?: readonly string[];
  /** The name of a plan whose ids other plans use too. */
  plan?: string;
}

/** Reads a task file in any supported format. `skipped` has a message for each item that was left out. */
export async function readIncoming(
  { board, repo }: Project,
  source: string,
  cwd: string,
): Promise<Incoming & { skipped: string[] }> {
  const { readTasks } = await import('../config/read-tasks.ts');
  const file = source === '-' ? source : resolve(cwd, source);
  const list = await readTasks(source, { cwd, root: repo.checkout });
  const earlier = board.tasks().filter((task) => task.origin.file === file && !isIn(task, 'dropped'));
  if (source === '-' || !list.plan || earlier.length === 0 || earlier.some(({ origin }) => origin.plan))
    return { ...list, file };

  // The first release read these plans as checklists. With other ids, work that has landed would be done again.
  const checklist = await readTasks(source, { cwd, root: repo.checkout, asChecklist: true });
  if (checklist.plan) return { ...list, file };
  const note = `Read ${source} as plain Markdown, as it was when its tasks were added. To read it as a plan from ${list.format}, tick what has landed, and add a copy of it.`;
  return { ...checklist, file, skipped: [note, ...checklist.skipped] };
}

/** Returns the tasks with their final ids, and with each group replaced by its members, in `after` too. */
export function resolveIncoming({ board, repo }: Project, written: Incoming, tree: TargetTree): Incoming {
  const onBoard = board.tasks();
  const incoming = withPlanIds(onBoard, written);
  const taken = new Set([...onBoard, ...incoming.tasks.map(({ spec }) => spec)].map(({ id }) => idKey(id)));
  const groups = new Map<string, string[]>();
  const unfinished = new Map(
    onBoard.flatMap((task) => (isFinished(task) ? [] : [[task.spec.member?.group ?? task.id, task]])),
  );
  let count = 0;

  const tasks = incoming.tasks.flatMap(({ spec, where }) => {
    requireOneMeaning(unfinished, spec, where);
    if (spec.each === undefined) return { spec, where };
    const known = onBoard.filter((task) => task.spec.member?.group === spec.id);
    const items = itemsOf(spec.each, tree);
    // Work such as a rename leaves nothing to match, and its file must still be readable afterwards.
    const wasRead = incoming.file !== undefined && known.some(({ origin }) => origin.file === incoming.file);
    if (items.length === 0 && !wasRead) throw matchesNothing(spec, where);
    count += items.length;
    checkTaskCount(count, where);
    const idFor = memberIds(spec.id, known, taken);
    const members = items.map((item) =>
      withLocation(where, () => memberOf(spec, { id: idFor(item), item }, { tree, root: repo.checkout })),
    );
    // A file does not bring back a task that was dropped, so nothing may wait for it.
    const ids = new Set([...known, ...members].map(({ id }) => id));
    for (const task of known)
      if (isIn(task, 'dropped') && (incoming.file || !items.includes(task.spec.member?.item ?? '')))
        ids.delete(task.id);
    groups.set(spec.id, [...ids]);
    return members.map((member) => ({ spec: member, where }));
  });
  const afterMembers = groupsInAfter(onBoard, groups);
  return {
    ...incoming,
    tasks: tasks.map(({ spec, where }) => ({ spec: withLocation(where, () => afterMembers(spec)), where })),
  };
}

/** Commands take the name of a group as they take an id, so it cannot be both while either is unfinished. */
function requireOneMeaning(
  unfinished: ReadonlyMap<string, Task>,
  { id, each }: WrittenTask,
  where: string | undefined,
): void {
  const other = unfinished.get(id);
  if (!other || Boolean(other.spec.member) === (each !== undefined)) return;
  throw inputError(`${id} is already the name of an unfinished ${other.spec.member ? 'group' : 'task'}.`, {
    where,
    fix: `Choose another id, or first run \`lanes drop ${shellQuote(id)}\`.`,
  });
}

function matchesNothing({ id, each }: WrittenTask, where: string | undefined): Error {
  return typeof each === 'string'
    ? inputError(`The "each" of ${id}, "${oneLine(each, 80)}", matches nothing on the target.`, {
        where,
        fix: "Write one glob from the repository's root, such as packages/*/. Only committed files count.",
      })
    : inputError(`The "each" of ${id} is an empty list.`, { where, fix: 'List at least one item.' });
}

/** Returns the function that names a group's members. An item keeps its id, whichever other items come and go. */
function memberIds(group: string, known: readonly Task[], taken: Set<string>): (item: string) => string {
  const byItem = new Map(known.map(({ id, spec }) => [spec.member?.item, id]));
  const nextSlug = createIdSource();
  const freeId = (item: string): string => {
    const id = `${group}-${nextSlug(item, '')}`;
    if (taken.has(idKey(id))) return freeId(item);
    taken.add(idKey(id));
    return id;
  };
  return (item) => byItem.get(item) ?? freeId(item);
}

/** Returns the function that replaces each group in a task's `after` by its members. `added` has the new groups. */
export function groupsInAfter(
  onBoard: readonly Task[],
  added: ReadonlyMap<string, readonly string[]> = new Map(),
): (spec: TaskSpec) => TaskSpec {
  const groups = membersOf(onBoard);
  const idsFor = (name: string): readonly string[] =>
    added.get(name) ?? groups.get(name)?.flatMap((task) => (isIn(task, 'dropped') ? [] : task.id)) ?? [name];
  return (spec) => {
    const after = [...new Set(spec.after.flatMap(idsFor))];
    if (after.length <= MAX_LIST_LENGTH) return { ...spec, after };
    throw inputError(
      `Task ${spec.id} is after more than ${MAX_LIST_LENGTH.toLocaleString('en')} tasks, which is the limit.`,
      {
        fix: 'Split the group, or add this task without "after" once the group has landed.',
      },
    );
  };
}

/**
 * Every spec-kit plan has a `T001`. The first plan on a board keeps its ids, and one that would share any with another
 * gets its name in front of them. An item that is on the board keeps the id that it has there.
 */
export function withPlanIds(onBoard: readonly Task[], incoming: Incoming): Incoming {
  const { plan, file, tasks, finished = [] } = incoming;
  if (plan === undefined) return incoming;
  // A task has no plan if the first release added it, or if it came through a file that `split` wrote.
  const titles = new Set(tasks.map(({ spec }) => spec.title));
  const isOwn = ({ origin, spec }: Task): boolean =>
    origin.plan ? origin.plan === plan : origin.file === file || titles.has(spec.title);
  const own = new Set(onBoard.filter(isOwn).map(({ id }) => id));
  const others = new Set(onBoard.filter(({ id }) => !own.has(id)).map(({ id }) => idKey(id)));
  const isTaken = (id: string): boolean => others.has(idKey(id));
  const ids = [...tasks.map(({ spec }) => spec.id), ...finished];
  const prefixesAll = own.size > 0 ? [...own].some((id) => id.startsWith(`${plan}-`)) : ids.some(isTaken);
  const inPlan = new Set(ids);
  const idFor = (id: string): string =>
    inPlan.has(id) && !own.has(id) && (prefixesAll || isTaken(id)) ? `${plan}-${id}` : id;
  return {
    ...incoming,
    tasks: tasks.map(({ spec, where }) => ({
      spec: { ...spec, id: idFor(spec.id), after: spec.after.map(idFor) },
      where,
    })),
    finished: finished.map(idFor),
  };
}
