import type { CommitId } from '../../domain/ids.ts';
import { matches } from '../../domain/paths/path-set.ts';
import { isIn, refusalOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { hasCode, LanesError, messageOf } from '../../support/errors.ts';
import { isFatal } from '../lane/run-lane.ts';
import { filesIn } from '../merge/find-change.ts';
import { landingRemote } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { followsRemote, heldByOutage, isFollowed, syncPullRequests, syncTarget } from './sync.ts';

const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 120_000;
/** A write that keeps failing while reads succeed is no outage, and is left to a person. */
const MAX_RETRIES = 8;

/** When something was last read, and since when it has looked as it does. */
interface Watched {
  looks: string;
  since: number;
  readAt: number;
}

/**
 * Follows the remote for a run. Each thing is read again after a quarter of the time for which it has not changed, so
 * news comes quickly while there is any, and a night of waiting stays well within a forge's rate limit.
 */
export class Poller {
  private readonly watched = new Map<number | 'target', Watched>();
  private tip: CommitId | undefined;
  private failingSince: number | undefined;
  private notBefore = 0;
  private readonly retries = new Map<number, { count: number; notBefore: number }>();
  private readonly said = new Set<string>();

  constructor(private readonly ws: Workspace) {}

  isDue(): boolean {
    if (Date.now() < this.notBefore || !followsRemote(this.ws)) return false;
    return this.isTargetDue() || this.dueTasks().length > 0;
  }

  async poll(signal: AbortSignal): Promise<void> {
    const { ws } = this;
    try {
      const touched = this.isTargetDue() ? await this.readTarget(signal) : [];
      // A merge and a conflict both show first as a change to the lane's paths.
      const isTouched = (task: Task): boolean => touched.some((path) => matches(task.pathSet, path));
      const tasks = [...new Set([...this.dueTasks(), ...this.followed().filter(isTouched)])];
      const { errors } = await syncPullRequests(ws, tasks, signal);
      for (const { key } of tasks) this.markRead(key);
      for (const { id, error } of errors) this.warnOnce(id, messageOf(error));
      if (this.failingSince !== undefined) {
        ws.board.note(null, 'The remote answers again.');
        this.failingSince = undefined;
        this.said.clear();
      }
      this.retryHeldLanes();
    } catch (error) {
      if (!(error instanceof LanesError) || isFatal(error)) throw error;
      if (this.failingSince === undefined) ws.board.warn(null, `${error.message} The run goes on, and will try again.`);
      this.failingSince ??= Date.now();
      this.retries.clear();
      const retryAt = hasCode(error, 'forge-unavailable') ? error.facts.retryAt : null;
      this.notBefore = Math.max(retryAt ?? 0, Date.now() + pauseAfter(Date.now() - this.failingSince));
    }
  }

  /** Lets the run try again with the lanes that an outage held back, at pauses that double. */
  private retryHeldLanes(): void {
    const { board } = this.ws;
    for (const key of this.retries.keys()) if (!isIn(board.task(key), 'ready', 'submitted')) this.retries.delete(key);
    for (const task of heldByOutage(this.ws)) {
      const { count = 0, notBefore = 0 } = this.retries.get(task.key) ?? {};
      if (count === MAX_RETRIES || Date.now() < Math.max(notBefore, refusalOf(task)?.retryAt ?? 0)) continue;
      this.retries.set(task.key, { count: count + 1, notBefore: Date.now() + MIN_PAUSE_MS * 2 ** (count + 1) });
      board.dispatch(task.key, { type: 'unblock' });
    }
  }

  /** Returns the files that have changed on the target since it was last read. */
  private async readTarget(signal: AbortSignal): Promise<string[]> {
    const { ws, tip: base } = this;
    await syncTarget(ws, signal);
    this.markRead('target');
    if (!landingRemote(ws)) return [];
    this.tip = (await ws.target.tip()).commit;
    return base && base !== this.tip ? filesIn(ws, { base, head: this.tip }) : [];
  }

  private followed(): Task[] {
    return this.ws.board.tasks().filter(isFollowed);
  }

  private dueTasks(): Task[] {
    return this.followed().filter((task) => this.hasWaited(task.key, looksOf(task)));
  }

  private isTargetDue(): boolean {
    const { board } = this.ws;
    return this.hasWaited(
      'target',
      JSON.stringify([board.fact('holds')?.map(({ head }) => head), this.followed().map(looksOf)]),
    );
  }

  private hasWaited(key: number | 'target', looks: string): boolean {
    const now = Date.now();
    const known = this.watched.get(key);
    const watched = known?.looks === looks ? known : { looks, since: now, readAt: known?.readAt ?? 0 };
    this.watched.set(key, watched);
    return now - watched.readAt >= pauseAfter(now - watched.since);
  }

  private markRead(key: number | 'target'): void {
    const watched = this.watched.get(key);
    if (watched) watched.readAt = Date.now();
  }

  private warnOnce(id: string, text: string): void {
    if (!this.said.has(`${id} ${text}`)) this.ws.board.warn(id, text);
    this.said.add(`${id} ${text}`);
  }
}

const looksOf = ({ submission }: Task): string => JSON.stringify([submission?.head, submission?.pullRequest]);

const pauseAfter = (quietMs: number): number => Math.min(Math.max(quietMs / 4, MIN_PAUSE_MS), MAX_PAUSE_MS);
