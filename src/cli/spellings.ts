// Adjustments before and after yargs, for the command lines that it would read differently from what Laneway promises.
import type { Arguments } from 'yargs';

/** No argument of a process can contain this character, so removing it always restores the word. */
export const ESCAPE = '\0';

/** What yargs knows of a command's flags: `key` lists them all, and `narg` those that need a value. */
export interface DeclaredFlags {
  key: Record<string, boolean>;
  narg: Record<string, number>;
  boolean: string[];
}

/** The values of this flag are another program's flags, which may be spelt like Laneway's. */
const FORWARDED_FLAG = 'args';

export const isFlag = (word: string): boolean => /^-\S/.test(word);

export const spellingOf = (key: string): string => (key.length === 1 ? `-${key}` : `--${key}`);

/**
 * Separates the command's name from the other words, so that it can be put first: yargs does not know a command's flags
 * until it has seen the name. `help <command>` becomes `<command> --help`.
 */
export function splitCommand(words: readonly string[]): { name: string | undefined; others: string[] } {
  let at = 0;
  while (isFlag(words[at] ?? '')) at += words[at] === '-C' ? 2 : 1;
  const others = words.toSpliced(at, 1);
  return words[at] === 'help' ? splitCommand(['--help', ...others]) : { name: words[at], others };
}

/**
 * Hides text that yargs would interpret. It takes a final `help` for `--help`, `true` or `false` for the value of the
 * switch before it, and `-` or `- a list` for a flag, and it strips the quotes from a value after `=`.
 */
export function escapeText(word: string): string {
  if (isFlag(word)) return word.replace(/^[^=]+=(?!(true|false)$)/, `$&${ESCAPE}`);
  return /^(-|(help|true|false)$)/.test(word) ? ESCAPE + word : word;
}

export const unescapeText = (text: string): string => text.replaceAll(ESCAPE, '');

export function unescapeArguments(args: Arguments): void {
  const restore = (value: unknown): unknown => (typeof value === 'string' ? unescapeText(value) : value);
  for (const [key, value] of Object.entries(args))
    args[key] = Array.isArray(value) ? value.map(restore) : restore(value);
}

/**
 * In `add --paths=a login`, yargs would take `login` for a second path. It is the command's argument unless that has
 * been given already, so it moves to the front. `parse` is yargs's reading of the words that come before it.
 */
export function argumentFirst(words: string[], parse: (words: string[]) => Arguments): string[] {
  const start = words.findIndex((word, at) => !isFlag(word) && /^--[^=]+=/.test(words[at - 1] ?? ''));
  if (start < 0 || !isFlag(words[0] ?? '')) return words;
  const before = parse(words.slice(0, start));
  if (before._.length > 0 || 'file' in before || '--' in before) return words;
  const nextFlag = words.findIndex((word, at) => at > start && isFlag(word));
  const moved = words.slice(start, nextFlag < 0 ? undefined : nextFlag);
  return [...moved, ...words.toSpliced(start, moved.length)];
}

/** Finds a flag that took the next flag for its value, as in `--prompt --paths src/`. `args` is still escaped. */
export function findMissingValue(args: Arguments, declared: DeclaredFlags): string | undefined {
  const flags = ['--', '-h', ...Object.keys(declared.key).map(spellingOf)];
  for (const key of Object.keys(declared.narg).filter((each) => each !== FORWARDED_FLAG)) {
    const taken = flags.find((flag) => [args[key]].flat().includes(flag));
    if (taken) return `${spellingOf(key)} needs a value. To give it ${taken}, write ${spellingOf(key)}=${taken}.`;
  }
  return undefined;
}

/**
 * Finds a flag that yargs accepts but would misread: `--merge=yes` as false, `--no-prompt` as the prompt "false", and
 * `--id b` as an argument that the real one then replaces. `words` and `args` are still escaped.
 */
export function findMisusedFlag(
  words: readonly string[],
  args: Arguments,
  declared: DeclaredFlags,
  positionals: readonly string[],
): string | undefined {
  const values = new Set(Object.values(args).flat());
  for (const [at, word] of words.entries()) {
    if (!isFlag(word) || values.has(word)) continue;
    const [, flag = '', key = '', attached] = /^(--?([^=]*))(?:=(.*))?$/s.exec(word) ?? [];
    if (declared.boolean.includes(key) && attached?.startsWith(ESCAPE)) return `${flag} takes no value.`;
    if (key.startsWith('no-') && [...Object.keys(declared.narg), ...positionals].includes(key.slice(3)))
      return `Unknown flag ${flag}.`;
    if (!positionals.includes(key)) continue;
    // `plan` and `run` also accept their file as `--file`, which is how `add` and `split` spell it.
    if (key !== 'file') return `Unknown flag ${flag}.`;
    const file = attached ?? words[at + 1] ?? '';
    if (unescapeText(file) === '') return '--file needs a value.';
    if (args.file !== file) return 'Give only one task file.';
  }
  return undefined;
}
