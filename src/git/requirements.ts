import { LanesError } from '../support/errors.ts';
import { gitError } from './git.ts';
import { gitLinesSync, gitSync, type Repository } from './repository.ts';
import { explainTarget } from './target-advice.ts';

/** Gives the version as git prints it. */
export function requireGitVersion(repo: Repository): string {
  const version = gitLinesSync(repo.checkout, '--version')[0] ?? '';
  const [major = 0, minor = 0] = (version.match(/\d+/g) ?? []).map(Number);
  if (major < 2 || (major === 2 && minor < 38)) {
    throw new LanesError(`Laneway needs git 2.38 or later, and found ${version}.`, { fix: 'Upgrade git.' });
  }
  return version;
}

/** Gives the author's name and address. */
export function requireIdentity(repo: Repository): string {
  // Without useConfigOnly git makes an address up from the host name. It also shuts out EMAIL, which is the user's own.
  const strict = process.env.EMAIL ? [] : ['-c', 'user.useConfigOnly=true'];
  const [committer, author] = ['COMMITTER', 'AUTHOR'].map((role) =>
    gitSync(repo.checkout, ...strict, 'var', `GIT_${role}_IDENT`),
  );
  const failed = [committer, author].find((result) => !result?.ok);
  // Git exits with 128 for a missing identity as for any other fatal error.
  if (failed && !/ident|disallowed characters/.test(failed.stderr))
    throw gitError(repo.checkout, ['var'], failed.stderr);
  if (failed) {
    throw new LanesError('Git does not know who you are, so Laneway cannot commit.', {
      fix: 'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.com`.',
    });
  }
  return author?.lines[0]?.replace(/>[^>]*$/, '>') ?? '';
}

/** The branch that the user's checkout is on. */
export function checkedOutBranch(repo: Repository): string {
  const head = gitSync(repo.checkout, 'symbolic-ref', '--quiet', 'HEAD');
  if (head.code > 1) throw gitError(repo.checkout, ['symbolic-ref'], head.stderr);
  const branch = head.lines[0]?.replace(/^refs\/heads\//, '');
  if (!head.ok || !branch) {
    throw new LanesError('HEAD is detached, so there is no branch to land on.', {
      fix: 'Run `git switch <branch>`, or set `target` in lanes.yaml.',
    });
  }
  return branch;
}

export function missingTarget(repo: Repository, target: string): LanesError {
  if (gitLinesSync(repo.checkout, 'for-each-ref', '--count=1', 'refs/heads')[0]) {
    return explainTarget(repo, target);
  }
  return new LanesError('This repository has no commit yet.', {
    fix: 'Make one first: `git add -A && git commit --allow-empty -m "Start"`.',
  });
}
