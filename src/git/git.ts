import { setTimeout as sleep } from 'node:timers/promises';
import { childEnvironment } from '../process/environment.ts';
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

export class GitError extends LanesError {}

/** Runs git in one folder. */
export class Git {
  private constructor(
    private readonly launcher: Launcher,
    readonly cwd: string,
    private readonly env: Record<string, string>,
    private readonly config: readonly string[],
  ) {}

  /** `marker` goes into the environment of every process that is started for this one and for those made from it. */
  static at(cwd: string, marker: Record<string, string> = {}): Git {
    return new Git(new Launcher(childEnvironment({ ...PLAIN_ENV, ...marker })), cwd, {}, PLAIN_CONFIG);
  }

  in(cwd: string, env: Record<string, string> = {}, config: readonly string[] = []): Git {
    return new Git(this.launcher, cwd, { ...this.env, ...env }, [...this.config, ...config]);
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

  private async spawn(
    args: readonly string[],
    { input, env, encoding = 'utf8', maxLength }: GitOptions,
  ): Promise<GitResult> {
    const { code, stdout, stderr } = await this.launcher.run({
      cwd: this.cwd,
      env: { ...this.env, ...env },
      args: [...this.config.flatMap((setting) => ['-c', setting]), ...args],
      input: input === undefined ? undefined : Buffer.from(input, encoding),
      maxBytes: maxLength ?? Number.POSITIVE_INFINITY,
    });
    return { code, stdout: stdout.toString(encoding), stderr };
  }
}
