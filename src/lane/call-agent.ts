import { runAgent } from '../agents/run-agent.ts';
import type { AgentEvent, AgentRequest, AgentResult } from '../agents/types.ts';
import { currentRun, parkedAgents, updateRun } from '../board/runs.ts';
import type { Fault } from '../board/types.ts';
import { formatCost, oneLine } from '../support/text.ts';
import { addCost, type Session } from '../support/usage.ts';
import type { AgentChoice } from '../tasks/types.ts';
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

/** The smaller of what the task and the run may still spend, with the fault to give when that is gone. */
export function budgetLeft({ ws, task }: LiveLane): { usd: number; fault: Fault } | undefined {
  const run = task.returnTo ? undefined : currentRun(ws.board);
  const budgets = [
    { whose: "The task's", limit: task.spec.budget, spent: task.costUsd },
    { whose: "The run's", limit: run?.budget, spent: run?.costUsd },
  ].flatMap(({ whose, limit, spent }) => {
    if (limit === undefined || limit === null) return [];
    const fault: Fault = {
      reason: 'budget',
      summary: `${whose} budget of ${formatCost(limit)} is spent.`,
      evidence: '',
      final: true,
    };
    return [{ usd: limit - (spent ?? 0), fault }];
  });
  return budgets.sort((a, b) => a.usd - b.usd)[0];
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

/** The one way that a lane runs an agent: shown live, and its cost on record before anything else can fail. */
export async function callAgent(live: LiveLane, { name, mayBeSilent, onSession, ...call }: Call): Promise<AgentResult> {
  const { board, settings, guardian } = live.ws;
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
    else activity = event.text;
  };

  try {
    const result = await runAgent({
      ...call,
      cwd,
      env: { ...env, LANES_ROLE: call.role },
      filePrefix: live.passLog(name).replace(/\.log$/, ''),
      budgetUsd: budgetLeft(live)?.usd,
      timeoutMs,
      silenceMs: mayBeSilent ? timeoutMs + 1 : settings.silenceMs,
      lingerMs: settings.lingerMs,
      signal: live.signal,
      guardian,
      onEvent,
    });
    board.transact(() => {
      const { returnTo } = live.update({ activity: null, costUsd: addCost(live.task.costUsd, result.costUsd) });
      if (!returnTo) updateRun(board, (run) => ({ costUsd: addCost(run.costUsd, result.costUsd) }));
    });
    return result;
  } finally {
    clearInterval(show);
  }
}
