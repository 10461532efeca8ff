import { reportsCost } from '../../agents/adapters.ts';
import type { LeaseEvent } from '../../domain/events.ts';
import { widthOf } from '../../domain/plan/admit.ts';
import type { Fault } from '../../domain/records.ts';
import type { Run } from '../../domain/run.ts';
import { nextQuotaWait } from '../../domain/run.ts';
import type { AgentChoice } from '../../domain/settings.ts';
import { isIn, isRunningByHand } from '../../domain/state.ts';
import type { Budget, BudgetShare, PassPause } from '../../pass/job.ts';
import type { Board, LeasedTask } from '../../store/board.ts';
import { currentRun, parkedAgents, updateRun } from '../../store/runs.ts';
import { untilBoard } from '../../store/watch.ts';
import { formatCost, formatDuration, oneLine } from '../../support/text.ts';
import { addCost } from '../../support/usage.ts';
import type { Project } from '../project.ts';

// What a run may spend on its lanes: money, passes, and time waiting for a provider's quota.

const WAITING = 'waits for a share of the budget';

/** Maps each active share to its unspent amount. Only the supervisor spends the budget, so this stays in memory. */
const sharesInUse = new WeakMap<Board, Map<BudgetShare, number>>();

/** An agent's limit is fixed when it starts, so each call gets a share of the run's remaining budget. */
export class LaneBudget implements Budget {
  private readonly shares: Map<BudgetShare, number>;

  constructor(
    private readonly project: Project,
    private readonly held: LeasedTask,
    private readonly signal: AbortSignal,
  ) {
    this.shares = sharesInUse.get(project.board) ?? new Map();
    sharesInUse.set(project.board, this.shares);
  }

  remaining(): { usd: number; fault: Fault } | undefined {
    const { spec, progress } = this.held.task;
    const budgets = [
      { whose: "The task's", limit: spec.budget, spent: progress.costUsd },
      { whose: "The run's", limit: this.run?.budget, spent: this.run?.costUsd },
    ].flatMap(({ whose, limit, spent }) => {
      if (limit === undefined || limit === null) return [];
      const summary = `${whose} budget of ${formatCost(limit)} is spent.`;
      const fault: Fault = { reason: 'budget', summary, evidence: '', final: true };
      return [{ usd: limit - (spent ?? 0), fault }];
    });
    return budgets.sort((a, b) => a.usd - b.usd)[0];
  }

  async reserve(agent: AgentChoice): Promise<BudgetShare | null> {
    const canBeCutShort = !('command' in agent) && reportsCost(agent) !== 'no';
    if (!canBeCutShort) return this.share(undefined, false);

    let isWaiting = false;
    const grant = (): BudgetShare | null | undefined => {
      const left = this.remaining()?.usd;
      if (left !== undefined && left <= 0) return null;
      const part = this.partOfRun();
      if (left === undefined || part === undefined) return this.share(left, false);
      if (part <= 0) {
        if (!isWaiting) this.held.dispatch({ type: 'activity', text: WAITING });
        isWaiting = true;
        return undefined;
      }
      const share = this.share(Math.min(left, part), part < left);
      this.shares.set(share, Math.min(left, part));
      return share;
    };
    return untilBoard(this.project.board, grant, this.signal);
  }

  /** Work done by hand is checked outside the run, and does not count against its budget. */
  private get run(): Run | undefined {
    return isRunningByHand(this.held.task) ? undefined : currentRun(this.project.board);
  }

  private share(usd: number | undefined, isPartial: boolean): BudgetShare {
    const { board } = this.project;
    let recorded: number | null = null;
    const share: BudgetShare = {
      usd,
      isPartial,
      record: (costUsd) => {
        if (costUsd === null || costUsd === recorded) return;
        const more = costUsd - (recorded ?? 0);
        board.transact(() => {
          this.held.dispatch({ type: 'spent', usd: more });
          if (this.run) updateRun(board, (run) => ({ costUsd: addCost(run.costUsd, more) }));
        });
        recorded = costUsd;
        if (this.shares.has(share)) this.shares.set(share, Math.max(0, (usd ?? 0) - costUsd));
      },
      release: () => void this.shares.delete(share),
    };
    return share;
  }

  /** Divides the unreserved budget among the lanes that may still need it, plus one for a task that is added later. */
  private partOfRun(): number | undefined {
    const { board, settings } = this.project;
    const { run } = this;
    if (!run || run.budget === null) return undefined;
    const free = [...this.shares.values()].reduce((usd, unspent) => usd - unspent, run.budget - (run.costUsd ?? 0));
    const lanes = board.tasks().filter((task) => isIn(task, 'running') || (isIn(task, 'todo') && task.selection));
    const width = Math.min(widthOf(settings, run.parallel).width, lanes.length + 1);
    return free / Math.max(1, width - this.shares.size);
  }
}

/** Releases a task's lease. If a pass was interrupted before its agent finished, the run's pass count is reduced. */
export function releaseTask(
  board: Board,
  held: LeasedTask,
  how: Omit<LeaseEvent & { type: 'release' }, 'type'> = {},
): void {
  board.transact(() => {
    const before = held.task.progress.current?.run;
    const after = held.dispatch({ type: 'release', ...how }).progress.current?.run;
    if (before !== after) updateRun(board, ({ id, passes }) => ({ passes: passes - Number(id === before) }));
  });
}

/** Pauses the agent's lanes until its quota resets. If the run cannot wait, returns the fault that ends it. */
export function waitForQuota(
  { board, settings }: Project,
  held: LeasedTask,
  { agent, message, resetAt }: PassPause & { outcome: 'quota' },
): Fault | null {
  return board.transact(() => {
    const now = Date.now();
    const parked = parkedAgents(board);
    const waited = currentRun(board)?.quotaWaits[agent];
    const { until, total } = nextQuotaWait(waited, { now, resetAt, parkedUntil: parked.get(agent) });
    const { quota, quotaLimitMs } = settings.retry;
    const isByHand = isRunningByHand(held.task);

    if (quota === 'stop' || total.ms > quotaLimitMs || isByHand) {
      if (!isByHand) updateRun(board, () => ({ quotaSpent: true }));
      const sentences = [
        `The quota of ${agent} is spent: ${oneLine(message).replace(/\.$/, '')}.`,
        resetAt && `It resets in ${formatDuration(resetAt - now)}.`,
        quota === 'wait' && !isByHand && `A run waits at most ${formatDuration(quotaLimitMs)} (retry.quotaLimit).`,
      ];
      return { reason: 'quota', summary: sentences.filter(Boolean).join(' '), evidence: '' };
    }

    board.setFact('quota', { ...Object.fromEntries(parked), [agent]: until });
    updateRun(board, (run) => ({ quotaWaits: { ...run.quotaWaits, [agent]: total } }));
    releaseTask(board, held, {
      why: `Waits ${formatDuration(until - now)} for the quota of ${agent}.`,
      parkedOn: agent,
    });
    return null;
  });
}
