import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Check } from '../board/types.ts';
import { findPorts } from '../process/ports.ts';
import { runChild } from '../process/run-child.ts';
import type { ChildResult } from '../process/types.ts';
import type { Workspace } from '../project/workspace.ts';
import { formatDuration, oneLine, printable, trimMiddle } from '../support/text.ts';

/** Where and how the user's commands run. */
export interface Place {
  ws: Workspace;
  cwd: string;
  env: Record<string, string | undefined>;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface FailedCommand {
  command: string;
  timedOut: boolean;
  /** Such as `` `npm test` exited with 1 ``. */
  summary: string;
  output: string;
}

const MOST_OUTPUT = 6000;

export function excerpt(output: string): string {
  return trimMiddle(printable(output).trim(), MOST_OUTPUT);
}

/** Throws when the place's signal stops it. */
async function runCommand(place: Place, command: string, logFile: string): Promise<ChildResult> {
  const { ws, ...how } = place;
  place.signal?.throwIfAborted();
  mkdirSync(dirname(logFile), { recursive: true, mode: 0o700 });
  appendFileSync(logFile, `$ ${command}\n`, { mode: 0o600 });
  const result = await runChild({ ...how, command, logFile, guardian: ws.guardian });
  place.signal?.throwIfAborted();
  return result;
}

export function failureOf(command: string, result: ChildResult, timeoutMs: number): FailedCommand | undefined {
  if (result.ending === 'exited' && result.exitCode === 0) return undefined;
  const timedOut = result.ending === 'timeout';
  const ending = timedOut ? `timed out after ${formatDuration(timeoutMs)}` : `exited with ${result.exitCode}`;
  const summary = `\`${oneLine(command, 120)}\` ${result.ending === 'not-started' ? 'could not start' : ending}`;
  return { command, timedOut, summary, output: excerpt(result.output) };
}

/** Runs them in order into one log, and stops at the first that fails. */
export async function runCommands(
  place: Place,
  commands: readonly string[],
  logFile: string,
): Promise<FailedCommand | undefined> {
  for (const command of commands) {
    const failed = failureOf(command, await runCommand(place, command, logFile), place.timeoutMs);
    if (failed) return failed;
  }
  return undefined;
}

/** As `runCommands`, with a log and a record for each. */
export async function runChecks(
  place: Place,
  commands: readonly string[],
  tree: string,
  logFor: (number: number) => string,
): Promise<{ checks: Check[]; failed?: FailedCommand }> {
  const checks: Check[] = [];
  for (const command of commands) {
    const log = logFor(checks.length + 1);
    const result = await runCommand(place, command, log);
    const failed = failureOf(command, result, place.timeoutMs);
    // A check that traps the time-out's signal and exits 0 has not passed.
    checks.push({ command, exitCode: failed && result.exitCode === 0 ? null : result.exitCode, tree, log });
    if (failed) return { checks, failed };
  }
  return { checks };
}

/** Holds ten ports against every other lane and candidate of this board while `action` runs. */
export async function withPorts<T>({ board, token }: Workspace, action: (first: number) => Promise<T>): Promise<T> {
  const isTaken = (first: number): boolean => board.ports.get(String(first)) !== undefined;
  for (;;) {
    const first = await findPorts(isTaken, board.dir);
    if (!board.transact(() => !isTaken(first) && board.ports.put(String(first), { token, first }))) continue;
    try {
      return await action(first);
    } finally {
      board.ports.delete(String(first));
    }
  }
}
