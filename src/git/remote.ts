import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type BranchName, type CommitId, type RefName, refOf } from '../domain/ids.ts';
import { hasCode, LanesError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { isAncestor, type Tip } from './commits.ts';
import type { Git, GitResult } from './git.ts';
import type { Repository } from './repository.ts';
import { readTip } from './target.ts';

// Git has no terminal here, and these keep it from asking in any other way.
const NO_PROMPTS = { GIT_ASKPASS: '', SSH_ASKPASS_REQUIRE: 'never', GCM_INTERACTIVE: 'never' };
const NETWORK_CONFIG = ['credential.interactive=false', 'http.lowSpeedLimit=1', 'http.lowSpeedTime=30'];
const TIMEOUT_MS = 10 * 60_000;
const FETCH = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--refmap='];
const PUSH = ['push', '--porcelain', '--no-follow-tags', '--no-recurse-submodules'];

const NEEDS_LOGIN =
  /could not read (Username|Password)|unable to get password|Authentication failed|credentials for .* not found/;
/** Someone else moved the ref at the same moment. */
const RACE = /cannot lock ref|incorrect old value|failed to update ref/;
const MAX_FETCHES = 3;

/** A git remote. Nothing here pushes to a branch by force, or waits for a password. */
export class Remote {
  private readonly git: Git;
  private login: { args: string[]; env: Record<string, string> } | undefined;

  /** `tokenFor` is asked only if git has no credentials of its own for an address. */
  constructor(
    private readonly repo: Repository,
    git: Git,
    readonly name: string,
    private readonly tokenFor: (url: string) => Promise<string | undefined>,
  ) {
    // The settings are pinned, so that a lane cannot send a push elsewhere.
    this.git = git.in(repo.checkout, { ...NO_PROMPTS, GIT_DIR: repo.commonDir }, NETWORK_CONFIG).pinned();
  }

  async url(): Promise<string> {
    const { code, stdout } = await this.git.attempt(['remote', 'get-url', this.name]);
    if (code !== 0) throw new LanesError('no-remote', { remote: this.name });
    return stdout.trim();
  }

  /** Returns a branch's commit without fetching it, or undefined if there is no such branch. */
  async peek(branch: BranchName): Promise<CommitId | undefined> {
    return /^\w+/.exec(await this.output(['ls-remote', this.name, refOf(branch)]))?.[0] as CommitId | undefined;
  }

  /** Updates the ref that tracks a branch, and returns its tip, or undefined if the remote has no such branch. */
  async fetch(branch: BranchName, signal?: AbortSignal, timeoutMs?: number): Promise<Tip | undefined> {
    const tracking = refOf(branch, this.name);
    for (let tries = 1; ; tries++) {
      const { code, stderr } = await this.call(
        [...FETCH, this.name, `+${refOf(branch)}:${tracking}`],
        signal,
        timeoutMs,
      );
      if (code === 0) return readTip(this.repo, this.git, tracking);
      if (stderr.includes("couldn't find remote ref")) return undefined;
      if (tries === MAX_FETCHES || !RACE.test(stderr)) throw await this.unavailable(stderr);
    }
  }

  /** Throws unless git can log in for a push. The pattern matches no ref. */
  async checkPush(): Promise<void> {
    await this.output([...PUSH, '--dry-run', this.name, 'refs/lanes/none/*:refs/lanes/none/*']);
  }

  /** Moves a branch forward to `commit`, or creates it. If this throws `remote-unavailable`, it may have moved. */
  async push(commit: CommitId, branch: BranchName): Promise<'pushed' | 'behind'> {
    await this.uploadLargeFiles([commit]);
    const { code, stdout, stderr } = await this.call([...PUSH, this.name, `${commit}:${refOf(branch)}`]);
    if (code === 0) return this.track(branch, commit).then(() => 'pushed');
    const [, verdict, why] = /^!\t.*\t\[(.*?)\] (.*)/m.exec(stdout) ?? [];
    if (verdict === 'rejected' || RACE.test(`${why} ${stderr}`)) return 'behind';
    if (verdict !== 'remote rejected' && !/error: 403|Permission.* denied to/.test(stderr))
      throw await this.unavailable(stderr);
    throw new LanesError('push-refused', { remote: this.name, branch, output: summarise(`${why ?? ''}\n${stderr}`) });
  }

  /** Returns the commits of the remote's refs that start with `prefix`, which ends with a slash. */
  async listRefs(prefix: string): Promise<Map<RefName, CommitId>> {
    const stdout = await this.output(['ls-remote', this.name, `${prefix}*`]);
    return new Map(
      [...stdout.matchAll(/^(\w+)\t(.+)/gm)].map(([, commit, ref]) => [ref as RefName, commit as CommitId]),
    );
  }

  /** Fetches the commits of these refs, and changes no ref here. */
  async fetchCommits(refs: readonly RefName[], signal?: AbortSignal): Promise<void> {
    await this.output([...FETCH, this.name, ...refs], signal);
  }

  /** Sets refs of Laneway's own, which are no branches, and deletes those whose commit is null. */
  async setRefs(refs: ReadonlyMap<RefName, CommitId | null>): Promise<void> {
    await this.uploadLargeFiles([...refs.values()].filter((commit) => commit !== null));
    const refspecs = [...refs].map(([ref, commit]) => `+${commit ?? ''}:${ref}`);
    const { code, stdout, stderr } = await this.call([...PUSH, this.name, ...refspecs]);
    if (code === 0) return;
    const [, branch, why] = /^!\t.*:(.*)\t(.*)/m.exec(stdout) ?? [];
    if (!branch) throw await this.unavailable(stderr);
    throw new LanesError('push-refused', { remote: this.name, branch, output: summarise(`${why}\n${stderr}`) });
  }

  /** Git LFS uploads from the pre-push hook, and hooks are off. */
  private async uploadLargeFiles(commits: readonly CommitId[]): Promise<void> {
    if (commits.length === 0 || !existsSync(join(this.repo.commonDir, 'lfs', 'objects'))) return;
    await this.output(['lfs', 'push', this.name, ...commits]);
  }

  /** Git does this itself only for a branch that the remote's `fetch` setting covers. */
  private async track(branch: BranchName, commit: CommitId): Promise<void> {
    const tracking = refOf(branch, this.name);
    const known = (await readTip(this.repo, this.git, tracking))?.commit;
    if (!known || !(await isAncestor(this.git, commit, known)))
      await this.git.attempt(['update-ref', '-m', 'lanes: push', tracking, commit, known ?? '']);
  }

  /** Returns stdout. Any failure means that the remote is unavailable. */
  private async output(args: string[], signal?: AbortSignal): Promise<string> {
    const { code, stdout, stderr } = await this.call(args, signal);
    if (code !== 0) throw await this.unavailable(stderr);
    return stdout;
  }

  private async call(args: string[], signal?: AbortSignal, timeoutMs = TIMEOUT_MS): Promise<GitResult> {
    const { login } = this;
    const result = await this.git
      .withSignal(signal)
      .attempt([...(login?.args ?? []), ...args], { env: login?.env, timeoutMs })
      .catch(async (error: unknown) => {
        throw hasCode(error, 'git-failed') ? await this.unavailable(error.facts.output) : error;
      });
    if (result.code === 0 || login || !NEEDS_LOGIN.test(result.stderr)) return result;

    const url = await this.url();
    const token = await this.tokenFor(url);
    if (!token) return result;
    // A credential helper would store the token, and an argument would show it to other users. After a redirect, git
    // would send the header to the other host.
    this.login = {
      args: [
        '-c',
        'http.followRedirects=false',
        `--config-env=http.${new URL(url).origin}/.extraHeader=LANES_AUTHORIZATION`,
      ],
      env: { LANES_AUTHORIZATION: `Authorization: Basic ${btoa(`x-access-token:${token}`)}` },
    };
    return this.call(args, signal, timeoutMs);
  }

  private async unavailable(output: string): Promise<LanesError> {
    // Git takes the name of a missing remote for a path.
    await this.url();
    return new LanesError('remote-unavailable', {
      remote: this.name,
      output: summarise(output),
      needsLogin: NEEDS_LOGIN.test(output),
    });
  }
}

/** Returns git's words in one line, without any password that an address has. */
function summarise(output: string): string {
  const words = output.replace(/^(hint:.*|error: failed to push.*|((fatal|error|remote):[ \t]*)+)/gm, '');
  return `${oneLine(words.replace(/\/\/[^\s/]+@/g, '//'), 600).replace(/\.$/, '')}.`;
}
