import { LanesError } from '../support/errors.ts';
import { shellQuote } from '../support/text.ts';
import { gitSync, type Repository } from './repository.ts';

/** Why `target` is no local branch, and the way to the branch that was evidently meant. */
export function explainTarget(repo: Repository, target: string): LanesError {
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

  const cause = remote
    ? `The target ${target} names a branch of the remote ${remote}, and lanes land on a local branch.`
    : `The target branch ${target} does not exist.`;
  const setIt = `\`target: ${/^[a-z][\w./-]*$/i.test(branch) ? branch : JSON.stringify(branch)}\` in lanes.yaml`;
  if (exists(`refs/heads/${branch}`)) return new LanesError(cause, { fix: `Set ${setIt}.` });

  const isName = ask('check-ref-format', '--branch', branch)[0] === branch;
  if (!isName || resolved?.startsWith('refs/tags/') || remotes.includes(branch)) {
    return new LanesError(cause, { fix: 'Set `target` in lanes.yaml to one of the branches that `git branch` lists.' });
  }
  const start = (remote ? [remote] : remotes).map((each) => `refs/remotes/${each}/${branch}`).find(exists);
  const [made, from] = [shellQuote(branch), shellQuote(start ?? remote ?? '')];
  const command = start
    ? `git branch ${made} ${from}`
    : remote
      ? `git fetch ${from} ${shellQuote(`${branch}:${branch}`)}`
      : `git branch ${made}`;
  const then = branch === target ? 'or set `target` in lanes.yaml to a local branch' : `and set ${setIt}`;
  return new LanesError(cause, { fix: `Run \`${command}\`, ${then}.` });
}
