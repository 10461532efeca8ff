// A plan's ids are not those of the board: every spec-kit plan has a `T001`, and an inserted item renumbers the rest.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { digest, idKey } from '../config/ids.ts';
import type { Task } from '../domain/task.ts';
import { groupedBy } from '../support/collections.ts';
import { isWithin } from '../support/files.ts';
import type { Incoming } from './incoming.ts';

/** Gives each item the id that it has on the board, or else a free one. An item that was deleted counts as left out. */
export function withPlanIds(onBoard: readonly Task[], incoming: Incoming): Incoming {
  const { plan, tasks, finished = [], leftOut = [] } = incoming;
  if (plan === undefined) return incoming;
  const titles =
    incoming.titles ??
    new Map([...finished.map((id) => [id, ''] as const), ...tasks.map(({ spec }) => [spec.id, spec.title] as const)]);
  const own = tasksOfPlan(onBoard, incoming);
  const byId = new Map(onBoard.map((task) => [idKey(task.id), task]));
  const holderOf = (id: string): Task | undefined => byId.get(idKey(id));

  // The first plan keeps its ids. Plans in different folders may have one name, so there is a prefix for each file.
  const files = new Set(onBoard.map(({ origin }) => origin.file));
  const prefixes = ['', `${plan}-`, ...Array.from(files, (_, index) => `${plan}-${index + 2}-`)];
  const holdersWith = (prefix: string): Task[] => [...titles.keys()].flatMap((id) => holderOf(prefix + id) ?? []);
  const prefix =
    prefixes.find((each) => holdersWith(each).some((task) => own.has(task))) ??
    prefixes.find((each) => holdersWith(each).length === 0) ??
    '';

  const matched = matchItems(titles, own, (id) => holderOf(prefix + id));
  const idFor = (id: string): string => {
    const title = titles.get(id);
    if (title === undefined) return id;
    return (
      matched.get(id)?.id ?? (holderOf(prefix + id) ? `${prefix}${id}-${digest(`${plan} ${title}`)}` : prefix + id)
    );
  };
  const present = new Set(matched.values());
  const deleted = incoming.titles ? [...own].filter((task) => !present.has(task)) : [];
  return {
    ...incoming,
    tasks: tasks.map(({ spec, where }) => ({
      spec: { ...spec, id: idFor(spec.id), after: spec.after.map(idFor) },
      where,
    })),
    finished: finished.map(idFor),
    leftOut: [...leftOut.map(idFor), ...deleted.map(({ id }) => id)],
  };
}

/** A title may cite other items, whose numbers change too. */
const wordsOf = (title: string): string => title.replace(/\bT\d+\b/g, '');

/** Finds each item's task: by its id and title, then by its title if it was renumbered, then by its id if reworded. */
function matchItems(
  titles: ReadonlyMap<string, string>,
  own: ReadonlySet<Task>,
  holderOf: (id: string) => Task | undefined,
): Map<string, Task> {
  const titleOf = ({ origin, spec }: Task): string => wordsOf((origin.unedited ?? spec).title);
  const byTitle = groupedBy(own, titleOf);
  const free = new Set(own);
  const matched = new Map<string, Task>();
  const matchWith = (find: (id: string, title: string) => Task | undefined): void => {
    for (const [id, title] of titles) {
      const task = matched.has(id) ? undefined : find(id, wordsOf(title));
      if (task && free.delete(task)) matched.set(id, task);
    }
  };
  matchWith((id, title) => [holderOf(id)].find((task) => task && titleOf(task) === title));
  matchWith((_, title) => byTitle.get(title)?.find((task) => free.has(task)));
  matchWith(holderOf);
  return matched;
}

function tasksOfPlan(onBoard: readonly Task[], { plan, file = '-', tasks }: Incoming): Set<Task> {
  // A task has no plan if the first release added it, or if it came through a copy that `split` wrote.
  const prompts = new Set(tasks.map(({ spec }) => spec.prompt));
  const copies = new Set([
    file,
    ...onBoard.filter(({ spec }) => prompts.has(spec.prompt)).map(({ origin }) => origin.file),
  ]);
  // A plan may be named by its folder or by one of its files, and it may have been moved.
  const isSamePlace = (other = file): boolean =>
    isWithin(dirname(other), file) || isWithin(dirname(file), other) || !existsSync(other);
  return new Set(
    onBoard.filter(({ origin }) =>
      origin.plan ? origin.plan === plan && isSamePlace(origin.file) : copies.has(origin.file),
    ),
  );
}
