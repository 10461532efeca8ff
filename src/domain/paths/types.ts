/** The files that match one of `include` and none of `exclude`. Both hold resolved patterns. */
export interface Clause {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
}

/** A union of clauses. The board stores it as plain JSON, so its meaning must never change. */
export type PathSet = readonly Clause[];

/** What exists on the target, which decides whether a plain path is a file or a folder. */
export interface TargetTree {
  kind(path: string): 'file' | 'folder' | undefined;
  files(): readonly string[];
}
