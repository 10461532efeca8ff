import yargs, { type Argv } from 'yargs';
import manifest from '../../package.json' with { type: 'json' };
import { LanesError } from '../support/errors.ts';
import { didYouMean } from '../support/suggest.ts';
import type { Command } from './command.ts';
import { text } from './flags.ts';
import { COMMANDS, type Entry, loadCommand, nameOf } from './registry.ts';

export interface Invocation {
  command: Command;
  args: { C?: string; json?: boolean; '--'?: unknown[] };
}

const MOST_COLUMNS = 110;

/** Gives the command to run, or undefined when the help or the version was asked for and has been printed. */
export async function parseArguments(argv: readonly string[]): Promise<Invocation | undefined> {
  let chosen: { entry: Entry; command: Command; parser: Argv } | undefined;
  let invocation: Invocation | undefined;
  const parser = yargs(argv.length > 0 ? argv : ['--help'])
    .scriptName('lanes')
    .locale('en')
    .usage(
      'Runs several coding agents on one repository, and lands their work one verified task at a time.\n\nUsage: lanes <command> [flags]',
    )
    .parserConfiguration({
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'nargs-eats-options': true,
      'populate--': true,
    })
    .option('C', text('Run as if started in this folder'))
    .option('json', { type: 'boolean', describe: 'Print only JSON on stdout' })
    .version(manifest.version)
    .alias('help', 'h')
    .epilogue('New here? `lanes demo` shows it at work. `lanes <command> --help` has examples.')
    .wrap(Math.min(process.stdout.columns || MOST_COLUMNS, MOST_COLUMNS))
    .strict()
    .demandCommand(1, 'No command was given')
    .exitProcess(false)
    .fail((message, error) => {
      throw error instanceof LanesError ? error : usageError(message ?? error.message, chosen);
    });

  for (const entry of COMMANDS) {
    const build = async (inner: Argv): Promise<Argv<unknown>> => {
      const command = await loadCommand(entry);
      chosen = { entry, command, parser: inner };
      for (const [line, meaning] of command.examples) inner.example(`# ${meaning}\nlanes ${line}`, '');
      return command.options(inner);
    };
    parser.command(entry.usage, entry.summary as string, build, (args) => {
      invocation = chosen && { command: chosen.command, args: args as Invocation['args'] };
    });
  }
  await parser.parseAsync();
  return invocation;
}

function usageError(message: string, chosen: { entry: Entry; parser: Argv } | undefined): LanesError {
  const unknown = /^Unknown arguments?: ([^,]*)/.exec(message)?.[1];
  if (!chosen) {
    const names = COMMANDS.filter(({ summary }) => summary).map(nameOf);
    const cause = unknown ? `There is no command "${unknown}".${didYouMean(unknown, names)}` : `${message}.`;
    return new LanesError(cause, { fix: 'Run `lanes --help` to list the commands.' });
  }
  const flags = Object.keys((chosen.parser as Argv & { getOptions(): { key: object } }).getOptions().key).map(
    (flag) => `--${flag}`,
  );
  const isMissing = message.startsWith('Not enough non-option arguments');
  const cause = isMissing
    ? `An argument is missing: lanes ${chosen.entry.usage}`
    : message.replace(/\s+/g, ' ').replace(/\.$/, '');
  return new LanesError(`${cause}.${unknown ? didYouMean(`--${unknown}`, flags) : ''}`, {
    fix: `Run \`lanes ${nameOf(chosen.entry)} --help\` for its flags and examples.`,
  });
}
