import type { CommitId, TreeId, Treeish } from '../domain/ids.ts';

// A git object never changes, so what git has said about an object id stays true, and a task asks the same few
// questions several times. Names that can move, such as branches, are never stored.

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

/** `parent` is known for the commits with one parent that this process made. */
const commits = new Map<string, { tree: TreeId; parent?: CommitId }>();
/** The key is the two ends of the diff, as tree ids where those are known. */
const diffs = new Map<string, readonly FileChange[]>();

const keyOf = (from: Treeish, to: Treeish): string => `${knownTree(from) ?? from} ${knownTree(to) ?? to}`;

export function rememberCommit(commit: CommitId, tree: TreeId, parent = commits.get(commit)?.parent): void {
  commits.set(commit, { tree, parent });
  const [oldest] = commits.keys();
  if (oldest && commits.size > MAX_COMMITS) commits.delete(oldest);
}

export function knownTree(commit: Treeish): TreeId | undefined {
  return commits.get(commit)?.tree;
}

/** Returns the commits after `base` up to `tip`, oldest first, if they are known to form one line with no merges. */
export function knownHistory(base: CommitId, tip: CommitId): CommitId[] | undefined {
  const history: CommitId[] = [];
  for (let commit: CommitId | undefined = tip; commit; commit = commits.get(commit)?.parent) {
    if (commit === base) return history.reverse();
    history.push(commit);
  }
  return undefined;
}

export function rememberChanges(from: Treeish, to: Treeish, changes: readonly FileChange[]): readonly FileChange[] {
  diffs.set(keyOf(from, to), changes);
  let total = [...diffs.values()].reduce((sum, { length }) => sum + length, 0);
  for (const [key, { length }] of diffs) {
    if (diffs.size === 1 || (diffs.size <= MAX_DIFFS && total <= MAX_FILE_CHANGES)) break;
    diffs.delete(key);
    total -= length;
  }
  return changes;
}

export function knownChanges(from: Treeish, to: Treeish): readonly FileChange[] | undefined {
  return from === to ? [] : diffs.get(keyOf(from, to));
}
