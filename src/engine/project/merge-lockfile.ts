// Merges of a lockfile that go by its entries. By lines, two entries conflict just for being neighbours.
import { isDeepStrictEqual } from 'node:util';
import type { Texts } from './locked-versions.ts';

const CONFLICT = Symbol('conflict');

const entriesOf = (value: unknown): Map<string, unknown> | undefined =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? new Map(Object.entries(value)) : undefined;

/** A three-way merge by key. Undefined when both sides changed one value, or when it is not plain JSON. */
export function mergeJson({ base, ours, theirs }: Texts): string | undefined {
  const write = (value: unknown): string =>
    JSON.stringify(value, null, /^[ \t]+/m.exec(ours)?.[0]).replaceAll('\n', ours.includes('\r\n') ? '\r\n' : '\n') +
    ours.slice(ours.trimEnd().length);
  let values: unknown[];
  try {
    values = [base || '{}', ours, theirs].map((text): unknown => JSON.parse(text));
  } catch {
    return undefined;
  }
  // Writing it anew must change nothing else, such as a long number or the order of keys.
  if (write(values[1]) !== ours || write(values[2]) !== theirs) return undefined;
  const merged = mergeValues(values[0], values[1], values[2]);
  return merged === CONFLICT ? undefined : write(merged);
}

function mergeValues(base: unknown, ours: unknown, theirs: unknown): unknown {
  if (isDeepStrictEqual(base, theirs) || isDeepStrictEqual(ours, theirs)) return ours;
  if (isDeepStrictEqual(base, ours)) return theirs;
  const [before, our, their] = [base, ours, theirs].map(entriesOf);
  if (!our || !their) return CONFLICT;
  const keys = [...our.keys()];
  const theirKeys = [...their.keys()];
  for (const [index, key] of theirKeys.entries()) {
    if (!our.has(key)) keys.splice(index === 0 ? 0 : keys.indexOf(theirKeys[index - 1] ?? '') + 1, 0, key);
  }
  const merged = keys.map((key) => [key, mergeValues(before?.get(key), our.get(key), their.get(key))]);
  return merged.some(([, value]) => value === CONFLICT) ? CONFLICT : Object.fromEntries(merged);
}

/**
 * For lockfiles with a paragraph or an indented block for each package: ours, with what they added, changed or removed.
 * A line that both sides changed stays ours, so the result is only a start for the tool that makes the file.
 */
export function mergeParagraphs(texts: Texts): string {
  return `${mergeParts(texts, paragraphsOf, mergeBlocks).join('\n\n')}\n`;
}

/** `mergeBoth` is for a part that both sides changed. */
function mergeParts(
  { base, ours, theirs }: Texts,
  split: (text: string) => Map<string, string>,
  mergeBoth: (part: Texts) => string,
): string[] {
  const [before, our, their] = [split(base), split(ours), split(theirs)];
  const added = new Map<string | undefined, string[]>();
  let anchor: string | undefined;
  for (const [key, text] of their) {
    if (our.has(key)) anchor = key;
    else if (!before.has(key)) added.set(anchor, [...(added.get(anchor) ?? []), text]);
  }
  const merged = [...our].flatMap(([key, text]) => {
    const [old, other] = [before.get(key), their.get(key)];
    const isOursAlone = other === undefined || other === old || other === text;
    const part = text === old ? other : isOursAlone ? text : mergeBoth({ base: old ?? '', ours: text, theirs: other });
    return [part ?? [], added.get(key) ?? []];
  });
  return [added.get(undefined) ?? [], ...merged].flat();
}

function mergeBlocks(texts: Texts): string {
  // With two blocks of one name, there is no telling which is which.
  if (Object.values(texts).some((text) => [...blocksOf(text).values()].join('\n') !== text)) return texts.ours;
  const body = (block: string): string => block.replace(/.*\n?/, '');
  return mergeParts(texts, blocksOf, ({ base, ours, theirs }) => {
    const inner = mergeBlocks({ base: body(base), ours: body(ours), theirs: body(theirs) });
    return [ours.split('\n', 1)[0], inner].filter(Boolean).join('\n');
  }).join('\n');
}

/** Each of the outermost lines with those indented below it, by the key that it starts with. */
function blocksOf(text: string): Map<string, string> {
  const blocks = text ? text.split(new RegExp(`\\n(?=${/^ */.exec(text)?.[0]}\\S)`)) : [];
  return new Map(blocks.map((block) => [block.split(/: | = |\n/, 1)[0] ?? '', block]));
}

/** By what names each: its lines down to its version, or else its first, under the heading that it stands below. */
function paragraphsOf(text: string): Map<string, string> {
  const paragraphs = new Map<string, string>();
  let section = '';
  for (const paragraph of text.trimEnd().split('\n\n')) {
    const name = /^(?:\[\[.*\n)?.*\n *version\b.*|^.*/.exec(paragraph)?.[0] ?? '';
    const belongsToLast = /^(\s|\[[^[])/.test(paragraph);
    if (!belongsToLast) section = name;
    paragraphs.set(belongsToLast ? `${section}\n${name}` : name, paragraph);
  }
  return paragraphs;
}
