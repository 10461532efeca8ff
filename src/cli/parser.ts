import manifest from '../../package.json' with { type: 'json' };
import { LanesError } from '../support/errors.ts';
import { didYouMean } from '../support/suggest.ts';
import { oneLine } from '../support/text.ts';
import type { Command } from './command.ts';
import { commandHelp, overview } from './help.ts';
import { printAll } from './print/output.ts';
import { COMMANDS, type Entry, loadCommand, nameOf } from './registry.ts';
import { type Signature, signatureOf } from './signature.ts';
import { commandIn, readWords, type Words } from './words.ts';

interface Invocation {
  entry: Entry;
  command: Command;
  args: Record<string, unknown>;
  /** What `-C` names. */
  folder: string | undefined;
  json: boolean;
  /** The words after `--`. */
  rest: string[];
}

/** The one command that runs the words after `--`. */
const TAKES_REST = 'open';
const LIST_COMMANDS = 'Run `lanes --help` to list the commands.';

const has = ({ flags }: Words, name: string): boolean => flags.some(({ flag }) => flag.name === name);

/** Gives the command to run, or undefined when the help or the version was asked for and has been printed. */
export async function parseArguments(argv: readonly string[]): Promise<Invocation | undefined> {
  const { name, others } = commandIn(argv);
  if (name === 'help') return parseArguments(['--help', ...others]);
  if (name === undefined) {
    const words = readWords(others, { positionals: [], flags: [] });
    if (words.faults[0]) throw new LanesError(words.faults[0], { fix: LIST_COMMANDS });
    return void printAll(has(words, 'version') ? [manifest.version] : overview());
  }

  const entry = entryNamed(name);
  const command = await loadCommand(entry);
  const signature = signatureOf(entry, command);
  const words = readWords(others, signature);
  const [fault] = [...words.faults, ...positionalFaults(entry, signature, words)];
  // In `--prompt --help`, the flag may have been meant as the value.
  if (has(words, 'help') && words.faults.length === 0) return void printAll(commandHelp(entry, command, signature));
  if (has(words, 'version') && words.faults.length === 0) return void printAll([manifest.version]);
  const refuse = (cause: string): never => {
    throw new LanesError(cause, { fix: `Run \`lanes ${name} --help\` for its flags and examples.` });
  };
  if (fault) refuse(fault);
  const last = (wanted: string): Words['flags'][number] | undefined =>
    words.flags.findLast(({ flag }) => flag.name === wanted);
  const json = last('json');
  return {
    entry,
    command,
    args: { ...(await flagValues(command, words, refuse)), ...positionalValues(signature, words) },
    folder: last('C')?.values[0],
    json: json !== undefined && !json.isNegated && json.values[0] !== 'false',
    rest: words.rest,
  };
}

function entryNamed(name: string): Entry {
  const entry = COMMANDS.find((each) => nameOf(each) === name);
  if (entry) return entry;
  const names = COMMANDS.filter(({ summary }) => summary).map(nameOf);
  // `stat` is one slip from `start`, but is more likely `status` cut short.
  const [begun, ...others] = names.filter((each) => each.startsWith(name));
  const suggestion = didYouMean(begun && others.length === 0 ? begun : name, names);
  throw new LanesError(`There is no command "${oneLine(name, 60)}".${suggestion}`, { fix: LIST_COMMANDS });
}

function positionalFaults(entry: Entry, { positionals: wanted }: Signature, { positionals, rest }: Words): string[] {
  const extra = wanted.at(-1)?.isMany ? undefined : positionals[wanted.length];
  const usage = `lanes ${entry.usage}`;
  return [
    rest.length > 0 &&
      nameOf(entry) !== TAKES_REST &&
      `\`lanes ${nameOf(entry)}\` takes no words after "--". If they belong to a command, put all of it in quotes.`,
    wanted[positionals.length]?.isRequired && `An argument is missing: ${usage}.`,
    extra !== undefined && `"${oneLine(extra, 60)}" is one argument too many for ${usage}. Quote text that has spaces.`,
  ].filter((fault) => typeof fault === 'string');
}

// Yargs strips the quotes from some values that follow `=`.
const tied = (name: string, value: string): string[] =>
  value.startsWith('-') ? [`--${name}=${value}`] : [`--${name}`, value];

/** Has yargs apply the command's types. Each value is tied to its name, so that none is misread. */
async function flagValues(
  { flags: declared = {} }: Command,
  { flags }: Words,
  refuse: (cause: string) => never,
): Promise<object> {
  const flagWords = flags
    .filter(({ flag }) => flag.name in declared)
    .flatMap(({ flag: { name }, values, isNegated }) =>
      values.length > 0 ? values.flatMap((value) => tied(name, value)) : `--${isNegated ? 'no-' : ''}${name}`,
    );
  const defaults = Object.entries(declared).flatMap(([name, flag]) =>
    'default' in flag ? [[name, flag.default]] : [],
  );
  // Loading yargs takes most of a Node start.
  if (flagWords.length === 0) return Object.fromEntries(defaults);
  const { default: yargs } = await import('yargs');
  return yargs(flagWords)
    .locale('en')
    .help(false)
    .version(false)
    .parserConfiguration({ 'camel-case-expansion': false, 'dot-notation': false, 'parse-numbers': false })
    .options(declared)
    .fail((message, error) => refuse((message ?? error.message).replace(/\s+/g, ' ').replace(/\.?$/, '.')))
    .parseAsync();
}

function positionalValues({ positionals: wanted }: Signature, { positionals }: Words): object {
  return Object.fromEntries(
    wanted.map(({ name, isMany }, at) => [name, isMany ? positionals.slice(at) : positionals[at]]),
  );
}
