import type { Treeish } from '../domain/ids.ts';
import type { Git } from './git.ts';
import { type FileChange, knownChanges, rememberChanges } from './object-cache.ts';

export interface Change {
  path: string;
  /** A, D, M or T. A rename is a deletion and an addition, so that both names count. */
  status: string;
  isSubmodule: boolean;
  isLink: boolean;
}

export interface CountedChange extends Change {
  added: number;
  removed: number;
}

export const DIFF_TREE = [
  'diff-tree',
  '-r',
  '--no-renames',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=none',
];

/** Git loads the whole index to compare two trees, and needs it only for attributes. No index is at this path. */
const WITHOUT_INDEX = { env: { GIT_INDEX_FILE: '' } };

export async function changesBetween(git: Git, from: Treeish, to: Treeish): Promise<readonly Change[]> {
  return (await fileChanges(git, from, to)).map(describe);
}

/** Returns the same as `changesBetween` with the lines counted, for which git must read the files. */
export async function countedChanges(git: Git, from: Treeish, to: Treeish): Promise<CountedChange[]> {
  const fields = await git.fields([...DIFF_TREE, '-z', '--raw', '--numstat', from, to]);
  // Git prints two fields for each change, and then one for each change's counts.
  const counts = fields.splice((fields.length / 3) * 2);
  return rememberChanges(from, to, parseRaw(fields)).map((change, index) => {
    const [added, removed] = (counts[index] ?? '').split('\t');
    return { ...describe(change), added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}

async function fileChanges(git: Git, from: Treeish, to: Treeish): Promise<readonly FileChange[]> {
  return (
    knownChanges(from, to) ??
    rememberChanges(from, to, parseRaw(await git.fields([...DIFF_TREE, '-z', '--raw', from, to], WITHOUT_INDEX)))
  );
}

function parseRaw(fields: string[]): FileChange[] {
  const entry = (mode = '', id = ''): FileChange['after'] => (mode === '000000' ? null : { mode, id });
  const changes: FileChange[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode, newMode, oldId, newId] = (fields[index] ?? '').slice(1).split(' ');
    changes.push({ path: fields[index + 1] ?? '', before: entry(oldMode, oldId), after: entry(newMode, newId) });
  }
  return changes;
}

function describe({ path, before, after }: FileChange): Change {
  // The first two digits of a mode give the type: a file, a link or a submodule.
  const isSameType = before?.mode.slice(0, 2) === after?.mode.slice(0, 2);
  const status = !before ? 'A' : !after ? 'D' : isSameType ? 'M' : 'T';
  return { path, status, isSubmodule: after?.mode === '160000', isLink: after?.mode === '120000' };
}

/** Returns a patch for people and agents to read, cut off at `maxLength` bytes. */
export function patchBetween(git: Git, from: Treeish, to: Treeish, maxLength?: number): Promise<string> {
  return git.output([...DIFF_TREE, '--patch', '--find-renames', from, to], { maxLength });
}

export function patchOfFiles(
  git: Git,
  from: Treeish,
  to: Treeish,
  paths: readonly string[],
  maxLength?: number,
): Promise<string> {
  return git.output([...DIFF_TREE, '--patch', from, to, '--', ...paths.map((path) => `:(literal)${path}`)], {
    maxLength,
  });
}

/** Writes a patch to stdout with which `git apply` turns `from` into `to`, byte for byte. */
export function printPatch(git: Git, from: Treeish, to: Treeish): Promise<void> {
  const plain = git.in(git.cwd, {}, ['diff.suppressBlankEmpty=false']);
  return plain.print([...DIFF_TREE, '--patch', '--binary', '--find-renames', from, to]);
}

/** Returns the files that have more conflict markers in `to` than in `from`. `git` runs in a worktree. */
export async function filesWithNewMarkers(git: Git, from: Treeish, to: Treeish): Promise<string[]> {
  const flags = ['-z', '--raw', '--text', '--diff-filter=d', '-G^(<{3,}|>{7,})([[:space:]]|$)'];
  const marked: string[] = [];
  for (const { path, before, after } of parseRaw(await git.fields([...DIFF_TREE, ...flags, from, to], WITHOUT_INDEX))) {
    // A file that shows markers on purpose says so with git's own attribute.
    const [, , attribute] = await git.fields(['check-attr', '-z', 'conflict-marker-size', '--', path]);
    const size = Number(attribute) || 7;
    const marker = new RegExp(`^(<{${size},}|>{${size},})(\\s|$)`, 'gm');
    const count = async (entry: FileChange['after']): Promise<number> => {
      if (!entry || entry.mode === '160000') return 0;
      return (await git.output(['cat-file', 'blob', entry.id])).match(marker)?.length ?? 0;
    };
    if ((await count(after)) > (await count(before))) marked.push(path);
  }
  return marked;
}
