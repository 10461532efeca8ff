import type { Argv } from 'yargs';

/** What every command is given besides its own arguments. */
export interface Context {
  /** The folder that `-C` names, or else the current one. */
  cwd: string;
  json: boolean;
  /** The words after `--`. */
  rest: string[];
  /** After the first call, Ctrl-C aborts this signal instead of ending the process, so the command can clean up. */
  interruption(): AbortSignal;
}

/** The part of a yargs command module that is loaded on demand. Its name and description are in `registry.ts`. */
export interface Command<Args = object> {
  builder?(yargs: Argv): Argv<Args>;
  /** Each is a command line without `lanes`, and what it does. */
  examples: [string, string][];
  /** Returns the exit code, or nothing for 0. */
  handler(args: Args, context: Context): Promise<number | undefined> | Promise<void>;
}

/** Infers the handler's arguments from the builder. */
export function defineCommand<Args = object>(command: Command<Args>): Command<Args> {
  return command;
}
