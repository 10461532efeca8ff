// Puts the members of a group in place of the task that was written with `each`, and of its name in `after`.
import { itemsOf, memberOf } from '../config/each.ts';
import { createIdSource, idKey } from '../config/ids.ts';
import { checkTaskCount, MAX_LIST_LENGTH } from '../config/limits.ts';
import { ITEM } from '../config/task-spec.ts';
import { membersOf } from '../domain/groups.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import type { TaskSpec, WrittenTask } from '../domain/settings.ts';
import { isFinished, isIn } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { inputError, withLocation } from '../support/errors.ts';
import { oneLine, shellQuote } from '../support/text.ts';
import type { Incoming } from './incoming.ts';

/** The ids of a group's members, by item. */
type MemberIds = Map<string, string>;

export function withMembers(
  onBoard: readonly Task[],
  incoming: Incoming,
  place: { tree: TargetTree; root: string },
): Incoming {
  const { file } = incoming;
  const known = membersOf(onBoard);
  const unfinished = new Map(
    onBoard.flatMap((task) => (isFinished(task) ? [] : [[task.spec.member?.group ?? task.id, task]])),
  );
  const taken = new Set([...onBoard, ...incoming.tasks.map(({ spec }) => spec)].map(({ id }) => idKey(id)));
  const groups = new Map([...known].map(([name, members]) => [name, idsByItem(members)]));
  /** What each name in this file stands for in `after`. */
  const meanings = new Map<string, string[]>();
  let count = 0;

  // Every id is settled first, because `after` may name a group that comes later in the file.
  const entries = incoming.tasks.map(({ spec, where }) => {
    requireOneMeaning(unfinished, spec, where);
    meanings.set(spec.id, [spec.id]);
    if (spec.each === undefined) return { spec, where };
    const members = known.get(spec.id) ?? [];
    const items = itemsOf(spec.each, place.tree);
    // Work such as a rename leaves nothing to match, and its file must still be readable afterwards.
    if (items.length === 0 && !(file && members.some(({ origin }) => origin.file === file)))
      throw matchesNothing(spec, where);
    count += items.length;
    checkTaskCount(count, where);
    const ids = withNewIds(groups.get(spec.id) ?? new Map(), spec.id, items, taken);
    groups.set(spec.id, ids);
    // A file does not bring back a task that was dropped, so nothing may wait for it.
    const dropped = new Set(members.filter((task) => isIn(task, 'dropped')).map(({ id }) => id));
    const comesBack = new Set(file ? [] : items);
    meanings.set(
      spec.id,
      [...ids].flatMap(([item, id]) => (dropped.has(id) && !comesBack.has(item) ? [] : id)),
    );
    return { spec, where, items };
  });

  const afterMembers = groupsInAfter(known, meanings);
  const specsOf = (spec: WrittenTask, items: readonly string[] | undefined): TaskSpec[] =>
    items?.map((item) => {
      const idIn = (group: string): string | undefined => groups.get(group)?.get(item);
      const after = spec.after.map(
        (name) => (name.endsWith(`-${ITEM}`) && idIn(name.slice(0, -ITEM.length - 1))) || name,
      );
      return memberOf({ ...spec, after }, { id: idIn(spec.id) ?? spec.id, item }, place);
    }) ?? [spec];
  const tasks = entries.flatMap(({ spec, where, items }) =>
    withLocation(where, () => specsOf(spec, items).map((each) => ({ spec: afterMembers(each), where }))),
  );
  return { ...incoming, tasks };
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

const idsByItem = (members: readonly Task[]): MemberIds =>
  new Map(members.map(({ id, spec }) => [spec.member?.item ?? '', id]));

/** Names the items that are new. The others keep their ids, whichever items come and go. */
function withNewIds(known: MemberIds, group: string, items: readonly string[], taken: Set<string>): MemberIds {
  const nextSlug = createIdSource();
  const freeId = (item: string): string => {
    const id = `${group}-${nextSlug(item, '')}`;
    if (taken.has(idKey(id))) return freeId(item);
    taken.add(idKey(id));
    return id;
  };
  return new Map([...known, ...items.map((item) => [item, known.get(item) ?? freeId(item)] as const)]);
}

/** Returns the function that replaces each group in a task's `after` by its members. `added` has the new names. */
export function groupsInAfter(
  groups: ReadonlyMap<string, readonly Task[]>,
  added: ReadonlyMap<string, readonly string[]> = new Map(),
): (spec: TaskSpec) => TaskSpec {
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
