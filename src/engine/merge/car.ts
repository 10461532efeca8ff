import type { Tip } from '../../git/commits.ts';
import { LanesError } from '../../support/errors.ts';
import { isFatal } from '../lane/run-lane.ts';
import type { Workspace } from '../project/workspace.ts';
import { carrierOfLane } from './already-there.ts';
import { Candidate } from './candidate.ts';
import type { Parent } from './combine.ts';
import type { MergeRequest, Present, Refusal, Verdict } from './types.ts';

/** A git failure is no fault of the lane. Anything else is thrown on. */
export function refusalFor(error: unknown): Refusal {
  if (!(error instanceof LanesError) || isFatal(error)) throw error;
  return { kind: 'refused', message: error.message, fix: 'Mend that' };
}

/** One place in the train: a candidate that is built and verified in the background. */
export class Car {
  /** What the car behind is built on: this one's commit, or its parent when it makes none. */
  readonly next: Promise<Parent>;
  private readonly stop = new AbortController();
  /** Unset while it waits for the commit of the car ahead, which may take long. */
  private work: Promise<void> | undefined;
  private ending: { verdict: Verdict | Present } | { error: unknown } | undefined;

  constructor(
    ws: Workspace,
    readonly request: MergeRequest,
    readonly parent: Promise<Parent>,
  ) {
    let stackOn: (parent: Parent) => void = () => {};
    this.next = new Promise((resolve) => {
      stackOn = resolve;
    });
    const built: Promise<void> = parent.then(async (below) => {
      const onCommit = (made: Tip): void =>
        stackOn({ ...made, ahead: new Map(below.ahead).set(made.commit, ws.board.task(request.key)) });
      try {
        this.stop.signal.throwIfAborted();
        this.work = built;
        this.ending = { verdict: await this.judge(ws, below, onCommit).catch(refusalFor) };
      } catch (error) {
        this.ending = { error };
      }
      stackOn(below);
      ws.board.changes.emit('change');
    });
  }

  private async judge(ws: Workspace, parent: Parent, onCommit: (made: Tip) => void): Promise<Verdict | Present> {
    const { request, stop } = this;
    const carrier = request.kind === 'merge' && (await carrierOfLane(ws, ws.board.task(request.key), parent.commit));
    if (carrier) return { kind: 'present', carrier };
    return new Candidate(ws, request, parent, { signal: stop.signal, onCommit }).verify();
  }

  /** Undefined while it is being verified. */
  verdict(): Verdict | Present | undefined {
    if (this.ending && 'error' in this.ending) throw this.ending.error;
    return this.ending?.verdict;
  }

  /** Resolves once nothing of it is left running. */
  async discard(): Promise<void> {
    this.stop.abort();
    await this.work;
  }
}
