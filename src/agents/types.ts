import type { AgentChoice } from '../domain/settings.ts';
import type { Sandbox } from '../exec/sandbox.ts';
import type { ProcessTracker } from '../exec/types.ts';
import { type Session, type Tokens, UNKNOWN_USAGE } from '../support/usage.ts';

export type AgentEvent =
  | { type: 'session'; id: string }
  | { type: 'activity'; text: string }
  /** Something about the agent's set-up that the user should hear once. */
  | { type: 'warning'; text: string }
  /** What the call has cost so far. */
  | { type: 'cost'; costUsd: number };

export interface AgentRequest {
  agent: AgentChoice;
  /** Only `execute` may change files. `read` carries out a read-only task. */
  role: 'execute' | 'read' | 'review';
  cwd: string;
  /** The git folder of the worktree at `cwd`. */
  gitDir?: string;
  /** The user's checkout, whose agent settings a read-only call can trust, unlike the worktree's. */
  checkout?: string;
  prompt: string;
  /** The prefix of this call's files, to which `.prompt.md`, `.log`, `.raw.log` and `.result.json` are added. */
  filePrefix: string;
  env: Record<string, string | undefined>;
  sandbox?: Sandbox;
  resume?: Session;
  /** The call is aborted once it is known to have cost this much. */
  budgetUsd?: number;
  timeoutMs: number;
  /** How much of `timeoutMs` earlier calls for the same work have already used. */
  elapsedMs?: number;
  silenceMs: number;
  lingerMs: number;
  signal: AbortSignal;
  tracker: ProcessTracker;
  onEvent?: (event: AgentEvent) => void;
}

export type AgentFailure =
  | { kind: 'quota'; message: string; resetAt: number | null }
  /** The agent itself said that it needs a person. `blocked` is an error, such as a missing login. */
  | { kind: 'question'; message: string }
  | { kind: 'blocked' | 'crashed' | 'timeout' | 'budget' | 'lost-session' | 'aborted'; message: string };

export interface Verdict {
  verdict: 'approve' | 'reject';
  defects: string[];
}

export interface AgentResult {
  failure: AgentFailure | null;
  exitCode: number | null;
  response: string;
  session: Session | null;
  /** The cost and tokens cover this call only. */
  costUsd: number | null;
  tokens: Tokens | null;
  /** The tool calls that the harness refused, each as the tool's name and its subject. */
  denied: string[];
  /** A reviewer's answer, when it gave a well-formed one. */
  verdict: Verdict | null;
}

/** The result of a call that was never made. */
export function notCalled(failure: AgentFailure): AgentResult {
  return { failure, exitCode: null, response: '', session: null, denied: [], verdict: null, ...UNKNOWN_USAGE };
}
