import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import * as z from 'zod';
import type { CommitId } from '../domain/ids.ts';
import type { AgentChoice } from '../domain/settings.ts';
import type { Variables } from '../exec/environment.ts';
import type { ChildResult } from '../exec/types.ts';
import type { Git } from '../git/git.ts';
import { addUsage, type Session, type Tokens, UNKNOWN_USAGE, type Usage } from '../support/usage.ts';
import type { Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

export type CostReporting = 'yes' | 'no' | 'maybe';

export interface Launch {
  args: string[];
  env?: Variables;
  /** Variables that are set only if the user has not set them. */
  defaultEnv?: Variables;
}

export interface Answer {
  stdout: string;
  stderr: string;
}

/** What an adapter can use to prepare a call. */
export interface Launcher {
  /** The harness's whole environment. */
  variables: Variables;
  /** Writes a private file that the harness can read and that is deleted after the call. Returns its path. */
  writeFile(name: string, content: string): string;
  /** Runs the harness with other arguments, to learn something about it. Throws `LaunchFailure` if that fails. */
  ask(args: readonly string[]): Promise<Answer>;
}

/** Thrown while a call is prepared. It becomes the call's failure. */
export class LaunchFailure extends Error {
  constructor(readonly failure: AgentFailure) {
    super(failure.message);
  }
}

/** Where a reviewer's rules come from: a commit of the target, and the user's checkout for untracked files. */
export interface RuleSource {
  git: Git;
  commit: CommitId;
  checkout: string;
  /** The paths under review. */
  changed: readonly string[];
}

/** Everything that Laneway knows about one harness, which is a built-in agent program. The prompt goes to its stdin. */
export interface Adapter {
  npmPackage: string;
  reportsCost: CostReporting;
  /** The signal that stops the harness, if SIGTERM would lose something. What it has started still gets SIGTERM. */
  stopSignal?: NodeJS.Signals;
  /** What the harness itself must write outside the worktree, such as its conversations and its login. */
  state(variables: Variables): { folders: string[]; files?: string[] };
  /** Returns the project's rules by file name. Set this if the harness does not load them for a reviewer. */
  reviewRules?(source: RuleSource): Promise<Map<string, string>>;
  launch(request: AgentRequest, launcher: Launcher): Launch | Promise<Launch>;
  /**
   * Returns the arguments that open a conversation in the interactive interface. They keep those of the user's `args`
   * that it accepts, because these may name the provider, or the folder of the conversations.
   */
  attachArgs(agent: AgentChoice, session: string, cwd: string): string[];
  /** Returns the handler for the JSON events of one call. */
  reader(transcript: Transcript, request: AgentRequest): (event: unknown) => void;
  /** Identifies a failure that the harness reports only through stderr or its exit code. */
  diagnose(child: ChildResult): AgentFailure | null;
  /** Records the refused tools that the harness reports only through stderr. */
  readStderr?(stderr: string, transcript: Transcript): void;
}

export function homeOf({ HOME }: Variables): string {
  return HOME || homedir();
}

/** Creates these folders, because a sandbox can open only one that exists. Leaves out any that cannot be created. */
export function existingFolders(folders: readonly string[]): string[] {
  // A relative path is inside the worktree, which is writable already.
  return folders.filter(isAbsolute).filter((folder) => {
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      return true;
    } catch {
      return false;
    }
  });
}

/** Returns the flag and its value, or an empty list if there is no value. */
export function option(flag: string, value: string | number | undefined): string[] {
  return value === undefined ? [] : [flag, String(value)];
}

export function hasOption(args: readonly string[], flags: readonly string[]): boolean {
  return args.some((word) => isOneOf(word, flags));
}

/**
 * Removes these flags and their values. Harnesses get no positional arguments, so every bare word is a flag's value.
 */
export function withoutOptions(args: readonly string[], flags: readonly string[]): string[] {
  let dropping = false;
  return args.filter((word) => {
    if (word.startsWith('-')) dropping = isOneOf(word, flags);
    return !dropping;
  });
}

function isOneOf(word: string, flags: readonly string[]): boolean {
  return flags.some((flag) => word === flag || word.startsWith(`${flag}=`));
}

/**
 * Returns one call's share of a running total. If the total went down, it was not cumulative, and is returned as it is.
 */
export function tokensSince(before: Tokens | null | undefined, total: Tokens): Tokens {
  if (!before) return total;
  const share = {
    input: total.input - before.input,
    cached: total.cached - before.cached,
    output: total.output - before.output,
  };
  return Object.values(share).some((count) => count < 0) ? total : share;
}

export function costSince(before: number | null | undefined, total: number): number {
  return before && before <= total ? total - before : total;
}

/** Treats a cost of 0 as unknown, because some harnesses print 0 for a model that is not in their price table. */
export function knownPrice(costUsd: number): number | null {
  return costUsd > 0 ? costUsd : null;
}

/** Returns the session after a call, with the call's usage added to that of the session that it resumed. */
export function sessionAfter(id: string | undefined, resumed: Session | undefined, call: Usage): Session | null {
  const current = id ?? resumed?.id;
  if (current === undefined) return null;
  return { id: current, ...addUsage(resumed ?? UNKNOWN_USAGE, call) };
}

// Harnesses change their events often, so a field that is missing or has a new shape gets a default. That keeps the
// rest of the event usable.

export const text = z.string().catch('');
export const count = z.number().nonnegative().catch(0);
export const amount = z.number().nonnegative().nullable().catch(null);
export const flag = z.boolean().catch(false);
export const anything = z.unknown().optional();

export function maybe<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodNullable<Schema>> {
  return schema.nullable().catch(null);
}

/** The text of a message, whose content is either a list of typed blocks or one string. */
export const blocks = z
  .union([z.string().transform((whole) => [{ type: 'text', text: whole }]), z.array(z.object({ type: text, text }))])
  .transform((parts) => parts.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n'))
  .catch('');
