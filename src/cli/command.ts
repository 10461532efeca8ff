import type { Argv } from 'yargs';

/** What every command is given besides its own arguments. */
export interface Context {
  /** The folder that `-C` names, or else the current one. */
  cwd: string;
  json: boolean;
  /** The words after `--`. */
  rest: string[];
  /** From the first call on, Ctrl-C aborts this signal in place of ending the process, so that the command can tidy up. */
  interruption(): AbortSignal;
}

export interface Command<Args = unknown> {
  options(yargs: Argv): Argv<Args>;
  /** Each a command line without `lanes`, and what it does. */
  examples: [string, string][];
  /** Giving nothing means exit code 0. */
  run(args: Args, context: Context): Promise<number | undefined> | Promise<void>;
}

export function defineCommand<Args>(command: Command<Args>): Command<Args> {
  return command;
}
