import { runAgent } from '../../agents/run-agent.ts';
import type { AgentEvent, AgentRequest, AgentResult } from '../../agents/types.ts';
import type { AgentChoice } from '../../domain/settings.ts';
import { parkedAgents } from '../../store/runs.ts';
import { oneLine } from '../../support/text.ts';
import { awakeNow } from '../../support/timer.ts';
import { addUsage, type Session, UNKNOWN_USAGE } from '../../support/usage.ts';
import { Allowance } from './budget.ts';
import type { LiveLane } from './live-lane.ts';

const ACTIVITY_INTERVAL_MS = 150;

/** Thrown to take a lane out of the run until its agent's provider serves again. */
export class QuotaReached extends Error {
  constructor(
    readonly agent: string,
    message: string,
    readonly resetAt: number | null,
  ) {
    super(message);
  }
}

export function requireQuota(live: LiveLane, agent: AgentChoice): void {
  const until = parkedAgents(live.ws.board).get(agent.name);
  if (until) throw new QuotaReached(agent.name, 'Another lane reached its limit.', until);
}

export interface Call {
  agent: AgentChoice;
  role: AgentRequest['role'];
  /** Names the call's files in the pass's folder. */
  name: string;
  prompt: string;
  resume?: Session;
  /** A plain command may be silent for as long as it may run. */
  mayBeSilent?: boolean;
  onSession?: (id: string) => void;
}

const NOT_CALLED: AgentResult = {
  failure: { kind: 'budget', message: 'The budget is spent' },
  exitCode: null,
  response: '',
  session: null,
  verdict: null,
  ...UNKNOWN_USAGE,
};

/** The one way that a lane runs an agent. One that has used up only its share of the run's budget goes on with another. */
export async function callAgent(live: LiveLane, call: Call): Promise<AgentResult> {
  let result = NOT_CALLED;
  let elapsedMs = 0;
  for (;;) {
    const allowance = await Allowance.for(live, call.agent);
    if (!allowance) return result;
    const started = awakeNow();
    const part = await callWithin(live, allowance, { ...call, resume: result.session ?? call.resume, elapsedMs });
    elapsedMs += awakeNow() - started;
    result = { ...part, ...addUsage(result, part) };
    // Every further turn has spent something, so the budget ends this.
    if (part.failure?.kind !== 'budget' || !allowance.isShare || !part.costUsd) return result;
  }
}

/** Shown live, and with its cost on record before anything else can fail. */
async function callWithin(
  live: LiveLane,
  allowance: Allowance,
  { name, mayBeSilent, onSession, ...call }: Call & { elapsedMs: number },
): Promise<AgentResult> {
  const { settings, guardian } = live.ws;
  const { cwd, env, timeoutMs } = live.place;
  let activity: string | undefined;
  const show = setInterval(() => {
    try {
      if (activity !== undefined) live.update({ activity: oneLine(activity) });
    } catch {
      // The write that ends this call meets the same trouble, and reports it.
    }
    activity = undefined;
  }, ACTIVITY_INTERVAL_MS);
  const onEvent = (event: AgentEvent): void => {
    if (event.type === 'session') onSession?.(event.id);
    else if (event.type === 'cost') allowance.record(event.costUsd);
    else activity = event.text;
  };

  try {
    const result = await runAgent({
      ...call,
      cwd,
      env: { ...env, LANES_ROLE: call.role },
      filePrefix: live.passLog(name).replace(/\.log$/, ''),
      budgetUsd: allowance.usd,
      timeoutMs,
      silenceMs: mayBeSilent ? timeoutMs + 1 : settings.silenceMs,
      lingerMs: settings.lingerMs,
      signal: live.signal,
      guardian,
      onEvent,
    });
    allowance.record(result.costUsd);
    live.update({ activity: null });
    return result;
  } finally {
    clearInterval(show);
    allowance.release();
  }
}
