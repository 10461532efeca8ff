import { reviewerOf } from '../../domain/choices.ts';
import type { AgentChoice } from '../../domain/settings.ts';
import { patchBetween } from '../../git/changes.ts';
import { savePass } from '../../store/evidence.ts';
import type { Fault, Pass } from '../../store/types.ts';
import { listSome, oneLine, plural, trimMiddle } from '../../support/text.ts';
import { addUsage } from '../../support/usage.ts';
import { BudgetSpent, budgetLeft } from './budget.ts';
import { undoTraces } from './byproducts.ts';
import { callAgent, QuotaReached, requireQuota } from './call-agent.ts';
import { MOST_EVIDENCE } from './commands.ts';
import { type LiveLane, laneOf } from './live-lane.ts';
import { reviewerPrompt } from './prompts.ts';

const MOST_PATCH = 200_000;

/** Asks the reviewer, if the task has one. The executor cannot mend a missing verdict, so the reviewer is asked again. */
export async function review(live: LiveLane, verified: Pass): Promise<Pass> {
  const { ws, task } = live;
  const agent = reviewerOf(task.spec, ws.settings);
  const { base, tree } = laneOf(task);
  if (!agent || (verified.review?.verdict === 'approve' && verified.review.tree === tree)) return verified;

  const patch = await patchBetween(ws.git, base, tree, MOST_PATCH);
  const cut =
    Buffer.byteLength(patch) >= MOST_PATCH
      ? `\n[The rest is left out. The change starts from ${base}: read the files.]`
      : '';
  const prompt = reviewerPrompt(ws, task, agent, patch + cut, verified.checks);
  let pass = verified;
  for (let tries = 1; ; tries++) {
    const budget = budgetLeft(live);
    if (budget && budget.usd <= 0) throw new BudgetSpent(budget.fault);
    pass = await askReviewer(live, pass, agent, prompt, tries === 1 ? 'review' : `review-${tries}`);
    if (pass.fault?.cause !== 'no-verdict' || tries > ws.settings.retry.agent) return pass;
  }
}

async function askReviewer(
  live: LiveLane,
  before: Pass,
  agent: AgentChoice,
  prompt: string,
  name: string,
): Promise<Pass> {
  const { ws, task, worktree } = live;
  requireQuota(live, agent);
  live.enter('review');
  const { failure, verdict, session, costUsd, tokens } = await callAgent(live, {
    agent: live.located(agent),
    role: 'review',
    name,
    prompt,
  });
  const spent = savePass(ws.board, task, { ...before, fault: null, ...addUsage(before, { costUsd, tokens }) });
  const edited = await undoTraces(ws, task, worktree, 'the reviewer', { strict: true });
  live.signal.throwIfAborted();
  if (failure?.kind === 'quota') throw new QuotaReached(agent.name, failure.message, failure.resetAt);
  const budget = failure?.kind === 'budget' && budgetLeft(live);
  if (budget) throw new BudgetSpent(budget.fault);

  const valid = failure || edited.length > 0 ? null : verdict;
  const faultOf = (): Fault | null => {
    const final = { evidence: '', final: true } as const;
    const noVerdict = (summary: string): Fault => ({ reason: 'review', cause: 'no-verdict', summary, ...final });
    if (failure?.kind === 'blocked')
      return { reason: 'agent', summary: `The reviewer is blocked: ${oneLine(failure.message, 400)}`, ...final };
    if (edited.length > 0) return noVerdict(`The reviewer edited ${listSome(edited)}, so its verdict is void.`);
    if (!valid) return noVerdict(`The reviewer gave no verdict${failure ? `: ${oneLine(failure.message, 400)}` : '.'}`);
    if (valid.verdict === 'approve') return null;
    const evidence = trimMiddle(valid.defects.map((defect) => `- ${defect}`).join('\n'), MOST_EVIDENCE);
    return {
      reason: 'review',
      summary: `The reviewer rejected the change, with ${plural(valid.defects.length, 'defect')}.`,
      evidence,
    };
  };
  return {
    ...spent,
    fault: faultOf(),
    review: {
      agent: agent.name,
      verdict: valid?.verdict ?? null,
      defects: valid?.defects ?? [],
      tree: laneOf(task).tree,
      session: session?.id ?? null,
      costUsd,
      log: live.passFile(`${name}.log`),
    },
  };
}
