import type { Options } from 'yargs';
import type { Command } from './command.ts';
import type { Entry } from './registry.ts';

export interface FlagShape {
  name: string;
  /** Its other spelling, of one letter. */
  short?: string;
  takes: 'nothing' | 'one' | 'one or none' | 'many';
  /** A flag without one is left out of the help and of completion. */
  describe?: string;
}

/** What a command takes. Parsing, help and completion all read this, so they cannot disagree. */
export interface Signature {
  positionals: { name: string; isRequired: boolean; isMany: boolean; describe: string }[];
  flags: FlagShape[];
}

export const GLOBAL_FLAGS: FlagShape[] = [
  { name: 'C', takes: 'one', describe: 'Run as if started in this folder' },
  { name: 'json', takes: 'nothing', describe: 'Print only JSON on stdout' },
  { name: 'help', short: 'h', takes: 'nothing', describe: 'Print this help' },
  { name: 'version', takes: 'nothing', describe: 'Print the version' },
];

export const spelling = (name: string): string => (name.length === 1 ? `-${name}` : `--${name}`);

export function signatureOf({ usage }: Entry, { positionals = {}, flags = {} }: Command): Signature {
  return {
    positionals: [...usage.matchAll(/([<[])(\w+)(\.\.)?/g)].map(([, bracket, name = '', dots]) => ({
      name,
      isRequired: bracket === '<',
      isMany: dots !== undefined,
      describe: positionals[name]?.describe ?? '',
    })),
    flags: Object.entries(flags).map(([name, flag]) => ({
      name,
      short: [flag.alias].flat()[0],
      takes: valuesTaken(flag),
      describe: flag.describe,
    })),
  };
}

function valuesTaken({ type, array, nargs }: Options): FlagShape['takes'] {
  if (type === 'boolean') return 'nothing';
  if (array) return 'many';
  return nargs ? 'one' : 'one or none';
}
