import { codeOf, EXIT, type ExitCode, LanesError, messageOf } from '../../support/errors.ts';
import { isDiskFailure } from '../../support/files.ts';
import { isOutOfHandles } from '../../support/handles.ts';
import { note, printJson, styled } from './output.ts';

/** Prints one message with the cause and the fix, and returns the exit code. */
export function printError(error: unknown, json: boolean): ExitCode {
  const { message, where, fix, exitCode } = explain(error);
  note([styled('red', 'error: '), where ? `${where}: ` : '', message], fix);
  if (process.env.LANES_DEBUG && error instanceof Error) note(error.stack ?? '');
  if (json) printJson({ error: { message, where: where ?? null, fix } }, { oneLine: true });
  return exitCode;
}

function explain(error: unknown): LanesError {
  if (isOutOfHandles(error)) {
    return new LanesError('Too many files are open: the limit of this shell (`ulimit -n`) is too low for this.', {
      fix: 'Run `ulimit -n 4096`, in a new terminal if that is refused, and then the command again. Fewer lanes need fewer files: `lanes run --parallel 1`. All work is kept.',
      exitCode: EXIT.failed,
    });
  }
  if (isDiskFailure(error)) {
    return new LanesError(`A write failed: ${error instanceof Error ? error.message : error}`, {
      fix: 'Make room on the disk (`lanes clean` frees what Laneway can), then run the command again. All work is kept.',
      exitCode: EXIT.failed,
    });
  }
  if (error instanceof LanesError) return error;
  const fix = codeOf(error)?.startsWith('E')
    ? 'Fix that, then run the command again. `lanes doctor` checks the set-up.'
    : 'This is a bug in Laneway. Run the command again with LANES_DEBUG=1 to see where, and report it.';
  return new LanesError(messageOf(error), { fix, exitCode: EXIT.failed });
}
