import { withLock } from '../../store/locks.ts';
import type { Landing } from '../../store/types.ts';
import { untilBoard } from '../../store/watch.ts';
import { targetOf } from '../project/project.ts';
import { checkSharedState } from '../project/shared-state.ts';
import type { Workspace } from '../project/workspace.ts';
import { landingByHand } from './already-there.ts';
import { Car, refusalFor } from './car.ts';
import type { Parent } from './combine.ts';
import { inLightOfTarget } from './dependants.ts';
import { followTarget } from './follow.ts';
import { afterLanding, land, record } from './landing.ts';
import { gapInProof } from './proof.ts';
import { letGo, recordSetback } from './setbacks.ts';
import type { MergeRequest, MergeResult, Present, Setback, Verdict } from './types.ts';

const MOST_REBUILDS = 5;

export interface TrainOptions {
  /**
   * The next task to land, if there is one now. It is called inside a transaction with the merge lock held,
   * and the train owns the task from then on.
   */
  nextRequest: () => MergeRequest | undefined;
  /** Called once the lock is held, before anything is built. */
  onTurn: () => Promise<void>;
  onResult?: (result: MergeResult) => void;
  onWait?: () => void;
  signal: AbortSignal;
}

/** Lands tasks one at a time until none is left to board. One train runs at a time, across all processes. */
export function runTrain(ws: Workspace, options: TrainOptions): Promise<void> {
  const { signal, onWait } = options;
  const run = async (): Promise<void> => {
    await options.onTurn();
    await new Train(ws, options).run();
  };
  return withLock(ws.board.dir, 'merge', run, { signal, onWait });
}

/**
 * Each car is stacked on those ahead, and all are verified at once. A verdict is acted on only at the front, and only
 * if the car was built on the target as it is. So a lane is never blamed for a candidate that did not land.
 */
class Train {
  private cars: Car[] = [];
  /** Taken on, and to be built (again) in this order. */
  private waiting: MergeRequest[] = [];
  private readonly rebuilds = new Map<number, number>();

  constructor(
    private readonly ws: Workspace,
    private readonly options: TrainOptions,
  ) {}

  async run(): Promise<void> {
    try {
      await untilBoard(this.ws.board, () => this.advance(), this.options.signal);
    } finally {
      await this.uncouple(0);
      for (const { key } of this.waiting) letGo(this.ws, key);
    }
  }

  /** Does all that can be done without waiting. Gives true when the train is empty. */
  private async advance(): Promise<true | undefined> {
    for (;;) {
      this.options.signal.throwIfAborted();
      await this.dropCancelled();
      await this.couple();
      const [front] = this.cars;
      if (!front) return true;
      const verdict = front.verdict();
      if (!verdict) return undefined;
      await this.arrive(front, verdict);
    }
  }

  private async couple(): Promise<void> {
    const { ws } = this;
    while (this.cars.length < ws.settings.merge.depth) {
      if (this.waiting.length === 0) this.takeOn();
      const [request] = this.waiting;
      if (!request) return;
      const parent = this.cars.at(-1)?.next ?? Promise.resolve(await this.targetTip());
      this.waiting.shift();
      this.cars.push(new Car(ws, request, parent));
    }
  }

  private takeOn(): void {
    const { board, token } = this.ws;
    board.transact(() => {
      const request = this.options.nextRequest();
      if (!request) return;
      board.update(request.key, { owner: token, phase: 'merge', refusal: null });
      this.waiting.push(request);
    });
  }

  private async arrive(front: Car, verdict: Verdict | Present): Promise<void> {
    const { request } = front;
    const parent = await front.parent;
    const task = this.ws.board.task(request.key);
    // Looked at last, since checks take long enough for someone to have gone on working in the lane.
    const gap = request.kind === 'merge' && (await gapInProof(this.ws, task));
    if (gap) return this.setBack(front, { kind: 'unproved', message: gap });
    await followTarget(this.ws);
    const outcome = inLightOfTarget(this.ws.board, request, verdict);
    if (outcome.kind !== 'verified') {
      if ((await this.targetTip()).commit !== parent.commit) return this.rebuild(front);
      if (outcome.kind !== 'present') return this.setBack(front, outcome);
      const byHand = await landingByHand(this.ws, task, outcome.carrier);
      record(this.ws, byHand);
      return this.leave(byHand);
    }
    const { id } = task;
    const { commit, checks, accepted } = outcome;
    const target = targetOf(this.ws);
    const landing: Landing = {
      kind: request.kind,
      task: request.key,
      id,
      target,
      parent: parent.commit,
      commit,
      checks,
      accepted,
      at: Date.now(),
    };
    await checkSharedState(this.ws);
    const moved = await land(this.ws, landing).catch(refusalFor);
    if (moved === 'outdated') return this.rebuild(front);
    if (moved !== 'moved') {
      return this.setBack(front, 'kind' in moved ? moved : { kind: 'refused', inTheWay: moved.paths, ...moved });
    }
    await this.leave(landing);
  }

  private async leave(landing: Landing): Promise<void> {
    const { id, target, commit, rewrittenAs, accepted } = landing;
    this.cars.shift();
    this.options.onResult?.({
      id,
      outcome: 'landed',
      commit: rewrittenAs ?? commit,
      reason: null,
      message: rewrittenAs ? `It is on ${target} already.` : `Landed on ${target}.`,
      collisions: accepted,
    });
    await afterLanding(this.ws, landing, this.options.signal);
  }

  private async setBack(front: Car, setback: Setback): Promise<void> {
    const parent = await front.parent;
    if ((await front.next).commit !== parent.commit) await this.uncouple(1);
    const result = await recordSetback(this.ws, front.request, setback, parent, this.options.signal);
    this.cars.shift();
    this.options.onResult?.(result);
  }

  /** Someone else moved the target. */
  private async rebuild(front: Car): Promise<void> {
    const { key } = front.request;
    const times = (this.rebuilds.get(key) ?? 0) + 1;
    this.rebuilds.set(key, times);
    if (times > MOST_REBUILDS) {
      const message = `The target moved ${times} times while this was being verified.`;
      await this.setBack(front, { kind: 'refused', message, fix: 'Wait until it is quiet' });
    } else {
      this.ws.board.emit({
        type: 'note',
        task: this.ws.board.task(key).id,
        text: 'The target has moved, so it is built and verified again.',
      });
    }
    await this.uncouple(0);
  }

  private async dropCancelled(): Promise<void> {
    const isCancelled = ({ key }: MergeRequest): boolean => this.ws.board.task(key).cancelRequested;
    const first = this.cars.findIndex(({ request }) => isCancelled(request));
    if (first >= 0) await this.uncouple(first);
    for (const request of this.waiting.filter(isCancelled)) {
      this.waiting = this.waiting.filter((other) => other !== request);
      letGo(this.ws, request.key);
      const { id } = this.ws.board.task(request.key);
      this.options.onResult?.({
        id,
        outcome: 'stopped',
        commit: null,
        reason: null,
        message: 'Stopped.',
        collisions: [],
      });
    }
  }

  /** Stops the cars from this place back, to be built again. */
  private async uncouple(from: number): Promise<void> {
    const cars = this.cars.splice(from);
    this.waiting.unshift(...cars.map(({ request }) => request));
    await Promise.all(cars.map((car) => car.discard()));
  }

  private async targetTip(): Promise<Parent> {
    await checkSharedState(this.ws);
    return { ...(await this.ws.target.tip(targetOf(this.ws))), ahead: new Map() };
  }
}
