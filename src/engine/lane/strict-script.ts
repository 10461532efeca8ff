import { spawnSync } from 'node:child_process';

const PREAMBLE = 'set -e; lanes_status() { return "$1"; }; ';
/** `set -e` lets `a && b` and `! a` fail unheeded. This fails in their place, unless the script has said `set +e`. */
const HEED_STATUS = 'lanes_status $?; ';

/** `a && exit 1` and `a && . file` are conditions, in which `a` is meant to fail at times. */
const CONDITION = /&&\s*(\{[^}]*\bexit\b|exit\b|(\.|source|export)\s)/;

const scripts = new Map<string, string>();

/** A command of several lines, made to stop at the first that fails. Lines keep their numbers. */
export function stoppingAtFailure(command: string): string {
  if (!command.trim().includes('\n')) return command;
  const script = scripts.get(command) ?? PREAMBLE + topLevelCommands(command).map(heedingPrevious).join('\n');
  scripts.set(command, script);
  return script;
}

function heedingPrevious(command: string, index: number, all: readonly string[]): string {
  const previous = all[index - 1];
  return previous === undefined || CONDITION.test(previous) ? command : HEED_STATUS + command;
}

/** Blank lines and comments stay with the command before them. */
function topLevelCommands(script: string): string[] {
  const commands: string[] = [];
  for (const line of script.split('\n')) {
    const last = commands.at(-1);
    if (last === undefined || (/^\s*[^\s#]/.test(line) && isComplete(last))) commands.push(line);
    else commands[commands.length - 1] = `${last}\n${line}`;
  }
  return commands;
}

/** An open here-document or a continued line would swallow the closing brace. Nothing is run. */
function isComplete(text: string): boolean {
  return spawnSync('/bin/sh', ['-n', '-c', `{ :\n${text}\n}`], { stdio: 'ignore' }).status === 0;
}
