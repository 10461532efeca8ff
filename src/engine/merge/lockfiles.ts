import { isDeepStrictEqual } from 'node:util';
import { sharedRuleFor } from '../../domain/scope.ts';
import type { Settings } from '../../domain/settings.ts';
import type { MergeInput } from '../../git/merge-trees.ts';

/**
 * Returns the conflict rules for shared files. A regenerated file is merged by key if it is JSON, and otherwise takes
 * the target's side. Unless the file is regenerated straight away, that must not drop a version that the lane set.
 */
export function sharedConflictRules(settings: Settings, { willRegenerate = false } = {}): MergeInput['settle'] {
  return (path) => {
    const rule = sharedRuleFor(settings, path);
    if (typeof rule !== 'object') return rule === 'union' ? rule : undefined;
    return (texts) =>
      mergeJson(texts) ??
      (willRegenerate || lostVersions(path, texts, texts.ours).length === 0 ? texts.ours : undefined);
  };
}

// Lockfiles are merged by entry, because a line-based merge reports a conflict between any two adjacent entries.

const CONFLICT = Symbol('conflict');

const entriesOf = (value: unknown): Map<string, unknown> | undefined =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? new Map(Object.entries(value)) : undefined;

/** Does a three-way merge by key. Returns undefined if both sides changed one value, or if it is not plain JSON. */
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
  // Serialising the file must not change anything else, such as a long number or the order of keys.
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
 * Applies their changes to our side of a lockfile that has a paragraph or an indented block for each package. Our side
 * wins where both changed a line, so the result is only a starting point for the tool that generates the file.
 */
export function mergeParagraphs(texts: Texts): string {
  return `${mergeParts(texts, paragraphsOf, mergeBlocks).join('\n\n')}\n`;
}

/** `mergeBoth` is called for each part that both sides changed. */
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
    const onlyOursChanged = other === undefined || other === old || other === text;
    const part =
      text === old ? other : onlyOursChanged ? text : mergeBoth({ base: old ?? '', ours: text, theirs: other });
    return [part ?? [], added.get(key) ?? []];
  });
  return [added.get(undefined) ?? [], ...merged].flat();
}

function mergeBlocks(texts: Texts): string {
  // Two blocks with the same name cannot be told apart.
  if (Object.values(texts).some((text) => [...blocksOf(text).values()].join('\n') !== text)) return texts.ours;
  const body = (block: string): string => block.replace(/.*\n?/, '');
  return mergeParts(texts, blocksOf, ({ base, ours, theirs }) => {
    const inner = mergeBlocks({ base: body(base), ours: body(ours), theirs: body(theirs) });
    return [ours.split('\n', 1)[0], inner].filter(Boolean).join('\n');
  }).join('\n');
}

/** Splits text into top-level lines with their indented children, keyed by the start of the line. */
function blocksOf(text: string): Map<string, string> {
  const blocks = text ? text.split(new RegExp(`\\n(?=${/^ */.exec(text)?.[0]}\\S)`)) : [];
  return new Map(blocks.map((block) => [block.split(/: | = |\n/, 1)[0] ?? '', block]));
}

/** Splits text into paragraphs. The key is the lines up to the version, or else the first line, plus any heading. */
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

// Finds the versions that a lockfile pins. One parser handles all formats, so it also covers unknown tools.

/** A file's text in the common base, on the target's side and on the lane's. */
export interface Texts {
  base: string;
  ours: string;
  theirs: string;
}

export interface LostVersion {
  name: string;
  version: string;
  side: 'ours' | 'theirs';
  /** The versions that the result has instead. Empty if the package was removed. */
  instead: string[];
  /** True if the other side upgraded the same package further, and that version was kept. */
  isSuperseded: boolean;
}

type Versions = Map<string, Set<string>>;

const LOCKFILE = /lock|shrinkwrap|requirements|\.(sum|resolved)$/i;
const MAX_LINE_LENGTH = 1000;
const NAME = /^\s*(?:"?name"?\s*[:=]\s*"?([^\s",]+)|["']?(@?[^\s"'@]+?)(?:["'@].*)?:(?:\s*\{)?\s*$)/;
const VERSION = /^\s*"?version"?\s*[:=]?\s*["']?v?(\d[\w.+!-]*)/;
const REVISION = /(?:\bgit[+:@]|\.git\b|"rev"|"reference").*\b([0-9a-f]{12})[0-9a-f]{28}\b/;
const NAME_AND_VERSION = /(?:^|[\s"'/])(@?[a-z][\w./-]*)["']?(?:@|\s*[:=]+\s*|\s+\(?)["']?v?(\d+\.\d[\w.+!-]*)/gi;

function versionsIn(path: string, text: string): Versions {
  const versions: Versions = new Map();
  const isLockfile = LOCKFILE.test(path.slice(path.lastIndexOf('/') + 1));
  const add = (name: string | undefined, version: string | undefined): void => {
    // In other generated files, `1.5` is more likely an ordinary number than a version.
    if (!name || name === 'version' || !version || !(isLockfile || /^\d+\.\d+\.\d/.test(version))) return;
    // Where npm nests a package depends on what else is installed.
    const bare = name.replace(/.*node_modules\//, '');
    versions.set(bare, (versions.get(bare) ?? new Set()).add(version));
  };
  let owner: string | undefined;
  for (const line of text.split('\n').map((whole) => whole.slice(0, MAX_LINE_LENGTH))) {
    const [, named, heading] = NAME.exec(line) ?? [];
    owner = named ?? heading ?? owner;
    add(owner, VERSION.exec(line)?.[1] ?? REVISION.exec(line)?.[1]);
    for (const [, name, version] of line.matchAll(NAME_AND_VERSION)) add(name, version);
  }
  return versions;
}

const isAbove = (version: string, other: string): boolean =>
  [version, other].every((each) => each.includes('.')) && version.localeCompare(other, 'en', { numeric: true }) > 0;

/** Returns the versions that either side added since the base and that `result` lacks. */
export function lostVersions(path: string, texts: Texts, result: string): LostVersion[] {
  const read = (text: string): Versions => versionsIn(path, text);
  const [base, kept] = [read(texts.base), read(result)];
  const sides = { ours: read(texts.ours), theirs: read(texts.theirs) };
  return (['theirs', 'ours'] as const).flatMap((side) =>
    [...sides[side]].flatMap(([name, versions]) => {
      const [before, instead] = [[...(base.get(name) ?? [])], [...(kept.get(name) ?? [])]];
      const ofOther = sides[side === 'ours' ? 'theirs' : 'ours'].get(name);
      const raised = instead.filter((each) => ofOther?.has(each) && !before.includes(each));
      return [...versions]
        .filter((version) => !before.includes(version) && !instead.includes(version))
        .map((version) => {
          const isDowngrade = before.some((old) => !versions.has(old) && isAbove(old, version));
          const isSuperseded = !isDowngrade && raised.some((each) => isAbove(each, version));
          return { name, version, side, instead, isSuperseded };
        });
    }),
  );
}
