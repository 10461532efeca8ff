import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { runAgent } from '../../agents/run-agent.ts';
import type { AgentFailure } from '../../agents/types.ts';
import { valueAt } from '../../config/document.ts';
import type { TargetTree } from '../../domain/paths/tree.ts';
import type { AgentChoice } from '../../domain/settings.ts';
import { environmentIn } from '../../engine/environment/commands.ts';
import { sandboxFor } from '../../engine/environment/sandbox.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { portableEnvironment } from '../../exec/environment.ts';
import { LanesError, messageOf } from '../../support/errors.ts';
import { readIfExists } from '../../support/files.ts';
import { formatCost, oneLine, parseJson } from '../../support/text.ts';
import { addCost } from '../../support/usage.ts';
import { type Feedback, splitPrompt } from './prompt.ts';
import { type Proposal, proposalFrom, type Subject, tasksIn } from './proposal.ts';

export interface RoundsOptions {
  subject: Subject;
  agent: AgentChoice;
  rounds: number;
  budget: number | undefined;
  /** The worktree that the agent reads, and its files. */
  cwd: string;
  tree: TargetTree;
  logs: string;
  signal: AbortSignal;
  onRound(round: number, faults: readonly string[]): void;
}

export interface Outcome {
  /** The last valid answer. */
  proposal?: Proposal;
  /** Why the last round produced no proposal. */
  failure?: AgentFailure | { kind: 'invalid'; message: string };
  rounds: number;
  costUsd: number | null;
}

/** Asks the agent until its answer has no warnings, the warnings stop changing, or the rounds or the budget run out. */
export async function runRounds(ws: Workspace, options: RoundsOptions): Promise<Outcome> {
  const { subject, agent, budget, cwd, signal } = options;
  const { timeoutMs, silenceMs, lingerMs } = ws.settings;
  let outcome: Outcome = { rounds: 0, costUsd: null };
  let feedback: Feedback | undefined;
  for (let round = 1; round <= options.rounds; round++) {
    const budgetUsd = budget && budget - (outcome.costUsd ?? 0);
    if (budget && Number(budgetUsd) <= 0)
      return { ...outcome, failure: { kind: 'budget', message: `The budget of ${formatCost(budget)} is spent` } };
    options.onRound(round, feedback?.faults ?? []);
    const filePrefix = join(options.logs, `round-${round}`);
    const { failure, response, costUsd } = await runAgent({
      agent,
      cwd,
      checkout: ws.repo.checkout,
      filePrefix,
      budgetUsd,
      timeoutMs,
      silenceMs,
      lingerMs,
      signal,
      role: 'review',
      prompt: splitPrompt(subject, ws.settings, feedback),
      env: { ...environmentIn(ws, cwd), LANES_TASK: 'split', LANES_ROLE: 'review', LANES_PASS: String(round) },
      sandbox: sandboxFor(ws, cwd, portableEnvironment()),
      tracker: ws.tracker,
    });
    const before = outcome.proposal;
    outcome = { proposal: before, rounds: round, costUsd: addCost(outcome.costUsd, costUsd) };
    if (failure) return { ...outcome, failure };

    const answer = tasksInResultFile(`${filePrefix}.result.json`) ?? response;
    try {
      const proposal = proposalFrom(ws, subject, tasksIn(answer), options.tree);
      outcome.proposal = proposal;
      if (proposal.warnings.length === 0 || isDeepStrictEqual(proposal.warnings, before?.warnings)) break;
      feedback = { answer, faults: proposal.warnings, isValid: true };
    } catch (error) {
      if (!(error instanceof LanesError)) throw error;
      outcome.failure = { kind: 'invalid', message: `The last answer was refused: ${oneLine(error.message, 400)}` };
      feedback = { answer, faults: [oneLine(messageOf(error), 1000)], isValid: false };
    }
  }
  return outcome;
}

function tasksInResultFile(file: string): string | undefined {
  const tasks = valueAt(parseJson(readIfExists(file)?.trim() ?? ''), ['tasks']);
  return tasks ? JSON.stringify({ tasks }) : undefined;
}
