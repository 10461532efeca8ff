import { resolve } from 'node:path';
import { HARNESSES } from '../domain/settings.ts';
import { findRepository } from '../git/repository.ts';
import { Board } from '../store/board.ts';
import { LanesError } from '../support/errors.ts';
import { COMMANDS, loadCommand, nameOf } from './registry.ts';
import { type FlagShape, GLOBAL_FLAGS, signatureOf, spelling } from './signature.ts';
import { commandIn, readWords } from './words.ts';

export const SHELLS = ['bash', 'zsh'] as const;

const SHELL_WORD = /(?:\\.?|'[^']*'?|"(?:\\.|[^"\\])*"?|[^\s\\'"])+/gs;
const ID_NAMES = ['id', 'ids', 'after', 'only'];
const CHOICES: Record<string, readonly string[]> = {
  shell: SHELLS,
  agent: HARNESSES,
  review: HARNESSES,
  scope: ['strict', 'grow'],
};

/** Removes quotes and backslashes, as the shell will. Nothing is expanded. */
export function unquoted(word: string): string {
  return word.replace(
    /\\(.?)|'([^']*)'?|"((?:\\.|[^"\\])*)"?/gs,
    (_, escaped, single, double) => escaped ?? single ?? double.replace(/\\([$`"\\])/g, '$1'),
  );
}

/** The words that could end `line`, which is a command line up to the cursor. With none, the shell offers files. */
export async function completions(line: string, cwd: string): Promise<{ typed: string; words: string[] }> {
  // The mark makes a word of the cursor's place even where nothing is typed yet.
  const [, ...before] = (`${line}\0`.match(SHELL_WORD) ?? []).map(unquoted);
  const typed = before.pop()?.slice(0, -1) ?? '';
  const words = await candidates(before, typed.startsWith('-'), cwd);
  return { typed, words: words.filter((word) => word.startsWith(typed)) };
}

async function candidates(before: string[], wantsFlag: boolean, cwd: string): Promise<readonly string[]> {
  const spellings = (flags: FlagShape[]): string[] =>
    [...flags, ...GLOBAL_FLAGS].filter(({ describe }) => describe).map(({ name }) => spelling(name));
  const { name, others } = commandIn(before);
  if (before.at(-1) === '-C' || before.includes('--')) return [];
  if (name === undefined || name === 'help')
    return wantsFlag ? spellings([]) : COMMANDS.filter(({ summary }) => summary).map(nameOf);
  const entry = COMMANDS.find((each) => nameOf(each) === name);
  if (!entry) return [];
  const signature = signatureOf(entry, await loadCommand(entry));
  if (wantsFlag) return spellings(signature.flags);

  const { flags, positionals } = readWords([...others, '\0'], signature);
  const flag = flags.find(({ values }) => values.includes('\0'))?.flag;
  const positional = signature.positionals.find(({ isMany }, at) => isMany || at === positionals.length - 1);
  const wanted = (flag ?? positional)?.name ?? '';
  if (!ID_NAMES.includes(wanted) || (name === 'add' && !flag)) return CHOICES[wanted] ?? [];
  const folder = flags.findLast((each) => each.flag.name === 'C')?.values[0];
  return taskIds(resolve(cwd, folder ?? '.')).filter((id) => !before.slice(1).includes(id));
}

function taskIds(cwd: string): string[] {
  try {
    return new Board(findRepository(cwd).boardDir).tasks().map(({ id }) => id);
  } catch (error) {
    // Outside a repository there are no ids, and an error would garble the line being typed.
    if (error instanceof LanesError) return [];
    throw error;
  }
}
