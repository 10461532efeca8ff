import { simpleGit } from 'simple-git';
import type { Treeish } from '../domain/ids.ts';
import { messageOf } from '../support/errors.ts';
import { gitError } from './git.ts';
import type { Repository } from './repository.ts';

export interface DiffFile {
  path: string;
  added: number;
  removed: number;
  binary: boolean;
}

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Lists the changed files under their real names. A rename is listed as a deletion and an addition. */
export async function diffSummary({ checkout }: Repository, from: Treeish, to: Treeish): Promise<DiffFile[]> {
  // simple-git refuses `-z` here and parses lines, so git is told to quote every name that is not plain ASCII.
  const config = ['core.quotePath=true', 'core.useReplaceRefs=false', 'color.ui=false'];
  const flags = ['--numstat', '--no-renames', '--no-textconv', '--no-relative', '--ignore-submodules=none'];
  try {
    const git = simpleGit({
      baseDir: checkout,
      config,
      allowConfig: config.map((setting) => setting.replace(/=.*/s, '')),
      // By default, a failure that prints nothing to stderr counts as success.
      errors: (error, { exitCode }) => error ?? (exitCode === 0 ? undefined : new Error(`exit code ${exitCode}`)),
    });
    const { files } = await git.diffSummary([...flags, from, to, '--']);
    return files.map((file) => ({
      path: unquote(file.file),
      binary: file.binary,
      added: file.binary ? 0 : file.insertions,
      removed: file.binary ? 0 : file.deletions,
    }));
  } catch (error) {
    throw gitError(checkout, ['diff'], messageOf(error).trim(), error);
  }
}

/** Reverses git's quoting of a name, which uses C's escapes and gives other bytes in octal. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, 'latin1').toString();
}
