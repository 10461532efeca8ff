import type { Git } from './git.ts';

export interface CommitTrailers {
  commit: string;
  authoredAt: string;
  /** Each has the form `key: value`, with the key in lower case. */
  trailers: string[];
}

/** Returns the trailers of these revisions, as git parses them. A revision that the repository lacks is left out. */
export async function readTrailers(
  git: Git,
  revisions: readonly string[],
  ...flags: string[]
): Promise<CommitTrailers[]> {
  const format = '--format=%H%n%at%n%(trailers:only,unfold)%x00';
  const args = ['rev-list', '--no-commit-header', format, ...flags, '--ignore-missing', '--stdin'];
  const input = revisions.map((revision) => `${revision}\n`).join('');
  const records = await git.in(git.cwd, {}, ['trailer.separators=:']).fields(args, { input });
  return records.map((record) => {
    const [commit = '', authoredAt = '', ...lines] = record.trim().split('\n');
    return { commit, authoredAt, trailers: lines.map((line) => line.replace(/^[^:]*/, (key) => key.toLowerCase())) };
  });
}

export function hasTrailer({ trailers }: CommitTrailers, key: string, value: string): boolean {
  return trailers.includes(`${key.toLowerCase()}: ${value}`);
}
