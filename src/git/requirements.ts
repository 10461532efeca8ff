import type { BranchName } from '../domain/ids.ts';
import { LanesError } from '../support/errors.ts';
import { shellQuote } from '../support/text.ts';
import { gitError } from './git.ts';
import { gitLinesSync, gitSync, type Repository } from './repository.ts';

/** Checks that git is new enough, and returns its version as git prints it. */
export function requireGitVersion(repo: Repository): string {
  const version = gitLinesSync(repo.checkout, '--version')[0] ?? '';
  const [major = 0, minor = 0] = (version.match(/\d+/g) ?? []).map(Number);
  if (major < 2 || (major === 2 && minor < 38)) {
    throw new LanesError('git-too-old', { version });
  }
  return version;
}

/** Checks that git can commit, and returns the author's name and address. */
export function requireIdentity(repo: Repository): string {
  // Without useConfigOnly, git invents an address from the host name. With it, git also ignores a deliberate EMAIL.
  const strict = process.env.EMAIL ? [] : ['-c', 'user.useConfigOnly=true'];
  const [committer, author] = ['COMMITTER', 'AUTHOR'].map((role) =>
    gitSync(repo.checkout, ...strict, 'var', `GIT_${role}_IDENT`),
  );
  const failed = [committer, author].find((result) => !result?.ok);
  // Git exits with 128 for a missing identity as for any other fatal error.
  if (failed && !/ident|disallowed characters/.test(failed.stderr))
    throw gitError(repo.checkout, ['var'], failed.stderr);
  if (failed) {
    throw new LanesError('no-identity', {});
  }
  return author?.lines[0]?.replace(/>[^>]*$/, '>') ?? '';
}

/** Returns the branch that the user's checkout is on. */
export function checkedOutBranch(repo: Repository): BranchName {
  const head = gitSync(repo.checkout, 'symbolic-ref', '--quiet', 'HEAD');
  if (head.code > 1) throw gitError(repo.checkout, ['symbolic-ref'], head.stderr);
  const branch = head.lines[0]?.replace(/^refs\/heads\//, '');
  if (!head.ok || !branch) {
    throw new LanesError('detached-head', {});
  }
  return branch as BranchName;
}

export function missingTarget(repo: Repository, target: string): LanesError {
  if (gitLinesSync(repo.checkout, 'for-each-ref', '--count=1', 'refs/heads')[0]) {
    return explainTarget(repo, target);
  }
  return new LanesError('no-commit', {});
}

/** Explains why `target` is not a local branch, and how to get the branch that was probably meant. */
function explainTarget(repo: Repository, target: string): LanesError {
  const ask = (...args: string[]): string[] => {
    const { ok, lines } = gitSync(repo.checkout, ...args);
    return ok ? lines.filter(Boolean) : [];
  };
  const exists = (ref: string): boolean => ask('show-ref', '--verify', ref).length > 0;
  const remotes = ask('remote').sort((a, b) => b.length - a.length);
  // Git reads `origin`, `origin/HEAD` and `@{upstream}` as the branch that they stand for.
  const [resolved] = ask('rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', target);
  const name = (resolved ?? target).replace(/^(refs\/)?(heads|remotes)\//, '');
  const remote =
    remotes.find((each) => name.startsWith(`${each}/`)) ??
    (resolved?.startsWith('refs/remotes/') ? name.split('/')[0] : undefined);
  const branch = remote ? name.slice(remote.length + 1) : name;

  if (exists(`refs/heads/${branch}`)) return new LanesError('no-target', { target, remote, meant: { branch } });

  const isName = ask('check-ref-format', '--branch', branch)[0] === branch;
  if (!isName || resolved?.startsWith('refs/tags/') || remotes.includes(branch)) {
    return new LanesError('no-target', { target, remote });
  }
  const start = (remote ? [remote] : remotes).map((each) => `refs/remotes/${each}/${branch}`).find(exists);
  const [made, from] = [shellQuote(branch), shellQuote(start ?? remote ?? '')];
  const command = start
    ? `git branch ${made} ${from}`
    : remote
      ? `git fetch ${from} ${shellQuote(`${branch}:${branch}`)}`
      : `git branch ${made}`;
  return new LanesError('no-target', { target, remote, meant: { branch, command } });
}
