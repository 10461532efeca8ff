// What `open` and `attach` share.
import type { Laneway, TaskStatus } from '../api/index.ts';
import type { ExitCode } from '../support/messages.ts';
import { EXIT } from '../support/messages.ts';
import { shellQuote } from '../support/text.ts';
import { note } from './print/output.ts';

export function notOpened({ detail }: TaskStatus, signal: AbortSignal): ExitCode {
  note(detail ?? '');
  return signal.aborted ? EXIT.stopped : EXIT.failed;
}

/** Runs a program in an open lane on this terminal, and returns its exit code. */
export async function workInLane(lanes: Laneway, id: string, command: [string, ...string[]]): Promise<number> {
  const exitCode = await lanes.runInLane(id, command);
  note(`${id} is still open. When it is done, run \`lanes finish ${shellQuote(id)}\`.`);
  return exitCode;
}
