// Tab completion. yargs provides the scripts and completes commands and flags, and this adds task ids and other values.
import { resolve } from 'node:path';
import type { Arguments, FallbackCompletionFunction } from 'yargs';
import { HARNESSES, taskIdsIn } from '../api/index.ts';
import { LanesError } from '../support/errors.ts';
import { COMPLETION_FLAG, createCli, folderOf, outputOf } from './parser.ts';
import { type LoadedCommand, loadCommand, nameOf, positionalsOf } from './registry.ts';
import { ESCAPE, escapeText, splitCommand, unescapeText } from './spellings.ts';

export const SHELLS = ['bash', 'zsh'] as const;
type Shell = (typeof SHELLS)[number];

const TAKES_TASK_IDS = ['id', 'ids', 'after', 'only'];
const SUGGESTIONS: Record<string, readonly string[]> = {
  shell: SHELLS,
  agent: HARNESSES,
  review: HARNESSES,
  scope: ['strict', 'grow'],
};

/** Stands for the word at the cursor, to see which flag or argument yargs assigns it to. */
const CURSOR = `${ESCAPE}cursor`;
/** yargs's own command for printing a script, which `lanes completion <shell>` calls. */
const SCRIPT_COMMAND = 'completion-script';
const LOAD_COMPDEF = '(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }';

/** yargs chooses its script, and the format of its candidates, by these variables. */
function selectShell(shell: Shell): void {
  process.env.SHELL = shell;
  delete process.env.ZSH_NAME;
}

export function completionScript(shell: Shell): string {
  selectShell(shell);
  const cli = createCli(undefined).completion(SCRIPT_COMMAND, false);
  return (
    outputOf(cli, [SCRIPT_COMMAND])
      .replaceAll(SCRIPT_COMMAND, `completion ${shell}`)
      // SHELL names the login shell, which need not be the one that runs the script.
      .replace(`lanes ${COMPLETION_FLAG}`, `SHELL=${shell} $&`)
      .replace(/^ *(?=compdef )/m, `$&${LOAD_COMPDEF}\n$&`)
      .trimEnd()
  );
}

/** Answers yargs's scripts, which pass the words of the line as they are typed. */
export async function completeForScript(typed: readonly string[]): Promise<string[]> {
  if (process.env.SHELL?.includes('zsh'))
    return complete('zsh', typed.map(unquote), (value) => value.replace(/[\\:]/g, '\\$&'));
  // Bash splits a word at each colon, which an id may contain, and replaces only the last part.
  const words = typed.join(ESCAPE).replaceAll(`${ESCAPE}:${ESCAPE}`, ':').split(ESCAPE).map(unquote);
  const kept = (words.at(-1) ?? '').length - unquote(typed.at(-1) ?? '').length;
  // The script inserts a candidate as it is, and an id may contain `$(…)`.
  return complete('bash', words, (value) => value.slice(kept).replace(/[^\p{L}\p{N}_.:@%+=-]/gu, '\\$&'));
}

/**
 * Answers the scripts that Laneway 0.1 printed, which users have saved in their shell's start-up file. They pass the
 * line up to the cursor, and for bash the end of it that will be replaced. They quote the candidates themselves.
 */
export async function completeForSavedScript(line: string, replaced: string | undefined): Promise<string[]> {
  const shellWord = /(?:\\.?|'[^']*'?|"(?:\\.|[^"\\])*"?|[^\s\\'"])+/gs;
  // The added character makes a word at the cursor even if nothing is typed there yet.
  const words = (`${line}${ESCAPE}`.match(shellWord) ?? []).slice(1).map((word) => unescapeText(unquote(word)));
  const current = words.at(-1) ?? '';
  const kept = replaced === undefined ? 0 : Math.max(0, current.length - unquote(replaced).length);
  const candidates = await complete('bash', words, (value) => value);
  return candidates.map((candidate) => candidate.slice(kept));
}

/** Removes quotes and backslashes, as the shell will. Nothing is expanded. */
function unquote(word: string): string {
  return word.replace(
    /\\(.?)|'([^']*)'?|"((?:\\.|[^"\\])*)"?/gs,
    (_, escaped, single, double) => escaped ?? single ?? double.replace(/\\([$`"\\])/g, '$1'),
  );
}

/** Returns the candidates for the last of `words`. If there are none, the shell offers files. */
async function complete(shell: Shell, words: string[], quote: (value: string) => string): Promise<string[]> {
  selectShell(shell);
  const current = words.at(-1) ?? '';
  const { name, others } = splitCommand(words.slice(0, -1));
  const command = await loadCommand(name);
  if ((name !== undefined && !command) || others.at(-1) === '-C' || others.includes('--')) return [];
  // After `help`, only a command's name is left to complete.
  const before = [...(name ? [name] : []), ...others.filter((word) => word !== '--help').map(escapeText)];
  const wantsFlag = current.startsWith('-');

  const matches = (candidate: string): boolean => candidate.startsWith(current);
  const offer: FallbackCompletionFunction = (_current, args: Arguments, completeByDefault, done) => {
    if (wantsFlag || !command) return completeByDefault((_error, all = []) => done(all.filter(matches)));
    const values = valuesAtCursor(command, args).filter((value) => matches(value) && !others.includes(value));
    done(values.map(quote));
  };
  const cli = createCli(command)
    .completion(SCRIPT_COMMAND, false, offer)
    // A line that is still being typed is seldom valid.
    .fail(() => {});
  const output = outputOf(cli, [COMPLETION_FLAG, 'lanes', ...before, wantsFlag ? current : CURSOR]);
  return output.split('\n').filter(Boolean);
}

function valuesAtCursor(command: LoadedCommand, args: Arguments): readonly string[] {
  const flag = Object.keys(args).find((key) => key !== '_' && [args[key]].flat().includes(CURSOR));
  const positionals = positionalsOf(command);
  // `args._` starts with `lanes` and the command's name, and ends with the cursor.
  const position = args._.length - 3;
  const key = flag ?? positionals[position] ?? (command.command.includes('..') ? positionals.at(-1) : undefined) ?? '';
  const isNewId = key === 'id' && nameOf(command) === 'add';
  if (!TAKES_TASK_IDS.includes(key) || isNewId) return SUGGESTIONS[key] ?? [];
  return taskIds(resolve(unescapeText(folderOf(args) ?? '.')));
}

function taskIds(cwd: string): string[] {
  try {
    return taskIdsIn(cwd);
  } catch (error) {
    // Outside a repository there are no ids, and an error would garble the line being typed.
    if (error instanceof LanesError) return [];
    throw error;
  }
}
