import yargs, { type Arguments, type Argv, type CommandModule } from 'yargs';
import manifest from '../../package.json' with { type: 'json' };
import type { LanesError } from '../support/errors.ts';
import { usageError } from '../support/errors.ts';
import { didYouMean } from '../support/suggest.ts';
import { oneLine } from '../support/text.ts';
import { print, printAll } from './print/output.ts';
import { COMMANDS, type LoadedCommand, loadCommand, nameOf, positionalsOf } from './registry.ts';
import {
  argumentFirst,
  type DeclaredFlags,
  escapeText,
  findMissingValue,
  findMisusedFlag,
  spellingOf,
  splitCommand,
  unescapeArguments,
  unescapeText,
} from './spellings.ts';

declare module 'yargs' {
  interface Argv<T> {
    getOptions(): DeclaredFlags;
  }
}

interface Invocation {
  command: LoadedCommand;
  args: Arguments;
  /** The folder that `-C` names. */
  folder: string | undefined;
  json: boolean;
  /** The words after `--`. */
  rest: string[];
}

/** The flag with which yargs's completion scripts ask for candidates. */
export const COMPLETION_FLAG = '--get-yargs-completions';

const MAX_HELP_WIDTH = 110;

function withGlobalFlags(): Argv {
  return yargs()
    .scriptName('lanes')
    .locale('en')
    .parserConfiguration({
      'camel-case-expansion': false,
      'dot-notation': false,
      'nargs-eats-options': true,
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'populate--': true,
    })
    .option('C', { type: 'string', nargs: 1, describe: 'Run as if started in this folder' })
    .option('json', { type: 'boolean', describe: 'Print only JSON on stdout' })
    .help('help', 'Print this help')
    .alias('help', 'h')
    .version('version', 'Print the version', manifest.version);
}

/** Registers every command. Only `loaded`, the one that the command line names, needs its builder and a handler. */
export function createCli(loaded: LoadedCommand | undefined, handler: (args: Arguments) => void = () => {}): Argv {
  const builder = (cli: Argv): Argv => {
    loaded?.builder?.(cli);
    // An example takes a whole line, because one that is wrapped in a column cannot be pasted.
    for (const [line, meaning] of loaded?.examples ?? []) cli.example(`# ${meaning}\n$0 ${line}`, '');
    return cli.group([], 'Options:').group(['C', 'json', 'help', 'version'], 'Global options:');
  };
  const modules = COMMANDS.map(({ command, describe }): CommandModule => ({ command, describe, builder, handler }));
  return withGlobalFlags()
    .usage('$0 <command> [options]')
    .usage('\nRuns several coding agents on one repository, and lands their work one verified task at a time.')
    .command(modules)
    .epilogue('New here? `lanes demo` shows it at work. `lanes <command> --help` has examples.')
    .wrap(Math.min(process.stdout.columns || MAX_HELP_WIDTH, MAX_HELP_WIDTH));
}

/** Returns the folder that the last `-C` names. */
export function folderOf(args: Arguments): string | undefined {
  return [args.C as string | string[] | undefined].flat().at(-1);
}

/** Parses the words, and returns what yargs would print: the help, the version or completions. */
export function outputOf(cli: Argv, words: readonly string[]): string {
  let printed = '';
  cli.parseSync(words, {}, (_error, _args, output) => {
    printed = output;
  });
  return printed;
}

/** Returns the command to run, or undefined if the help, the version or completions were asked for and printed. */
export async function parseArguments(argv: readonly string[]): Promise<Invocation | undefined> {
  if (argv[0] === COMPLETION_FLAG) {
    const { completeForScript } = await import('./completion.ts');
    return void printAll(await completeForScript(argv.slice(2)));
  }
  const { name, others } = splitCommand(argv);
  const command = await loadCommand(name);
  const escaped = others.map(escapeText);
  // An unknown command is parsed alone, so that it is an error even with `--help`.
  const words = name === undefined ? escaped : [escapeText(name), ...(command ? inOrder(command, escaped) : [])];

  let invocation: Invocation | undefined;
  // The caller runs the command after the parse, so `fail` sees only errors of usage.
  const cli = createCli(command, (args) => {
    // yargs lays out the help after every handler, in case it is needed later. That is far quicker without wrapping.
    cli.wrap(null);
    const rest = (args['--'] ?? []) as string[];
    invocation = command && { command, args, folder: folderOf(args), json: args.json === true, rest };
  });
  const fail = (message: string): void => {
    // yargs still converts the flags' values after it has printed the help or the version.
    if (cli.parsed && (cli.parsed.argv.help || cli.parsed.argv.version)) return;
    throw parseError(unescapeText(message), name, command, cli.getOptions());
  };
  cli
    .strict()
    .recommendCommands()
    .middleware((args) => {
      // Otherwise a flag's `coerce` would run first, and complain of a value that was never given.
      const parseError = cli.parsed ? cli.parsed.error : null;
      if (parseError) return fail(parseError.message);
      const declared = cli.getOptions();
      const problem =
        findMissingValue(args, declared) ??
        findMisusedFlag(words, args, declared, command ? positionalsOf(command) : []);
      if (problem) fail(problem);
    }, true)
    .middleware(unescapeArguments, true)
    .check((args) => !args['--'] || !command || command.takesRest || noRest(command))
    .fail(fail);

  const output = outputOf(cli, words);
  // With no command and no flag that prints anything, the answer is the help.
  if (!invocation) print(output || outputOf(createCli(undefined), ['--help']));
  return invocation;
}

function inOrder(command: LoadedCommand, words: string[]): string[] {
  return argumentFirst(words, (before) => {
    // The real parse reports any error.
    const cli = withGlobalFlags().help(false).version(false);
    return (command.builder?.(cli) ?? cli).fail(() => {}).parseSync(before);
  });
}

function noRest(command: LoadedCommand): string {
  return `\`lanes ${nameOf(command)}\` takes no words after "--". If they belong to a command, put all of it in quotes.`;
}

function parseError(
  message: string,
  name: string | undefined,
  command: LoadedCommand | undefined,
  declared: DeclaredFlags,
): LanesError {
  const fix = command
    ? `Run \`lanes ${name} --help\` for its flags and examples.`
    : 'Run `lanes --help` to list the commands.';
  if (name === undefined || command) return usageError(explain(message, command, declared), { fix });
  const suggestion = message.startsWith('Did you mean') ? ` ${message}` : '';
  return usageError(`There is no command "${oneLine(name, 60)}".${suggestion}`, { fix });
}

/** Adds what yargs's message leaves out: the usage line, a flag's dashes, or the flag that was probably meant. */
function explain(message: string, command: LoadedCommand | undefined, declared: DeclaredFlags): string {
  if (message.startsWith('Not enough non-option')) return `An argument is missing: lanes ${command?.command}.`;
  const lacksValue = /^Not enough arguments following: (.*)/.exec(message)?.[1];
  if (lacksValue) return `${spellingOf(lacksValue)} needs a value.`;
  const unknown = /^Unknown arguments?: ([^,]*)/.exec(message)?.[1];
  if (unknown === undefined) return oneLine(message, 400);
  const positionals = command ? positionalsOf(command) : [];
  const flags = Object.keys(declared.key).filter((key) => !positionals.includes(key));
  const hint = didYouMean(unknown, flags.map(spellingOf)) || (command ? ' Quote text that has spaces.' : '');
  return `${oneLine(message, 120)}.${hint}`;
}
