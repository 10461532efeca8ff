import { spawnSync } from 'node:child_process';

const PREAMBLE = 'set -e; lanes_status() { return "$1"; }; ';
/** `set -e` lets `a && b` and `! a` fail unheeded. This fails in their place, unless the script has said `set +e`. */
const HEED_STATUS = 'lanes_status $?; ';

const scripts = new Map<string, string>();

/** A command of several lines, made to stop at the first that fails. Lines keep their numbers. */
export function stoppingAtFailure(command: string): string {
  if (!command.trim().includes('\n')) return command;
  const script = scripts.get(command) ?? PREAMBLE + topLevelCommands(command).join(`\n${HEED_STATUS}`);
  scripts.set(command, script);
  return script;
}

function topLevelCommands(script: string): string[] {
  const commands: string[] = [];
  for (const line of script.split('\n')) {
    const last = commands.at(-1);
    if (last === undefined || isComplete(last)) commands.push(line);
    else commands[commands.length - 1] = `${last}\n${line}`;
  }
  return commands;
}

/** An open here-document or a continued line would swallow the closing brace. Nothing is run. */
function isComplete(text: string): boolean {
  return spawnSync('/bin/sh', ['-n', '-c', `{ :\n${text}\n}`], { stdio: 'ignore' }).status === 0;
}
