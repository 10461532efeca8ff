import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { TreeId } from '../domain/ids.ts';
import type { Check } from '../domain/records.ts';
import type { HookName, Settings } from '../domain/settings.ts';
import { describeDeniedWrite } from '../exec/denied-write.ts';
import type { Variables } from '../exec/environment.ts';
import { failureExcerpt } from '../exec/failure-excerpt.ts';
import { followLog } from '../exec/log.ts';
import { runChild } from '../exec/run-child.ts';
import type { Sandbox } from '../exec/sandbox.ts';
import type { ChildResult, ProcessTracker } from '../exec/types.ts';
import { writePrivate } from '../support/files.ts';
import { formatDuration, oneLine } from '../support/text.ts';

/** Where and how the user's commands run. */
export interface CommandOptions {
  cwd: string;
  env: Variables;
  sandbox?: Sandbox;
  timeoutMs: number;
  signal?: AbortSignal;
  tracker: ProcessTracker;
}

export interface FailedCommand {
  command: string;
  timedOut: boolean;
  /** For example, `` `npm test` exited with 1 ``. */
  summary: string;
  output: string;
}

/** How much of a failure's output goes on the board and into a prompt. */
export const MAX_EVIDENCE_LENGTH = 6000;

/** Runs one command, and throws if the signal aborts it. */
async function runCommand(
  options: CommandOptions,
  command: string,
  logFile: string,
  script = command,
): Promise<{ exitCode: number | null; failed?: FailedCommand }> {
  options.signal?.throwIfAborted();
  mkdirSync(dirname(logFile), { recursive: true, mode: 0o700 });
  appendFileSync(logFile, `$ ${command}\n`, { mode: 0o600 });
  const log = followLog(logFile);
  log.read();
  const result = await runChild({ ...options, command: script, logFile });
  options.signal?.throwIfAborted();
  if (result.ending === 'exited' && result.exitCode === 0) return { exitCode: 0 };
  // A command that traps the timeout signal and exits with 0 has not passed.
  return {
    exitCode: result.ending === 'exited' ? result.exitCode : null,
    failed: failureOf(options, command, result, log.read()),
  };
}

function failureOf(
  { cwd, timeoutMs, sandbox }: CommandOptions,
  command: string,
  result: ChildResult,
  output: string,
): FailedCommand {
  const timedOut = result.ending === 'timeout';
  const ending = timedOut ? `timed out after ${formatDuration(timeoutMs)}` : `exited with ${result.exitCode}`;
  const denial = describeDeniedWrite(output, sandbox);
  const summary = `\`${oneLine(command, 120)}\` ${result.ending === 'not-started' ? 'could not start' : ending}${denial ? ` (${denial})` : ''}`;
  const relative = output.replaceAll(`file://${cwd}/`, './').replaceAll(`${cwd}/`, './');
  return { command, timedOut, summary, output: failureExcerpt(relative, MAX_EVIDENCE_LENGTH) };
}

/** Runs the commands in order with a shared log, and stops at the first failure. */
export async function runCommands(
  options: CommandOptions,
  commands: readonly string[],
  logFile: string,
  { asChecks = false } = {},
): Promise<FailedCommand | undefined> {
  for (const command of commands) {
    const { failed } = await runCommand(options, command, logFile, asChecks ? withFailFast(command) : command);
    if (failed) return failed;
  }
  return undefined;
}

/** The change that checks run on, and what to do when one fails. */
export interface CheckSubject {
  tree: TreeId;
  /** The paths that differ from `LANES_BASE`. */
  changed: readonly string[];
  retries: number;
  onFlake(command: string): void;
}

export interface CheckResult {
  check: Check;
  failed?: FailedCommand;
}

/** Runs one check, and again after a failure as often as `retries` allows. Every attempt goes into the log. */
export async function runCheck(
  options: CommandOptions,
  command: string,
  log: string,
  { tree, changed, retries, onFlake }: CheckSubject,
): Promise<CheckResult> {
  const list = log.replace(/(\.log)?$/, '.changed');
  // A name with a line break would otherwise read as two paths.
  writePrivate(list, changed.map((path) => `${/[\n\r]/.test(path) ? JSON.stringify(path) : path}\n`).join(''));
  const withList = { ...options, env: { ...options.env, LANES_CHANGED: list } };
  for (let attempt = 0; ; attempt++) {
    const { exitCode, failed } = await runCommand(withList, command, log, withFailFast(command));
    const check = { command, exitCode, tree, log };
    if (failed && attempt < retries) continue;
    if (failed || attempt === 0) return { check, failed };
    onFlake(command);
    return { check: { ...check, flaky: true } };
  }
}

export function runHook(
  options: CommandOptions,
  hooks: Settings['hooks'],
  name: HookName,
  logFile: string,
  env: Variables = {},
): Promise<FailedCommand | undefined> {
  // A failing `passEnd` hook fails the pass, like a check.
  const asChecks = name === 'passEnd';
  // Hooks are the user's own commands, and may use the checkout and the board.
  const hookOptions = { ...options, sandbox: undefined, env: { ...options.env, LANES_HOOK: name, ...env } };
  return runCommands(hookOptions, hooks[name] ?? [], logFile, { asChecks });
}

const PREAMBLE = 'set -e; lanes_status() { return "$1"; }; ';
/**
 * `set -e` ignores a failure of `a && b` or `! a`. This prefix turns it into an error, unless `set +e` is in effect.
 */
const CHECK_STATUS = 'lanes_status $?; ';

/** `a && exit 1` and `a && . file` are conditionals, in which `a` is allowed to fail. */
const CONDITION = /&&\s*(\{[^}]*\bexit\b|exit\b|(\.|source|export)\s)/;

const scripts = new Map<string, string>();

/** Rewrites a multi-line command so that it stops at the first failing line. Line numbers are preserved. */
export function withFailFast(command: string): string {
  if (!command.trim().includes('\n')) return command;
  const script = scripts.get(command) ?? PREAMBLE + topLevelCommands(command).map(withStatusCheck).join('\n');
  scripts.set(command, script);
  return script;
}

function withStatusCheck(command: string, index: number, all: readonly string[]): string {
  const previous = all[index - 1];
  return previous === undefined || CONDITION.test(previous) ? command : CHECK_STATUS + command;
}

/** Splits a script into commands. Blank lines and comments stay with the preceding command. */
function topLevelCommands(script: string): string[] {
  const commands: string[] = [];
  for (const line of script.split('\n')) {
    const last = commands.at(-1);
    if (last === undefined || (/^\s*[^\s#]/.test(line) && isComplete(last))) commands.push(line);
    else commands[commands.length - 1] = `${last}\n${line}`;
  }
  return commands;
}

/** Checks the syntax without running anything. An open here-document or a continued line swallows the closing brace. */
function isComplete(text: string): boolean {
  return spawnSync('/bin/sh', ['-n', '-c', `{ :\n${text}\n}`], { stdio: 'ignore' }).status === 0;
}
