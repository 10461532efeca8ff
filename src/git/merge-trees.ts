import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { CommitId, TreeId, Treeish } from '../domain/ids.ts';
import { isMergeBase, makeCommit, treeOfCommit, writeTree } from './commits.ts';
import type { Git } from './git.ts';

/**
 * How a conflict in a file is resolved automatically. `union` keeps the lines of both sides, and `lines` also removes
 * those that their side removed. A function returns the file's text, or undefined to leave the conflict.
 */
export type ConflictRule =
  'union' | 'lines' | ((texts: Record<'base' | 'ours' | 'theirs', string>) => string | undefined);

export interface MergeInput {
  base: CommitId;
  /** The target's side, and the side being brought in. */
  ours: CommitId;
  theirs: CommitId;
  settle: (path: string) => ConflictRule | undefined;
  /** Makes `merge=union` in `.gitattributes` report a conflict instead of keeping the lines of both sides. */
  withoutUnion?: boolean;
  /** Ignores `.gitattributes`, whose merge drivers may keep one side and drop the other. */
  asText?: boolean;
}

interface MergedTree {
  /** The files that conflict have markers in this tree. */
  tree: TreeId;
  conflicts: string[];
}

/** A conflicted file's mode and blob in the base, on our side and on theirs. */
type Sides = ({ mode: string; blob: string } | undefined)[];

/** This is longer than any marker that a file contains on purpose. */
const MARKER_SIZE = 61;
const CONFLICT = new RegExp(
  ['<', '|', '=', '>'].map((sign) => `^[${sign}]{${MARKER_SIZE}}[^\\n]*\\n`).join('(.*?)'),
  'gms',
);

/** Does a three-way merge from a given base. It changes no ref and no worktree, so it is safe to interrupt. */
export async function mergeTrees(
  git: Git,
  { base, ours, theirs, settle, withoutUnion, asText }: MergeInput,
): Promise<MergedTree> {
  let sides = [ours, theirs];
  if (!(await isMergeBase(git, base, ours, theirs))) {
    // Git before 2.40 cannot be told the base, so both sides are put on top of it.
    sides = await Promise.all(
      sides.map(async (side) => makeCommit(git, await treeOfCommit(git, side), [base], 'One side of a merge')),
    );
  }
  const merging = git.in(git.cwd, {}, [
    'merge.renames=true',
    ...(withoutUnion ? ['merge.union.driver=git merge-file %A %O %B'] : []),
  ]);
  const args = ['merge-tree', '--write-tree', '-z'];
  const first = await merging.attempt([...args, '--messages', ...sides]);
  const untouched = first.code === 0 && !first.stdout.includes('Auto-merging') && treeIn(first.stdout, base);
  if (untouched) {
    return { tree: untouched, conflicts: [] };
  }

  // Both sides changed a file, so the target's rules for merging it apply.
  const scratch = mkdtempSync(resolve(tmpdir(), 'lanes-merge-'));
  try {
    const ruled = asText ? merging : await withAttributesOf(ours, merging, scratch);
    const result = await ruled.attempt([...args, '--no-messages', ...sides]);
    const tree = treeIn(result.stdout, base);
    const entries = result.stdout.split('\0').slice(1, -1).filter(Boolean);
    if (result.code > 1 || !tree) throw git.failure(args, result);
    return await resolveConflicts(git, scratch, { tree, conflicted: sidesByPath(entries) }, settle);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The tree's id is at the end of the first field, after anything that a merge driver printed. */
const treeIn = (output: string, anyId: string): TreeId =>
  (output.split('\0', 1)[0] ?? '').slice(-anyId.length) as TreeId;

/** Git reads `.gitattributes` only from a working tree, so it gets one that holds nothing else. */
async function withAttributesOf(commit: CommitId, git: Git, scratch: string): Promise<Git> {
  const files = join(scratch, 'files');
  mkdirSync(files);
  const env = { GIT_DIR: git.cwd, GIT_WORK_TREE: files, GIT_INDEX_FILE: join(scratch, 'no-index') };
  const there = git.in(files, env, ['core.sparseCheckout=false']).pinned();
  const args = ['restore', `--source=${commit}`, '--', ':(glob)**/.gitattributes'];
  const result = await there.attempt(args);
  if (result.code !== 0 && !result.stderr.includes('did not match')) throw there.failure(args, result);
  return there;
}

function sidesByPath(entries: readonly string[]): Map<string, Sides> {
  const conflicted = new Map<string, Sides>();
  for (const entry of entries) {
    const [, mode = '', blob = '', stage, path = ''] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(entry) ?? [];
    const versions = conflicted.get(path) ?? [];
    versions[Number(stage) - 1] = { mode, blob };
    conflicted.set(path, versions);
  }
  return conflicted;
}

async function resolveConflicts(
  git: Git,
  scratch: string,
  { tree, conflicted }: { tree: TreeId; conflicted: Map<string, Sides> },
  settle: MergeInput['settle'],
): Promise<MergedTree> {
  const conflicts: string[] = [];
  let settled = '';
  for (const [path, sides] of conflicted) {
    const [, ours, theirs] = sides;
    const rule = ours && theirs && settle(path);
    const blob = rule && (await resolvedBlob(git, scratch, sides, rule));
    if (blob) settled += `${ours?.mode} ${blob}\t${path}\0`;
    else conflicts.push(path);
  }
  if (!settled) return { tree, conflicts };
  const env = { GIT_INDEX_FILE: join(scratch, 'index') };
  const plain = git.in(git.cwd, env, ['core.sparseCheckout=false', 'core.splitIndex=false']);
  await plain.output(['read-tree', tree]);
  await plain.output(['update-index', '-z', '--index-info'], { input: settled });
  return { tree: await writeTree(plain), conflicts };
}

async function resolvedBlob(git: Git, scratch: string, sides: Sides, rule: ConflictRule): Promise<string | undefined> {
  const read = async (side: Sides[number]): Promise<string> =>
    side ? git.output(['cat-file', 'blob', side.blob], { encoding: 'latin1' }) : '';
  const [base, ours, theirs] = await Promise.all([read(sides[0]), read(sides[1]), read(sides[2])]);
  const text =
    typeof rule === 'function'
      ? rule({ base, ours, theirs })
      : await mergeLines(git, scratch, [ours, base, theirs], rule);
  if (text === undefined) return undefined;
  if (text === ours) return sides[1]?.blob;
  const file = join(scratch, 'settled');
  writeFileSync(file, text, 'latin1');
  return git.line(['hash-object', '-w', '--no-filters', file]);
}

/** Returns the merged text, or undefined for a binary file. */
async function mergeLines(
  git: Git,
  scratch: string,
  texts: readonly string[],
  rule: 'union' | 'lines',
): Promise<string | undefined> {
  const files = texts.map((text, index) => {
    const file = join(scratch, `side-${index}`);
    writeFileSync(file, text, 'latin1');
    return file;
  });
  const style = rule === 'union' ? ['--union'] : ['--diff3', `--marker-size=${MARKER_SIZE}`];
  const args = ['merge-file', '--stdout', ...style, ...files];
  const merged = await git.attempt(args, { encoding: 'latin1' });
  // An exit code up to 127 is the number of conflicts. A binary file gets the same code as any error.
  if (merged.code > 127) {
    if (merged.stderr.includes('Cannot merge binary files')) return undefined;
    throw git.failure(args, merged);
  }
  return rule === 'union' ? merged.stdout : merged.stdout.replace(CONFLICT, applyTheirLines);
}

function applyTheirLines(_conflict: string, ...sides: string[]): string {
  const [ours = [], base = [], theirs = []] = sides.slice(0, 3).map((side): string[] => side.match(/[^\n]*\n/g) ?? []);
  return [...without(ours, without(base, theirs)), ...without(without(theirs, base), ours)].join('');
}

/** Each entry of `unwanted` removes one matching line. */
function without(lines: readonly string[], unwanted: readonly string[]): string[] {
  const left = [...lines];
  for (const line of unwanted) if (left.includes(line)) left.splice(left.indexOf(line), 1);
  return left;
}

/** Returns `tree` with these paths taken from `source`. A path that `source` lacks is removed. */
export async function withPathsFrom(
  git: Git,
  tree: TreeId,
  source: Treeish,
  paths: readonly string[],
): Promise<TreeId> {
  if (paths.length === 0) return tree;
  const scratch = mkdtempSync(resolve(tmpdir(), 'lanes-tree-'));
  try {
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    const plain = git.in(git.cwd, env, ['core.sparseCheckout=false', 'core.splitIndex=false']);
    const wanted = new Set(paths);
    const entries = (await git.fields(['ls-tree', '-r', '-z', '--full-tree', source])).filter((entry) =>
      wanted.has(entry.slice(entry.indexOf('\t') + 1)),
    );
    const removals = paths.map((path) => `0 ${'0'.repeat(tree.length)}\t${path}`);
    await plain.output(['read-tree', tree]);
    await plain.output(['update-index', '-z', '--index-info'], { input: `${[...removals, ...entries].join('\0')}\0` });
    return await writeTree(plain);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
