// A git object never changes, so what this process has learnt about an object id stays true. Each task needs the same
// few facts several times, and starting git to ask again costs several milliseconds. Every function here that looks a
// fact up may answer "unknown", and the caller then asks git. Names that can move, such as branches, are never stored.

/** A path's mode and object id in a tree, or null where the tree lacks the path. */
type Entry = { mode: string; id: string } | null;

export interface FileChange {
  path: string;
  before: Entry;
  after: Entry;
}

const MAX_COMMITS = 1000;
const MAX_DIFFS = 256;
/** The limit on the changed files of all stored diffs together. The newest diff is kept whatever its size. */
const MAX_FILE_CHANGES = 50_000;

const commits = new Map<string, { tree: string; parents?: readonly string[] }>();
/** The key is the two ends of the diff, as tree ids where those are known. */
const diffs = new Map<string, readonly FileChange[]>();

const isId = (name: string): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(name);
const keyOf = (from: string, to: string): string => `${knownTree(from) ?? from} ${knownTree(to) ?? to}`;

export function rememberCommit(commit: string, tree: string, parents = commits.get(commit)?.parents): void {
  if (![tree, ...(parents ?? [])].every(isId)) return;
  commits.set(commit, { tree, parents });
  const [oldest] = commits.keys();
  if (oldest && commits.size > MAX_COMMITS) commits.delete(oldest);
}

export function knownTree(commit: string): string | undefined {
  return commits.get(commit)?.tree;
}

/** Whether both sides are known to be straight lines of commits that fork at `base`. */
export function isKnownMergeBase(base: string, ours: string, theirs: string): boolean {
  const [left, right] = [lineOfCommits(base, ours), lineOfCommits(base, theirs)];
  return left !== undefined && right !== undefined && !left.some((commit) => right.includes(commit));
}

export function rememberChanges(from: string, to: string, changes: readonly FileChange[]): readonly FileChange[] {
  if (!isId(from) || !isId(to)) return changes;
  diffs.set(keyOf(from, to), changes);
  let total = [...diffs.values()].reduce((sum, { length }) => sum + length, 0);
  for (const [key, { length }] of diffs) {
    if (diffs.size === 1 || (diffs.size <= MAX_DIFFS && total <= MAX_FILE_CHANGES)) break;
    diffs.delete(key);
    total -= length;
  }
  return changes;
}

/** Returns a stored diff, or the sum of the stored diffs of the commits that lead from `from` to `to`. */
export function knownChanges(from: string, to: string): readonly FileChange[] | undefined {
  if (from === to) return [];
  const stored = diffs.get(keyOf(from, to));
  const line = stored ? undefined : lineOfCommits(from, to);
  if (!line) return stored;

  const sum = new Map<string, FileChange>();
  for (const [index, commit] of line.entries()) {
    const step = diffs.get(keyOf(line[index - 1] ?? from, commit));
    // Names that are not UTF-8 can look alike once they are decoded.
    if (!step || step.some(({ path }) => path.includes('\ufffd'))) return undefined;
    for (const change of step) sum.set(change.path, { ...(sum.get(change.path) ?? change), after: change.after });
  }
  return [...sum.values()]
    .filter(({ before, after }) => before?.id !== after?.id || before?.mode !== after?.mode)
    .sort((a, b) => Buffer.compare(Buffer.from(a.path), Buffer.from(b.path)));
}

/**
 * When the sides of a clean merge changed different paths, the merge changes `ours` exactly as `theirs` changed `base`.
 */
export function rememberCleanMerge(sides: Record<'base' | 'ours' | 'theirs', string>, tree: string): void {
  const [ours, theirs] = [knownChanges(sides.base, sides.ours), knownChanges(sides.base, sides.theirs)];
  const ourPaths = new Set(ours?.map(({ path }) => path));
  if (ours && theirs && !theirs.some(({ path }) => ourPaths.has(path))) rememberChanges(sides.ours, tree, theirs);
}

/** Returns the commits after `from` up to `to`, oldest first, if each is known to have a single parent. */
function lineOfCommits(from: string, to: string): string[] | undefined {
  const line: string[] = [];
  for (let commit = to; commit !== from; ) {
    const [parent, ...others] = commits.get(commit)?.parents ?? [];
    if (!parent || others.length > 0) return undefined;
    line.push(commit);
    commit = parent;
  }
  return line.reverse();
}
