import type { InferredOptionTypes, Options } from 'yargs';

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

type Declared = Record<string, Options>;

/** Plain data, so that help and completion need not load yargs. */
export interface Command<Positionals extends Declared = Declared, Flags extends Declared = Declared> {
  /** By their names in the registry's usage line. */
  positionals?: Positionals;
  flags?: Flags;
  /** Each a command line without `lanes`, and what it does. */
  examples: [string, string][];
  /** Giving nothing means exit code 0. */
  run(
    args: InferredOptionTypes<Positionals> & InferredOptionTypes<Flags>,
    context: Context,
  ): Promise<number | undefined> | Promise<void>;
}

export function defineCommand<
  Positionals extends Declared = Record<never, never>,
  Flags extends Declared = Record<never, never>,
>(command: Command<Positionals, Flags>): Command<Positionals, Flags> {
  return command;
}
