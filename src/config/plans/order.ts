// Turns the ways in which plans state their order into `after`.
import { groupedBy } from '../../support/collections.ts';
import type { ImportedItem } from '../formats/importer.ts';

/** Each item waits for the whole step before it, so a larger step is cut up to keep the lists short. */
export const MAX_STEP_SIZE = 100;
const MAX_NESTING = 10;

type Ordered = Pick<ImportedItem, 'id' | 'isFinished' | 'after'> & { isWaived?: boolean };

/** Makes each unfinished item wait for the nearest lower step that has work left. Items of one step may run together. */
export function inSteps<Item extends Ordered & { step: number }>(items: readonly Item[]): Item[] {
  const waits = new Map<Item, string[]>();
  let previous: string[] = [];
  let current: Item[] = [];
  for (const item of items
    .filter(({ isFinished, isWaived }) => !isFinished && !isWaived)
    .sort((a, b) => a.step - b.step)) {
    if (current[0]?.step !== item.step || current.length === MAX_STEP_SIZE) {
      previous = current.map(({ id }) => id);
      current = [];
    }
    current.push(item);
    waits.set(item, previous);
  }
  return items.map((item) => ({ ...item, after: [...(waits.get(item) ?? []), ...(item.after ?? [])] }));
}

/** Returns a function that lists an item's parent, that one's parent, and so on. */
export function createAncestry<Item extends { id: string; parent?: string }>(items: readonly Item[]) {
  const byId = new Map(items.map((item) => [item.id, item]));
  return (item: Item): Item[] => {
    const ancestors: Item[] = [];
    let parent = byId.get(item.parent ?? '');
    for (; parent && ancestors.length < MAX_NESTING; parent = byId.get(parent.parent ?? '')) ancestors.push(parent);
    return ancestors;
  };
}

/** Makes a child wait for whatever its parents wait for, and a parent for its children, unless they depend on it. */
export function withParents<Item extends Ordered & { parent?: string }>(items: readonly Item[]): Item[] {
  const ancestorsOf = createAncestry(items);
  const children = groupedBy(items, ({ parent }) => parent);
  const parents = new Map(items.map(({ id, parent }) => [id, parent]));
  return items.map((item) => {
    const inherited = ancestorsOf(item)
      .filter(({ isFinished }) => !isFinished)
      .flatMap(({ id, after = [] }) => after.filter((other) => other !== item.id && parents.get(other) !== id));
    const own = children.get(item.id) ?? [];
    const below = own.some(({ after }) => after?.includes(item.id)) ? [] : own.map(({ id }) => id);
    return { ...item, after: [...(item.after ?? []), ...inherited, ...below] };
  });
}
