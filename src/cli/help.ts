import type { Command } from './command.ts';
import { COMMANDS, type Entry } from './registry.ts';
import { type FlagShape, GLOBAL_FLAGS, type Signature, spelling } from './signature.ts';

const MOST_COLUMNS = 110;
const NARROWEST_TEXT = 30;

const VALUE_NAMES: Record<string, string> = {
  C: 'folder',
  file: 'file',
  out: 'file',
  paths: 'paths',
  after: 'ids',
  only: 'ids',
  timeout: 'time',
  'older-than': 'time',
  run: 'command',
  verify: 'command',
  agent: 'name',
  model: 'name',
  review: 'agent',
  budget: 'usd',
  parallel: 'n',
  passes: 'n',
  'max-passes': 'n',
  rounds: 'n',
  args: 'word',
  scope: 'rule',
};

type Row = [term: string, meaning: string];

function flagRow({ name, short, takes, describe = '' }: FlagShape): Row {
  const value = VALUE_NAMES[name] ?? 'text';
  const after = { nothing: '', one: ` <${value}>`, 'one or none': ` [${value}]`, many: ` <${value}..>` }[takes];
  return [`${short ? `${spelling(short)}, ` : ''}${spelling(name)}${after}`, describe];
}

function section(title: string, rows: Row[]): string[] {
  const margin = Math.max(...rows.map(([term]) => term.length)) + 4;
  const room = Math.max(NARROWEST_TEXT, Math.min(process.stdout.columns || MOST_COLUMNS, MOST_COLUMNS) - margin);
  const wrapped = (text: string): string[] => text.match(new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S+`, 'g')) ?? [];
  const lines = rows.map(([term, text]) => `  ${term}`.padEnd(margin) + wrapped(text).join(`\n${' '.repeat(margin)}`));
  return rows.length > 0 ? ['', `${title}:`, ...lines] : [];
}

export function overview(): string[] {
  return [
    'Usage: lanes <command> [flags]',
    '',
    'Runs several coding agents on one repository, and lands their work one verified task at a time.',
    ...section(
      'Commands',
      COMMANDS.flatMap(({ usage, summary }): Row[] => (summary ? [[usage, summary]] : [])),
    ),
    ...section('Flags of every command', GLOBAL_FLAGS.map(flagRow)),
    '',
    'New here? `lanes demo` shows it at work. `lanes <command> --help` has examples.',
  ];
}

export function commandHelp({ usage, summary }: Entry, { examples }: Command, signature: Signature): string[] {
  return [
    `Usage: lanes ${usage} [flags]`,
    ...(summary ? ['', `${summary}.`] : []),
    ...section(
      'Arguments',
      signature.positionals.map(({ name, describe }) => [name, describe]),
    ),
    ...section('Flags', signature.flags.filter(({ describe }) => describe).map(flagRow)),
    ...section('Flags of every command', GLOBAL_FLAGS.map(flagRow)),
    ...(examples.length > 0 ? ['', 'Examples:'] : []),
    ...examples.flatMap(([line, meaning]) => [`  # ${meaning}`, `  lanes ${line}`]),
  ];
}
