/** The process exit codes. Where several apply, the first in this list wins. */
export const EXIT = { stopped: 130, usage: 2, limit: 4, stalled: 3, failed: 1, waiting: 5, done: 0 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

interface LanesErrorOptions {
  /** What the user should do next: a sentence, with the command where there is one. */
  fix: string;
  /** `file` or `file:line`, for an error in a file. */
  where?: string;
  exitCode?: ExitCode;
  cause?: unknown;
}

/** An error that is shown to the user as one message, with no stack trace. */
export class LanesError extends Error {
  readonly fix: string;
  readonly where: string | undefined;
  readonly exitCode: ExitCode;

  constructor(message: string, { fix, where, exitCode = EXIT.usage, cause }: LanesErrorOptions) {
    super(message, { cause });
    this.fix = fix;
    this.where = where;
    this.exitCode = exitCode;
  }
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
