import { isBug, LanesError, messageOf } from '../../support/errors.ts';
import { isDiskFailure } from '../../support/files.ts';
import { isOutOfHandles } from '../../support/handles.ts';
import type { ExitCode } from '../../support/messages.ts';
import { note, printJson, styled } from './output.ts';

/** Prints one message with the cause and the fix, and returns the exit code. */
export function printError(error: unknown, json: boolean): ExitCode {
  const { code, message, where, fix, exitCode } = explain(error);
  note([styled('red', 'error: '), where ? `${where}: ` : '', message], fix);
  if (process.env.LANES_DEBUG && error instanceof Error) note(error.stack ?? '');
  if (json) printJson({ error: { code, message, where: where ?? null, fix } }, { oneLine: true });
  return exitCode;
}

function explain(error: unknown): LanesError {
  if (isOutOfHandles(error)) {
    return new LanesError('too-many-files', {});
  }
  if (isDiskFailure(error)) {
    return new LanesError('write-failed', { cause: error instanceof Error ? error.message : String(error) });
  }
  if (error instanceof LanesError) return error;
  return new LanesError(isBug(error) ? 'bug' : 'system', { cause: messageOf(error) });
}
