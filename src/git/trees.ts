import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Git } from './git.ts';

/** Returns `tree` with these paths taken from `source`. A path that `source` lacks is removed. */
export async function withPathsFrom(git: Git, tree: string, source: string, paths: readonly string[]): Promise<string> {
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
    return await plain.line(['write-tree']);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
