import { createHash } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import type { BranchName, CommitId } from '../domain/ids.ts';
import type { Git } from './git.ts';

export interface StatusEntry {
  path: string;
  /** The name's bytes as latin1, for passing back to git, because a name need not be UTF-8. */
  bytes: string;
  kind: 'tracked' | 'untracked' | 'ignored';
  /** For a tracked file, git's two letters: what the index did to it, then what the worktree did. */
  letters: string;
}

export interface Status {
  /** This is null on a branch with no commit. */
  head: CommitId | null;
  /** This is null when HEAD is detached. */
  branch: BranchName | null;
  /** Every file is listed, except in an ignored folder or a nested repository: that is one entry, ending in `/`. */
  entries: StatusEntry[];
}

const FIELDS_BEFORE_PATH: Record<string, number> = { 1: 8, u: 10, '?': 1, '!': 1 };
const KINDS: Record<string, StatusEntry['kind']> = { '?': 'untracked', '!': 'ignored' };

const decode = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

const MAX_BYTES_COMPARED = 32 * 2 ** 20;

/** With more paths than this, it is quicker to scan the whole worktree. */
const MAX_PATHSPECS = 100;

interface StatusOptions {
  ignored?: boolean;
  /** Without untracked files, git need not list any folder. */
  untracked?: boolean;
  /**
   * Git calls a file modified when it was committed against its attributes, say with CRLF under `text`.
   * This leaves such a file out while its bytes are the committed ones.
   */
  exact?: boolean;
  /** Allows git to leave out everything outside these paths. */
  only?: readonly string[];
}

/** Reads the status without taking a lock, so it can run while an agent uses git. */
export async function readStatus(
  git: Git,
  { ignored = false, untracked = true, exact = false, only = [] }: StatusOptions = {},
): Promise<Status> {
  const args = ['status', '--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames'];
  args.push(
    `--untracked-files=${untracked ? 'all' : 'no'}`,
    '--ignore-submodules=none',
    `--ignored=${ignored ? 'matching' : 'no'}`,
  );
  if (only.length <= MAX_PATHSPECS) args.push('--', ...only.map((path) => `:(literal)${path}`));
  const status: Status = { head: null, branch: null, entries: [] };
  for (const field of await git.fields(args, { encoding: 'latin1' })) {
    const words = field.split(' ');
    const [type = '', first, second = ''] = words;
    if (type === '#') {
      if (first === 'branch.oid' && second !== '(initial)') status.head = second as CommitId;
      if (first === 'branch.head' && second !== '(detached)') status.branch = decode(second) as BranchName;
      continue;
    }
    const bytes = words.slice(FIELDS_BEFORE_PATH[type]).join(' ');
    const [, , , , indexMode, fileMode, , blob = ''] = words;
    const mayBeSame = exact && type === '1' && first === '.M' && indexMode === fileMode && fileMode?.startsWith('100');
    const file = mayBeSame && Buffer.concat([Buffer.from(`${git.cwd}/`), Buffer.from(bytes, 'latin1')]);
    if (file && readIfBlob(file, blob, MAX_BYTES_COMPARED)) continue;
    status.entries.push({
      path: decode(bytes),
      bytes,
      kind: KINDS[type] ?? 'tracked',
      letters: KINDS[type] ? '' : (first ?? ''),
    });
  }
  return status;
}

/** Returns the content of a regular file if it is exactly the blob `id`, and no larger than `maxBytes`. */
function readIfBlob(file: string | Buffer, id: string, maxBytes: number): Buffer | undefined {
  try {
    const stats = lstatSync(file);
    if (!stats.isFile() || stats.size > maxBytes) return undefined;
    const content = readFileSync(file);
    const hash = createHash(id.length === 40 ? 'sha1' : 'sha256');
    return hash.update(`blob ${content.length}\0`).update(content).digest('hex') === id ? content : undefined;
  } catch {
    // The file is missing or unreadable, so the caller goes by what git says.
    return undefined;
  }
}
