import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { childEnvironment } from '../exec/environment.ts';
import { findProgram } from '../exec/find-program.ts';
import { codeOf, LanesError, messageOf } from '../support/errors.ts';
import { isOutOfHandles, requireHandles } from '../support/handles.ts';
import { formatDuration } from '../support/text.ts';
import { type GitExit, runGit } from './process.ts';

export interface GitOptions {
  input?: string;
  env?: Record<string, string>;
  /** `latin1` passes any bytes through unchanged, in both directions. */
  encoding?: 'utf8' | 'latin1';
  /** Output past this many bytes is dropped without an error. */
  maxLength?: number;
  /** An open file that takes the output, which is then not returned. */
  outputFile?: number;
  timeoutMs?: number;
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

/** These errors mean that another git process was briefly in the way and nothing was done, so the call is retried. */
const CONTENTION = /Unable to create '.*\.lock': File exists|failed to read .*commondir/;
const MAX_TRIES = 6;
const TIMEOUT_MS = 30 * 60_000;
/** Git's exit code for a fatal error. */
const FATAL = 128;

/** Keeps the user's own git settings in force. A `Git` shares this object with every `Git` derived from it. */
export interface Pins {
  /** Settings for every call. */
  config: readonly string[];
  /** Variables for the calls that read, write or merge a lane's files. */
  env: Record<string, string>;
}

interface Context {
  /** The path of git, so that no call has to search PATH for it. */
  program: string;
  /** The environment that this process passes on. The pinned variables override it, and `env` overrides those. */
  inherited: Record<string, string>;
  env: Record<string, string>;
  config: readonly string[];
  isPinned: boolean;
  signal?: AbortSignal;
}

export function gitError(cwd: string, args: readonly string[], reason: string, cause?: unknown): LanesError {
  const command = args.find((arg) => /^\w[\w-]*$/.test(arg)) ?? args[0];
  return new LanesError('git-failed', { command: command ?? '', cwd, output: reason }, { cause });
}

/** Runs git in one folder. */
export class Git {
  private constructor(
    readonly cwd: string,
    readonly pins: Pins,
    private readonly context: Context,
  ) {}

  /** `marker` is added to the environment of every git process that this `Git`, or one derived from it, starts. */
  static at(cwd: string, marker: Record<string, string> = {}): Git {
    const inherited = childEnvironment({ ...PLAIN_ENV, ...marker });
    // Git has accepted the repository by now, but a `safe.directory` for the checkout does not cover its git folder.
    const config = [...PLAIN_CONFIG, `safe.directory=${cwd}`];
    const program = findProgram('git') ?? 'git';
    return new Git(cwd, { config: [], env: {} }, { program, inherited, env: {}, config, isPinned: false });
  }

  /** Returns a `Git` for another folder, with more variables and settings. */
  in(cwd: string, env: Record<string, string> = {}, config: readonly string[] = []): Git {
    const { context } = this;
    return new Git(cwd, this.pins, {
      ...context,
      env: { ...context.env, ...env },
      config: [...context.config, ...config],
    });
  }

  /** Returns a `Git` that ignores what lanes have changed in git's shared config and `info/`. It needs a `GIT_DIR`. */
  pinned(): Git {
    return new Git(this.cwd, this.pins, { ...this.context, isPinned: true });
  }

  /**
   * Returns a `Git` whose calls end git and its children when `signal` aborts, and then reject with an `AbortError`.
   * Use it only for work that can be done again from the start, and never to save work or to move the target.
   */
  withSignal(signal: AbortSignal | undefined): Git {
    return new Git(this.cwd, this.pins, { ...this.context, signal });
  }

  /** Returns stdout, and throws when git fails. */
  async output(args: readonly string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (result.code !== 0) throw this.failure(args, result);
    return result.stdout;
  }

  /** Returns stdout without its last newline. */
  async line(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.output(args, options)).replace(/\n$/, '');
  }

  /** Returns the fields of `-z` output. */
  async fields(args: readonly string[], options?: GitOptions): Promise<string[]> {
    return (await this.output(args, options)).split('\0').slice(0, -1);
  }

  /**
   * Runs a command whose exit code 1 means "no" or "not found", and returns undefined for that answer.
   * Otherwise it returns stdout without its last newline, and throws for every other exit code.
   */
  async query(args: readonly string[]): Promise<string | undefined> {
    const result = await this.attempt(args);
    if (result.code > 1) throw this.failure(args, result);
    return result.code === 0 ? result.stdout.replace(/\n$/, '') : undefined;
  }

  /**
   * Returns git's exit code with its output. The caller must throw `failure` for any code that is not an answer.
   * This throws when there is no exit code, because git could not be started, was killed or timed out.
   */
  async attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    for (let tries = 1; ; tries++) {
      const result = await this.run(args, options);
      if (result.code === 0 || tries === MAX_TRIES || !CONTENTION.test(result.stderr)) return result;
      await sleep(20 * 2 ** tries, undefined, { signal: this.context.signal });
    }
  }

  /**
   * Lets git write straight to this process's stdout. The reader may be a pager, so there is no time limit, Ctrl-C
   * reaches git, and a reader that quits early is not an error.
   */
  async print(args: readonly string[]): Promise<void> {
    requireHandles();
    const options = { cwd: this.cwd, env: this.environment() };
    const child = spawn(this.context.program, this.withConfig(args), {
      ...options,
      stdio: ['ignore', 'inherit', 'pipe'],
    });
    const [stderr] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    if (child.exitCode !== 0 && child.signalCode !== 'SIGPIPE')
      throw this.failure(args, { code: child.exitCode ?? FATAL, stdout: '', stderr });
  }

  failure(args: readonly string[], { code, stdout, stderr }: GitResult): LanesError {
    return gitError(this.cwd, args, (stderr || stdout).trim() || `exit code ${code}`);
  }

  private withConfig(args: readonly string[]): string[] {
    return [...[...this.pins.config, ...this.context.config].flatMap((setting) => ['-c', setting]), ...args];
  }

  private environment(extra?: Record<string, string>): Record<string, string> {
    const { inherited, env, isPinned } = this.context;
    return { ...inherited, PWD: this.cwd, ...(isPinned && this.pins.env), ...env, ...extra };
  }

  private async run(args: readonly string[], options: GitOptions): Promise<GitResult> {
    const { input, env, encoding = 'utf8', maxLength, outputFile, timeoutMs = TIMEOUT_MS } = options;
    let exit: GitExit;
    try {
      exit = await runGit({
        program: this.context.program,
        cwd: this.cwd,
        env: this.environment(env),
        args: this.withConfig(args),
        input: input === undefined ? undefined : Buffer.from(input, encoding),
        maxBytes: maxLength,
        outputFile,
        signal: this.context.signal,
        timeoutMs,
      });
    } catch (error) {
      const isSpawnError = error instanceof Error && 'syscall' in error;
      if (!isSpawnError || isOutOfHandles(error)) throw error;
      // This is how `git -C` reports a missing folder.
      if (codeOf(error) === 'ENOTDIR' || !existsSync(this.cwd))
        return { code: FATAL, stdout: '', stderr: 'the folder does not exist' };
      throw gitError(this.cwd, args, `it could not be started (${messageOf(error)})`, error);
    }
    const { code, killedBy, timedOut, stdout, stderr } = exit;
    if (timedOut) throw gitError(this.cwd, args, `it timed out after ${formatDuration(timeoutMs)}`);
    if (code === null) throw gitError(this.cwd, args, `it was killed by ${killedBy}\n${stderr}`.trim());
    return { code, stdout: stdout.toString(encoding), stderr };
  }
}
