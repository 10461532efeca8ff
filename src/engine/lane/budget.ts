import { reportsCost } from '../../agents/installed.ts';
import { widthOf } from '../../domain/plan/width.ts';
import type { AgentChoice } from '../../domain/settings.ts';
import type { Board } from '../../store/board.ts';
import { currentRun, type Run, updateRun } from '../../store/runs.ts';
import type { Fault } from '../../store/types.ts';
import { untilBoard } from '../../store/watch.ts';
import { formatCost } from '../../support/text.ts';
import { addCost } from '../../support/usage.ts';
import type { LiveLane } from './live-lane.ts';

/** Work done by hand is checked outside the run, and at no cost to it. */
const runOf = ({ ws, task }: LiveLane): Run | undefined => (task.returnTo ? undefined : currentRun(ws.board));

/** The smaller of what the task and the run may still spend, with the fault to give when that is gone. */
export function budgetLeft(live: LiveLane): { usd: number; fault: Fault } | undefined {
  const { task } = live;
  const run = runOf(live);
  const budgets = [
    { whose: "The task's", limit: task.spec.budget, spent: task.costUsd },
    { whose: "The run's", limit: run?.budget, spent: run?.costUsd },
  ].flatMap(({ whose, limit, spent }) => {
    if (limit === undefined || limit === null) return [];
    const summary = `${whose} budget of ${formatCost(limit)} is spent.`;
    const fault: Fault = { reason: 'budget', summary, evidence: '', final: true };
    return [{ usd: limit - (spent ?? 0), fault }];
  });
  return budgets.sort((a, b) => a.usd - b.usd)[0];
}

/** Thrown to fail a lane in mid-pass, so that its retry goes on from that step. */
export class BudgetSpent extends Error {
  constructor(readonly fault: Fault) {
    super(fault.summary);
  }
}

/** Only the supervisor spends a run's budget, so the shares that are out need not be on the board. */
const sharesOut = new WeakMap<Board, Set<Allowance>>();

/** What one call to an agent may spend, and its spending so far. */
export class Allowance {
  private recorded: number | null = null;

  private constructor(
    private readonly live: LiveLane,
    readonly usd: number | undefined,
    /** Whether `usd` is less than the budgets have left, because other lanes need some too. */
    readonly isShare: boolean,
  ) {}

  /** Waits while the calls of other lanes hold all that is left of the run's budget. Null once a budget is spent. */
  static for(live: LiveLane, agent: AgentChoice): Promise<Allowance | null> {
    const { board } = live.ws;
    const out = sharesOut.get(board) ?? new Set();
    sharesOut.set(board, out);
    const canBeCutShort = !('command' in agent) && reportsCost(agent) !== 'no';
    if (!canBeCutShort) return Promise.resolve(new Allowance(live, undefined, false));

    const grant = (): Allowance | null | undefined => {
      const left = budgetLeft(live)?.usd;
      if (left !== undefined && left <= 0) return null;
      const share = shareOfRun(live, out);
      if (left === undefined || share === undefined) return new Allowance(live, left, false);
      if (share <= 0) {
        if (live.task.activity !== WAITING) live.update({ activity: WAITING });
        return undefined;
      }
      const allowance = new Allowance(live, Math.min(left, share), share < left);
      out.add(allowance);
      return allowance;
    };
    return untilBoard(board, grant, live.signal);
  }

  get unspent(): number {
    return Math.max(0, (this.usd ?? 0) - (this.recorded ?? 0));
  }

  /** Puts the call's cost so far on the task and the run, where it outlasts a crash. */
  record(costUsd: number | null): void {
    if (costUsd === null || costUsd === this.recorded) return;
    const { live } = this;
    const { board } = live.ws;
    const more = costUsd - (this.recorded ?? 0);
    board.transact(() => {
      live.update({ costUsd: addCost(live.task.costUsd, more) });
      if (runOf(live)) updateRun(board, (run) => ({ costUsd: addCost(run.costUsd, more) }));
    });
    this.recorded = costUsd;
  }

  release(): void {
    sharesOut.get(this.live.ws.board)?.delete(this);
  }
}

const WAITING = 'waits for a share of the budget';

/** What no call holds, divided among the lanes that may yet ask: one more than there are, for a task added later. */
function shareOfRun(live: LiveLane, out: ReadonlySet<Allowance>): number | undefined {
  const { board, settings } = live.ws;
  const run = runOf(live);
  if (!run || run.budget === null) return undefined;
  const free = [...out].reduce((usd, { unspent }) => usd - unspent, run.budget - (run.costUsd ?? 0));
  const lanes = board.tasks().filter(({ state, selection }) => state === 'running' || (state === 'todo' && selection));
  const width = Math.min(widthOf(settings, run.parallel).width, lanes.length + 1);
  return free / Math.max(1, width - out.size);
}
