import { ADAPTERS } from '../agents/adapters.ts';
import { runAgent } from '../agents/run-agent.ts';
import { type AgentEvent, type AgentFailure, type AgentRequest, type AgentResult, notCalled } from '../agents/types.ts';
import { executorOf, reviewerOf } from '../domain/choices.ts';
import type { Fault, Pass } from '../domain/records.ts';
import type { AgentChoice } from '../domain/settings.ts';
import { failureExcerpt } from '../exec/failure-excerpt.ts';
import { MAX_LOG_BYTES, readLogTail } from '../exec/log.ts';
import { changesBetween, patchBetween } from '../git/changes.ts';
import { isSparse } from '../git/sparse.ts';
import { formatList, oneLine, plural, trimMiddle } from '../support/text.ts';
import { awakeNow } from '../support/timer.ts';
import type { Session } from '../support/usage.ts';
import { addUsage, UNKNOWN_USAGE } from '../support/usage.ts';
import { undoSideEffects } from './checkpoint.ts';
import { MAX_EVIDENCE_LENGTH } from './commands.ts';
import type { ActivePass, Budget, BudgetShare, PassPause } from './job.ts';
import { PassPaused } from './job.ts';
import { executorPrompt, fenced, reviewerPrompt, taskContext } from './prompts.ts';
import { withProgressReports } from './watch.ts';

// A pass makes two kinds of call: one to the executor, which may be a plain command, and one to the reviewer.

const MAX_RESPONSE_LENGTH = 50_000;
const MAX_PATCH_BYTES = 200_000;
const MAX_RULES_LENGTH = 100_000;
const MAX_DENIED = 50;
const AGENT_LOG_TAIL_BYTES = 4000;
const ACTIVITY_INTERVAL_MS = 150;

/** Runs the task's agent or command once, and leaves its changes uncommitted. */
export async function execute(active: ActivePass, begun: Pass): Promise<Pass> {
  const { job, host } = active;
  const agent = executorOf(job.task.spec, job.settings);
  const name = agent ? 'agent' : 'run';
  const executor: AgentChoice = agent ?? { name, command: job.task.spec.run ?? '', args: [] };
  let pass = active.save({ ...begun, prompt: active.file(`${name}.prompt.md`), log: active.file(`${name}.log`) });
  const { session } = job.conversation;
  const worker = begun.worker ?? undefined;
  const toResume = agent && job.conversation.resume && session?.agent === agent.name ? session : undefined;
  const earlier = toResume?.worker === worker ? toResume : undefined;
  if (toResume && !earlier)
    host.tell('note', 'Its conversation is on another machine, so a new one starts from the work in the lane.');
  const reportSession = (now: Session): void =>
    host.report({ type: 'session', session: { ...now, agent: executor.name, worker } });
  let hasAnswered = false;

  const call = async (resume: Session | undefined): Promise<AgentResult> => {
    const result = await callAgent(active, {
      agent: executor,
      role: job.task.spec.readOnly ? 'read' : 'execute',
      name,
      prompt: agent ? executorPrompt(job, active.brief, agent, isSparse(host.worktree)) : taskContext(active.brief),
      resume,
      mayBeSilent: !agent,
      // The session is reported immediately, so that the conversation can be resumed after a crash.
      onSession: (id) => {
        hasAnswered = true;
        reportSession({ ...UNKNOWN_USAGE, ...resume, id });
      },
    });
    if (result.session) reportSession(result.session);
    pass = active.save({
      ...pass,
      exitCode: result.exitCode,
      session: result.session?.id ?? null,
      response: trimMiddle(result.response, MAX_RESPONSE_LENGTH),
      denied: [...new Set([...pass.denied, ...result.denied])].slice(0, MAX_DENIED),
      ...addUsage(pass, result),
    });
    return result;
  };

  active.enter('agent');
  const { failure } = await withProgressReports(active, async () => {
    const result = await call(earlier);
    const kind = result.failure?.kind;
    // Not every agent reports a lost session. Some just crash before they print a session id.
    if (!earlier || !(kind === 'lost-session' || (kind === 'crashed' && !hasAnswered))) return result;
    host.tell('note', 'The agent could not resume its conversation, so a new one starts from the work in the lane.');
    host.report({ type: 'session', session: null });
    return call(undefined);
  });
  active.throwIfAborted();
  pauseOnQuota(executor, failure);
  const fault = failure && executorFault(host.budget, failure, pass);
  if (fault && !agent && isSparse(host.worktree))
    host.tell('note', 'The lane is sparse. If the command lacked a folder, add it with `lanes edit --reads`.');
  return { ...pass, fault };
}

function executorFault(budget: Budget, { kind, message }: AgentFailure, { agent, log }: Pass): Fault {
  const who = agent ? 'The agent' : 'The command';
  const cause = oneLine(message, 400);
  const spent = kind === 'budget' && budget.remaining();
  if (spent) return spent.fault;
  const blocked: Fault = { reason: 'agent', summary: `${who} is blocked: ${cause}`, evidence: '', final: true };
  if (kind === 'blocked') return blocked;
  if (kind === 'question') return { ...blocked, question: message };
  // An agent's log includes failures that it recovered from, so only the end says why it stopped.
  const output = log ? readLogTail(log, agent ? AGENT_LOG_TAIL_BYTES : MAX_LOG_BYTES) : '';
  const evidence = failureExcerpt(output, MAX_EVIDENCE_LENGTH);
  return { reason: kind === 'timeout' ? 'timeout' : 'agent', summary: `${who} failed: ${cause}`, evidence };
}

/** Runs the review, if the task has one. A missing verdict is retried here, because the executor cannot fix it. */
export async function review(active: ActivePass, verified: Pass): Promise<Pass> {
  const { job, host } = active;
  const { base, tree } = active.lane;
  const agent = reviewerOf(job.task.spec, job.settings);
  if (!agent || (verified.review?.verdict === 'approve' && verified.review.tree === tree)) return verified;

  const patch = await patchBetween(host.git, base, tree, MAX_PATCH_BYTES);
  const isCut = Buffer.byteLength(patch) >= MAX_PATCH_BYTES;
  const rest = isCut ? `\n[The rest is left out. The change starts from ${base}: read the files.]` : '';
  const rules = await projectRules(active, agent);
  const prompt =
    rules + reviewerPrompt(job, active.brief, agent, patch + rest, verified.checks, isSparse(host.worktree));

  let pass = verified;
  for (let tries = 1; ; tries++) {
    const budget = host.budget.remaining();
    if (budget && budget.usd <= 0) throw new PassPaused({ outcome: 'budget', fault: budget.fault });
    const resetAt = host.quotaResetsAt(agent.name);
    if (resetAt) throw new PassPaused(pauseForKnownQuota(agent.name, resetAt));
    pass = await askReviewer(active, pass, { agent, prompt, name: tries === 1 ? 'review' : `review-${tries}` });
    if (pass.fault?.cause !== 'no-verdict' || tries > job.settings.retry.agent) return pass;
  }
}

/** Returns the start of the prompt for a reviewer that does not load the project's rules. A lane cannot change them. */
async function projectRules(
  { host: { git, checkout }, lane: { base, tree } }: ActivePass,
  agent: AgentChoice,
): Promise<string> {
  const readRules = 'harness' in agent && ADAPTERS[agent.harness].reviewRules;
  if (!readRules) return '';
  const changed = (await changesBetween(git, base, tree)).map(({ path }) => path);
  const files = [...(await readRules({ git, commit: base, checkout, changed }))];
  const rules = files.map(([path, text]) => `${path}:\n\n${fenced(text)}\n\n`).join('');
  return rules && `These are the project's rules, from before the change.\n\n${trimMiddle(rules, MAX_RULES_LENGTH)}`;
}

async function askReviewer(active: ActivePass, before: Pass, call: Omit<Call, 'role'>): Promise<Pass> {
  const { host, lane } = active;
  active.enter('review');
  const { failure, verdict, session, costUsd, tokens } = await callAgent(active, { ...call, role: 'review' });
  const pass = active.save({ ...before, fault: null, ...addUsage(before, { costUsd, tokens }) });
  const edited = await undoSideEffects(host, lane, 'the reviewer', { strict: true });
  active.throwIfAborted();
  pauseOnQuota(call.agent, failure);
  const spent = failure?.kind === 'budget' && host.budget.remaining();
  if (spent) throw new PassPaused({ outcome: 'budget', fault: spent.fault });

  const valid = failure || edited.length > 0 ? null : verdict;
  return {
    ...pass,
    fault: reviewFault(failure, edited, valid),
    review: {
      agent: call.agent.name,
      verdict: valid?.verdict ?? null,
      defects: valid?.defects ?? [],
      tree: lane.tree,
      session: session?.id ?? null,
      costUsd,
      log: active.file(`${call.name}.log`),
    },
  };
}

function reviewFault(failure: AgentFailure | null, edited: string[], answer: AgentResult['verdict']): Fault | null {
  const final = { evidence: '', final: true } as const;
  const noVerdict = (summary: string): Fault => ({ reason: 'review', cause: 'no-verdict', summary, ...final });
  if (failure?.kind === 'blocked' || failure?.kind === 'question')
    return { reason: 'agent', summary: `The reviewer is blocked: ${oneLine(failure.message, 400)}`, ...final };
  if (edited.length > 0) return noVerdict(`The reviewer edited ${formatList(edited)}, so its verdict is void.`);
  if (!answer) return noVerdict(`The reviewer gave no verdict${failure ? `: ${oneLine(failure.message, 400)}` : '.'}`);
  if (answer.verdict === 'approve') return null;
  return {
    reason: 'review',
    summary: `The reviewer rejected the change, with ${plural(answer.defects.length, 'defect')}.`,
    evidence: trimMiddle(answer.defects.map((defect) => `- ${defect}`).join('\n'), MAX_EVIDENCE_LENGTH),
  };
}

export function pauseForKnownQuota(agent: string, resetAt: number): PassPause {
  return { outcome: 'quota', agent, message: 'Another lane reached its limit.', resetAt };
}

function pauseOnQuota({ name }: AgentChoice, failure: AgentFailure | null): void {
  if (failure?.kind !== 'quota') return;
  throw new PassPaused({ outcome: 'quota', agent: name, message: failure.message, resetAt: failure.resetAt });
}

interface Call {
  agent: AgentChoice;
  role: AgentRequest['role'];
  /** The base name of the call's files in the pass's folder. */
  name: string;
  prompt: string;
  resume?: Session;
  /** Turns off the silence timeout, for plain commands. */
  mayBeSilent?: boolean;
  onSession?: (id: string) => void;
}

/** Calls an agent. If it uses up its share while the run still has budget, it is resumed with another share. */
async function callAgent(active: ActivePass, call: Call): Promise<AgentResult> {
  const agent = active.host.locate(call.agent);
  let result = notCalled({ kind: 'budget', message: 'The budget is spent' });
  let elapsedMs = 0;
  for (;;) {
    const share = await active.host.budget.reserve(agent);
    if (!share) return result;
    const started = awakeNow();
    const part = await callWithShare(active, share, {
      ...call,
      agent,
      resume: result.session ?? call.resume,
      elapsedMs,
    });
    elapsedMs += awakeNow() - started;
    result = { ...part, denied: [...result.denied, ...part.denied], ...addUsage(result, part) };
    // The loop repeats only after a call that cost something, so the budget ends it.
    if (part.failure?.kind !== 'budget' || !share.isPartial || !part.costUsd) return result;
  }
}

/** Reports the call's activity while it runs, and records its cost before anything else can fail. */
async function callWithShare(
  active: ActivePass,
  share: BudgetShare,
  { name, mayBeSilent, onSession, ...call }: Call & { elapsedMs: number },
): Promise<AgentResult> {
  const { job, host } = active;
  const options = host.commandOptions();
  let activity: string | undefined;
  const reporting = setInterval(() => {
    try {
      if (activity !== undefined) host.report({ type: 'activity', text: oneLine(activity) });
    } catch {
      // The final report of this call will hit the same error and throw it.
    }
    activity = undefined;
  }, ACTIVITY_INTERVAL_MS);
  const onEvent = (event: AgentEvent): void => {
    if (event.type === 'session') onSession?.(event.id);
    else if (event.type === 'cost') share.record(event.costUsd);
    else if (event.type === 'warning') host.warnOnce(event.text);
    else activity = event.text;
  };

  try {
    const result = await runAgent({
      ...call,
      ...options,
      gitDir: host.worktree.gitDir,
      checkout: host.checkout,
      env: { ...options.env, LANES_ROLE: call.role },
      filePrefix: active.log(name).replace(/\.log$/, ''),
      budgetUsd: share.usd,
      silenceMs: mayBeSilent ? options.timeoutMs + 1 : job.settings.silenceMs,
      lingerMs: job.settings.lingerMs,
      signal: host.signal,
      onEvent,
    });
    share.record(result.costUsd);
    host.report({ type: 'activity', text: null });
    return result;
  } finally {
    clearInterval(reporting);
    share.release();
  }
}
