import type { Git } from './git.ts';

export interface Change {
  path: string;
  /** A, D, M or T. A move is a deletion and an addition, so that both names count. */
  status: string;
  isSubmodule: boolean;
  isLink: boolean;
}

export interface CountedChange extends Change {
  added: number;
  removed: number;
}

const DIFF_TREE = ['diff-tree', '-r', '--no-renames', '--no-ext-diff', '--no-textconv', '--ignore-submodules=none'];

/** What two object ids differ in never changes, and a task's way asks for the same few answers more than once. */
const recent = new Map<string, readonly Change[]>();
const MOST_REMEMBERED = 16;

function remember<T extends readonly Change[]>(from: string, to: string, changes: T): T {
  if ([from, to].every((name) => /^[0-9a-f]{40,}$/.test(name))) recent.set(`${from} ${to}`, changes);
  const [oldest] = recent.keys();
  if (oldest && recent.size > MOST_REMEMBERED) recent.delete(oldest);
  return changes;
}

export async function changesBetween(git: Git, from: string, to: string): Promise<readonly Change[]> {
  if (from === to) return [];
  return (
    recent.get(`${from} ${to}`) ??
    remember(from, to, parseRaw(await git.fields([...DIFF_TREE, '-z', '--raw', from, to])))
  );
}

/** As `changesBetween`, with lines counted, for which git must read the files. */
export async function countedChanges(git: Git, from: string, to: string): Promise<CountedChange[]> {
  const fields = await git.fields([...DIFF_TREE, '-z', '--raw', '--numstat', from, to]);
  // Two fields for each change, then one for each count.
  const counts = fields.splice((fields.length / 3) * 2);
  return remember(from, to, parseRaw(fields)).map((change, index) => {
    const [added, removed] = (counts[index] ?? '').split('\t');
    return { ...change, added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}

function parseRaw(fields: string[]): Change[] {
  const changes: Change[] = [];
  for (let index = 0; index < fields.length; index += 2) {
    const [, mode, , , status = ''] = (fields[index] ?? '').split(' ');
    changes.push({ path: fields[index + 1] ?? '', status, isSubmodule: mode === '160000', isLink: mode === '120000' });
  }
  return changes;
}

/** A patch for reading, cut off at `maxLength`. */
export function patchBetween(git: Git, from: string, to: string, maxLength?: number): Promise<string> {
  return git.output([...DIFF_TREE, '--patch', '--find-renames', from, to], { maxLength });
}

export function patchOfFiles(
  git: Git,
  from: string,
  to: string,
  paths: readonly string[],
  maxLength?: number,
): Promise<string> {
  return git.output([...DIFF_TREE, '--patch', from, to, '--', ...paths.map((path) => `:(literal)${path}`)], {
    maxLength,
  });
}

/** Writes to stdout the patch that `git apply` makes `to` from, byte for byte. */
export function printPatch(git: Git, from: string, to: string): Promise<void> {
  const plain = git.in(git.cwd, {}, ['diff.suppressBlankEmpty=false']);
  return plain.print([...DIFF_TREE, '--patch', '--binary', '--find-renames', from, to]);
}

/** The files that have more conflict markers in `to` than in `from`. */
export async function filesWithNewMarkers(git: Git, from: string, to: string): Promise<string[]> {
  const flags = ['-z', '--name-only', '--text', '--diff-filter=d', '-G^(<{3,}|>{7,})([[:space:]]|$)'];
  const marked: string[] = [];
  for (const path of await git.fields([...DIFF_TREE, ...flags, from, to])) {
    // A file that shows markers on purpose says so with git's own attribute.
    const [, , attribute] = await git.fields(['check-attr', '-z', 'conflict-marker-size', '--', path]);
    const size = Number(attribute) || 7;
    const marker = new RegExp(`^(<{${size},}|>{${size},})(\\s|$)`, 'gm');
    const count = async (tree: string): Promise<number> =>
      (await git.attempt(['cat-file', 'blob', `${tree}:${path}`])).stdout.match(marker)?.length ?? 0;
    if ((await count(to)) > (await count(from))) marked.push(path);
  }
  return marked;
}
