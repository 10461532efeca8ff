import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { failureExcerpt } from '../../exec/failure-excerpt.ts';
import { followLog } from '../../exec/read-log.ts';
import { runChild } from '../../exec/run-child.ts';
import type { ChildResult } from '../../exec/types.ts';
import type { Check } from '../../store/types.ts';
import { formatDuration, oneLine } from '../../support/text.ts';
import type { Workspace } from '../project/workspace.ts';
import { stoppingAtFailure } from './strict-script.ts';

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

/** The most of a failure's output that goes on the board and into a prompt. */
export const MOST_EVIDENCE = 6000;

/** Throws when the place's signal stops it. */
async function runCommand(
  place: Place,
  command: string,
  logFile: string,
  script = command,
): Promise<{ exitCode: number | null; failed?: FailedCommand }> {
  const { ws, ...how } = place;
  place.signal?.throwIfAborted();
  mkdirSync(dirname(logFile), { recursive: true, mode: 0o700 });
  appendFileSync(logFile, `$ ${command}\n`, { mode: 0o600 });
  const log = followLog(logFile);
  log.read();
  const result = await runChild({ ...how, command: script, logFile, guardian: ws.guardian });
  place.signal?.throwIfAborted();
  if (result.ending === 'exited' && result.exitCode === 0) return { exitCode: 0 };
  // A command that traps the time-out's signal and exits 0 has not passed.
  return {
    exitCode: result.ending === 'exited' ? result.exitCode : null,
    failed: failureOf(place, command, result, log.read()),
  };
}

function failureOf({ cwd, timeoutMs }: Place, command: string, result: ChildResult, output: string): FailedCommand {
  const timedOut = result.ending === 'timeout';
  const ending = timedOut ? `timed out after ${formatDuration(timeoutMs)}` : `exited with ${result.exitCode}`;
  const summary = `\`${oneLine(command, 120)}\` ${result.ending === 'not-started' ? 'could not start' : ending}`;
  const relative = output.replaceAll(`file://${cwd}/`, './').replaceAll(`${cwd}/`, './');
  return { command, timedOut, summary, output: failureExcerpt(relative, MOST_EVIDENCE) };
}

/** Runs them in order into one log, and stops at the first that fails. */
export async function runCommands(
  place: Place,
  commands: readonly string[],
  logFile: string,
  { asChecks = false } = {},
): Promise<FailedCommand | undefined> {
  for (const command of commands) {
    const { failed } = await runCommand(place, command, logFile, asChecks ? stoppingAtFailure(command) : command);
    if (failed) return failed;
  }
  return undefined;
}

/** Runs one check, only to learn whether it fails. */
export async function runCheck(place: Place, command: string, logFile: string): Promise<FailedCommand | undefined> {
  return (await runCommand(place, command, logFile, stoppingAtFailure(command))).failed;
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
    const { exitCode, failed } = await runCommand(place, command, log, stoppingAtFailure(command));
    checks.push({ command, exitCode, tree, log });
    if (failed) return { checks, failed };
  }
  return { checks };
}
