import { boundedMemo, weakMemo } from '../../support/memo.ts';
import { type Glob, globOf } from './glob.ts';
import { escaped, fold } from './syntax.ts';

/** The files that match one of `include` and none of `exclude`. Both hold resolved patterns. */
interface Clause {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
}

/** A union of clauses. The board stores it as plain JSON, so its meaning must never change. */
export type PathSet = readonly Clause[];

export function matches(set: PathSet, file: string): boolean {
  return contains(compile(set), fold(file));
}

export const EMPTY_SET: PathSet = [];

/** Returns the union of two sets. Clauses with equal exclusions are merged, so that claims do not add a clause each. */
export function unionOf(a: PathSet, b: PathSet): PathSet {
  const byExclusions = new Map<string, Clause>();
  for (const { include, exclude } of [...a, ...b]) {
    const key = JSON.stringify(exclude);
    const earlier = byExclusions.get(key)?.include ?? [];
    byExclusions.set(key, { include: [...new Set([...earlier, ...include])], exclude });
  }
  return [...byExclusions.values()];
}

export function exactFiles(files: readonly string[]): PathSet {
  return files.length === 0 ? EMPTY_SET : [{ include: [...new Set(files)].map(escaped), exclude: [] }];
}

/** A list of patterns. Those that name a single file are kept in a map, so that long lists match quickly. */
export class GlobList {
  readonly all: readonly Glob[];
  #byKind: { files: ReadonlyMap<string, Glob>; wild: readonly Glob[] } | undefined;

  constructor(patterns: readonly string[]) {
    this.all = patterns.map(globOf);
  }

  find(foldedPath: string): Glob | undefined {
    this.#byKind ??= {
      files: new Map(this.all.filter(({ file }) => file !== null).map((glob) => [glob.prefix, glob])),
      wild: this.all.filter(({ file }) => file === null),
    };
    return this.#byKind.files.get(foldedPath) ?? this.#byKind.wild.find((glob) => glob.test(foldedPath));
  }
}

interface CompiledClause {
  readonly include: GlobList;
  readonly exclude: GlobList;
}

export interface CompiledSet {
  /** Sets with different content never have the same id. */
  readonly id: number;
  readonly clauses: readonly CompiledClause[];
}

const NO_GLOBS = new GlobList([]);
const byContent = boundedMemo<CompiledSet>(20_000);
let lastId = 0;

/**
 * Compiles a path set. The cache is keyed by content as well as identity, because the board parses equal sets often.
 */
export const compile: (set: PathSet) => CompiledSet = weakMemo((set) =>
  byContent(JSON.stringify(set), () => ({
    id: ++lastId,
    clauses: set.map(({ include, exclude }) => ({
      include: new GlobList(include),
      exclude: exclude.length > 0 ? new GlobList(exclude) : NO_GLOBS,
    })),
  })),
);

export function contains({ clauses }: CompiledSet, foldedPath: string): boolean {
  return clauses.some(({ include, exclude }) => include.find(foldedPath) && !exclude.find(foldedPath));
}
