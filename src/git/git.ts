import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { childEnvironment } from '../exec/environment.ts';
import { EXIT, LanesError } from '../support/errors.ts';
import { trimMiddle } from '../support/text.ts';
import { Launcher } from './launcher.ts';

export interface GitOptions {
  input?: string;
  env?: Record<string, string>;
  /** `latin1` carries any bytes through unchanged, both ways. */
  encoding?: 'utf8' | 'latin1';
  /** Output past this many characters is cut off, and is no error. */
  maxLength?: number;
}

export interface GitResult {
  code: number;
  stdout: string;
  stderr: string;
}

/** Settings under which git's plumbing acts the same in every repository, and starts nothing in the background. */
const PLAIN_CONFIG = [
  'core.hooksPath=/dev/null',
  // From git 2.54 a hook can also be set in the config.
  ...['post-checkout', 'post-index-change', 'post-merge', 'reference-transaction'].map(
    (event) => `hook.${event}.enabled=false`,
  ),
  'core.useReplaceRefs=false',
  'core.fsmonitor=false',
  'core.quotePath=false',
  'core.safecrlf=false',
  'color.ui=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'log.showSignature=false',
  'safe.bareRepository=all',
  'submodule.recurse=false',
  'merge.directoryRenames=false',
  'i18n.commitEncoding=UTF-8',
  'i18n.logOutputEncoding=UTF-8',
];

const PLAIN_ENV = {
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  GIT_LITERAL_PATHSPECS: undefined,
  GIT_GLOB_PATHSPECS: undefined,
  GIT_NOGLOB_PATHSPECS: undefined,
  GIT_ICASE_PATHSPECS: undefined,
  GIT_DIFF_OPTS: undefined,
};

/** Another git process was in the way for a moment, and nothing was done. */
const CONTENTION = /Unable to create '.*\.lock': File exists|failed to read .*commondir/;
const CONTENTION_TRIES = 6;

/** How the user's own git settings are kept in force. One object serves a `Git` and all that are made from it. */
export interface Pins {
  /** Settings for every call. */
  config: readonly string[];
  /** Variables for the calls that read, write or merge a lane's files. */
  env: Record<string, string>;
}

export class GitError extends LanesError {}

/** Runs git in one folder. */
export class Git {
  private constructor(
    private readonly launcher: Launcher,
    readonly cwd: string,
    private readonly env: Record<string, string>,
    private readonly config: readonly string[],
    readonly pins: Pins,
    private readonly isPinned = false,
  ) {}

  /** `marker` goes into the environment of every process that is started for this one and for those made from it. */
  static at(cwd: string, marker: Record<string, string> = {}): Git {
    const launcher = new Launcher(childEnvironment({ ...PLAIN_ENV, ...marker }));
    // Git has accepted the repository by now, but a `safe.directory` for the checkout does not cover its git folder.
    return new Git(launcher, cwd, {}, [...PLAIN_CONFIG, `safe.directory=${cwd}`], { config: [], env: {} });
  }

  in(cwd: string, env: Record<string, string> = {}, config: readonly string[] = []): Git {
    return new Git(this.launcher, cwd, { ...this.env, ...env }, [...this.config, ...config], this.pins, this.isPinned);
  }

  /** The same, but blind to changes that lanes have made to git's shared config and `info/`. It needs a `GIT_DIR`. */
  pinned(): Git {
    return new Git(this.launcher, this.cwd, this.env, this.config, this.pins, true);
  }

  /** Lets git write straight to this process's stdout. A reader that goes away is no error. */
  async print(args: readonly string[]): Promise<void> {
    const call = this.callOf(args);
    const env = childEnvironment({ ...PLAIN_ENV, ...call.env });
    const options = { cwd: this.cwd, env, extendEnv: false, stdin: 'ignore', reject: false } as const;
    const { exitCode = 128, signal, stderr } = await execa('git', call.args, { ...options, stdout: 'inherit' });
    if (exitCode !== 0 && signal !== 'SIGPIPE') throw this.failure(args, { code: exitCode, stdout: '', stderr });
  }

  /** For calls whose exit code is an answer. */
  async attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    for (let tries = 1; ; tries++) {
      const result = await this.spawn(args, options);
      if (result.code === 0 || tries === CONTENTION_TRIES || !CONTENTION.test(result.stderr)) return result;
      await sleep(20 * 2 ** tries);
    }
  }

  /** Stdout as it is. Throws when git fails. */
  async output(args: readonly string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (result.code !== 0) throw this.failure(args, result);
    return result.stdout;
  }

  /** Stdout without its last newline. */
  async line(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.output(args, options)).replace(/\n$/, '');
  }

  /** The fields of `-z` output. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.output(args, options)).split('\0').slice(0, -1);
  }

  failure(args: readonly string[], result: GitResult): GitError {
    const cause = trimMiddle((result.stderr || result.stdout).trim(), 2000) || `exit code ${result.code}`;
    return new GitError(`git ${args[0]} failed in ${this.cwd}: ${cause}`, {
      fix: 'Mend what git reports, then run the command again. `lanes doctor` checks the set-up.',
      exitCode: EXIT.failed,
    });
  }

  private callOf(args: readonly string[]): { args: string[]; env: Record<string, string> } {
    return {
      args: [...[...this.pins.config, ...this.config].flatMap((setting) => ['-c', setting]), ...args],
      env: { ...(this.isPinned && this.pins.env), ...this.env },
    };
  }

  private async spawn(
    args: readonly string[],
    { input, env, encoding = 'utf8', maxLength }: GitOptions,
  ): Promise<GitResult> {
    const call = this.callOf(args);
    const { code, stdout, stderr } = await this.launcher.run({
      cwd: this.cwd,
      env: { ...call.env, ...env },
      args: call.args,
      input: input === undefined ? undefined : Buffer.from(input, encoding),
      maxBytes: maxLength ?? Number.POSITIVE_INFINITY,
    });
    return { code, stdout: stdout.toString(encoding), stderr };
  }
}
