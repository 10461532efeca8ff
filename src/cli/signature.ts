import yargs from 'yargs';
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

/** The parts of a yargs instance that its published types leave out. */
interface Declarations {
  getOptions(): Record<'boolean' | 'array' | 'string', string[]> & {
    key: object;
    narg: Record<string, number>;
    alias: Record<string, string[]>;
  };
  getInternalMethods(): { getUsageInstance(): { getDescriptions(): Record<string, string | undefined> } };
}

export const spelling = (name: string): string => (name.length === 1 ? `-${name}` : `--${name}`);

export function signatureOf({ usage }: Entry, command: Command): Signature {
  const declared = command.options(yargs([]).help(false).version(false)) as unknown as Declarations;
  const { key, boolean, array, string, narg, alias } = declared.getOptions();
  const descriptions = declared.getInternalMethods().getUsageInstance().getDescriptions();
  const positionals = [...usage.matchAll(/([<[])(\w+)(\.\.)?/g)].map(([, bracket, name = '', dots]) => ({
    name,
    isRequired: bracket === '<',
    isMany: dots !== undefined,
    describe: descriptions[name] ?? '',
  }));
  const takes = (name: string): FlagShape['takes'] => {
    if (boolean.includes(name)) return 'nothing';
    if (array.includes(name)) return 'many';
    return string.includes(name) && !narg[name] ? 'one or none' : 'one';
  };
  const flags = Object.keys(key)
    .filter((name) => !positionals.some((positional) => positional.name === name))
    .map((name) => ({ name, short: alias[name]?.[0], takes: takes(name), describe: descriptions[name] }));
  return { positionals, flags };
}
