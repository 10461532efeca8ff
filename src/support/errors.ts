import type { ErrorCode, ExitCode, FactsOf } from './messages.ts';
import { EXIT, wordingOf } from './messages.ts';

interface ErrorOptions {
  /** `file` or `file:line`, for an error in a file. */
  where?: string;
  cause?: unknown;
}

/** An error that is shown to the user as one message, with no stack trace. */
export class LanesError<Code extends ErrorCode = ErrorCode> extends Error {
  /** What the user should do next: a sentence, with the command where there is one. */
  readonly fix: string;
  readonly where: string | undefined;
  readonly exitCode: ExitCode;

  constructor(
    readonly code: Code,
    readonly facts: FactsOf<Code>,
    { where, cause }: ErrorOptions = {},
  ) {
    const [message, fix, exitCode = EXIT.usage] = wordingOf(code, facts);
    super(message, { cause });
    this.fix = fix;
    this.where = where;
    this.exitCode = exitCode;
  }

  /** Returns the same error, placed in a file. */
  at(where: string | undefined): LanesError<Code> {
    return new LanesError(this.code, this.facts, { where, cause: this });
  }
}

/** For a task file, a setting or a pattern that cannot be accepted. */
export function inputError(message: string, { fix, ...options }: ErrorOptions & { fix: string }): LanesError {
  return new LanesError('invalid-input', { message, fix }, options);
}

/** For a command line that cannot be carried out. */
export function usageError(message: string, { fix, cause }: { fix: string; cause?: unknown }): LanesError {
  return new LanesError('usage', { message, fix }, { cause });
}

export function hasCode<Code extends ErrorCode>(error: unknown, ...codes: Code[]): error is LanesError<Code> {
  return error instanceof LanesError && codes.includes(error.code);
}

export function messageOf(error: unknown): string {
  if (error instanceof LanesError) return `${error.where ? `${error.where}: ` : ''}${error.message}\n${error.fix}`;
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system or SQLite error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Whether `error` only says that `signal` has cut the work short. */
export function isAbortBy(signal: AbortSignal, error: unknown): boolean {
  return signal.aborted && error instanceof Error && error.name === 'AbortError';
}

/** Whether an error is neither one that Laneway raised for the user, nor one that the system reported. */
export function isBug(error: unknown): boolean {
  return !(error instanceof LanesError) && !/^E[A-Z0-9]+$/.test(codeOf(error) ?? '');
}

/** Runs `action`, and gives this location to an error that has none. */
export function withLocation<T>(where: string | undefined, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof LanesError) || error.where) throw error;
    throw error.at(where);
  }
}
