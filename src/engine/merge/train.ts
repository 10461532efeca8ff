import { pullRequestOf } from '../../domain/pull-request.ts';
import type { Landing } from '../../domain/records.ts';
import { isStopRequested } from '../../domain/state.ts';
import type { Tip } from '../../git/commits.ts';
import type { LeasedTask } from '../../store/board.ts';
import { withLock } from '../../store/locks.ts';
import { untilBoard } from '../../store/watch.ts';
import { hasCode, LanesError } from '../../support/errors.ts';
import { isFatal } from '../lane/run-lane.ts';
import { landingRemote, targetOf } from '../project.ts';
import { isOutage } from '../remote/connection.ts';
import { askToMerge, completeMerge } from '../remote/merge.ts';
import { closePullRequest } from '../remote/pull-request.ts';
import { followLocally } from '../remote/remote-target.ts';
import { prepareSubmittal, publish, type Submittal } from '../remote/submit.ts';
import { checkSharedState } from '../shared-state/watch.ts';
import type { Workspace } from '../workspace.ts';
import { Candidate } from './candidate.ts';
import type { Parent } from './combine.ts';
import { adjustVerdictForTarget, staleProofReason } from './eligibility.ts';
import { findLaneOnTarget, landingByHand } from './find-change.ts';
import { followTarget } from './follow.ts';
import { afterLanding, land, recordLanding, recordRejection } from './landing.ts';
import type {
  MergedOnForge,
  MergeRefusal,
  MergeResult,
  MergeVerdict,
  Present,
  Rejection,
  TrainEntry,
  Verified,
} from './types.ts';

const MAX_REBUILDS = 5;

export interface TrainOptions {
  /** Leases the next task to land, if there is one now. It is called inside a transaction, with the merge lock held. */
  next: () => TrainEntry | undefined;
  /** Called once the lock is held, before anything is built. */
  onTurn: () => Promise<void>;
  onResult?: (result: MergeResult) => void;
  onWait?: () => void;
  signal: AbortSignal;
}

/** Lands tasks one at a time until none is left. Only one train runs at a time, across all processes. */
export function runTrain(ws: Workspace, options: TrainOptions): Promise<void> {
  const { signal, onWait } = options;
  const run = async (): Promise<void> => {
    await options.onTurn();
    await new Train(ws, options).run();
  };
  return withLock(ws.board.dir, 'merge', run, { signal, onWait });
}

/**
 * Each build is stacked on those ahead of it, and all are verified in parallel. A verdict is applied only at the front,
 * and only if it was built on the target's current tip, so a lane never fails because of a candidate that did not land.
 */
class Train {
  private builds: Build[] = [];
  /** Leased tasks that are not being built yet, in order. */
  private waiting: TrainEntry[] = [];
  private readonly rebuilds = new Map<number, number>();
  /** Once a fetch has failed, the rest of the train is refused without waiting for the remote again. */
  private unreachable: MergeRefusal | undefined;

  constructor(
    private readonly ws: Workspace,
    private readonly options: TrainOptions,
  ) {}

  async run(): Promise<void> {
    try {
      await untilBoard(this.ws.board, () => this.advance(), this.options.signal);
    } finally {
      await this.discardFrom(0);
      for (const { held } of this.waiting) if (held.isHeld) held.dispatch({ type: 'release' });
    }
  }

  /** Does all that can be done without waiting. Returns true when the train is empty. */
  private async advance(): Promise<true | undefined> {
    for (;;) {
      this.options.signal.throwIfAborted();
      await this.dropStopped();
      await this.startBuilds();
      const [front] = this.builds;
      if (!front) return true;
      const verdict = front.verdict();
      if (!verdict) return undefined;
      await this.actOn(front, verdict);
    }
  }

  private async startBuilds(): Promise<void> {
    const { ws } = this;
    // Each pull request stands on the target alone.
    while (this.builds.length < (ws.settings.land === 'pr' ? 1 : ws.settings.merge.depth)) {
      const entry = this.waiting[0] ?? ws.board.transact(this.options.next);
      if (!entry) return;
      // The entry counts as waiting until its build exists, so that an error here still releases its lease.
      this.waiting[0] = entry;
      if (this.builds.length === 0) await this.fetchTarget();
      const parent = this.builds.at(-1)?.next ?? Promise.resolve(await this.targetTip());
      this.waiting.shift();
      this.builds.push(new Build(ws, entry, parent, this.unreachable));
    }
  }

  private async actOn(front: Build, verdict: Verdict): Promise<void> {
    const { ws } = this;
    const { held, kind, submitsOnly } = front.entry;
    if (verdict.kind === 'merged') return this.complete(front, verdict);
    if (verdict.kind === 'verified' && !submitsOnly) await this.fetchTarget();
    const parent = await front.parent;
    // The proof is checked last, because someone may have edited the lane while the checks ran.
    const staleReason = kind === 'merge' && (await staleProofReason(ws, held.task));
    if (staleReason) return this.reject(front, { kind: 'unproved', message: staleReason });
    await followTarget(ws);

    const outcome = adjustVerdictForTarget(ws.board, held.task, kind, this.unreachable ?? verdict);
    if (outcome.kind !== 'verified') {
      if ((await this.targetTip()).commit !== parent.commit) return this.rebuild(front);
      if (outcome.kind !== 'present') return this.reject(front, outcome);
      const byHand = await landingByHand(ws, held.task, outcome.landedIn);
      recordLanding(ws.board, byHand, () => held.dispatch({ type: 'landed', landing: byHand }));
      await closePullRequest(ws, held.task);
      return this.finish(held, byHand);
    }

    await checkSharedState(ws);
    if (front.submittal) return this.submit(front, front.submittal, outcome);

    const { commit, checks, accepted } = outcome;
    const move = { target: targetOf(ws), remote: landingRemote(ws), parent: parent.commit, commit };
    const landing: Landing = { kind, task: held.key, id: held.id, ...move, checks, accepted, at: Date.now() };
    const moved = await land(ws, held, landing).catch(refusalFor);
    if (moved === 'moved') return this.finish(held, landing);
    if (moved === 'outdated') return this.rebuild(front);
    if (moved === 'unknown') return this.reject(front, { kind: 'unsettled' });
    return this.reject(front, 'kind' in moved ? moved : { kind: 'refused', inTheWay: moved.paths, ...moved });
  }

  private async submit(front: Build, submittal: Submittal, verified: Verified): Promise<void> {
    const { ws } = this;
    const { signal } = this.options;
    const { entry } = front;
    const { held, submitsOnly } = entry;
    const parent = await front.parent;
    if (!submitsOnly && (await this.targetTip()).commit !== parent.commit) return this.rebuild(front);
    const deliver = async (): ReturnType<typeof askToMerge> => {
      const result = await publish(ws, entry, submittal, verified, parent, signal);
      return result === 'published' && !submitsOnly ? askToMerge(ws, entry, parent, signal) : result;
    };
    const result = await deliver().catch(refusalFor);
    if (result === 'outdated') return this.rebuild(front, "The target or its pull request's branch");
    if (result === 'behind') {
      ws.board.note(
        held.id,
        'The forge merges only a branch that is up to date, so it is submitted again. Merge it once that is checked.',
      );
      entry.submitsOnly = true;
      return this.discardFrom(0);
    }
    if (result !== 'published')
      return result.kind === 'merged' ? this.complete(front, result) : this.reject(front, result);

    const task = held.dispatch({ type: 'release' });
    const pullRequest = pullRequestOf(task) ?? undefined;
    this.builds.shift();
    this.options.onResult?.({
      id: task.id,
      outcome: 'submitted',
      commit: task.submission?.head ?? null,
      reason: null,
      message: `It is in pull request #${pullRequest?.number}.`,
      collisions: verified.accepted,
      pullRequest,
    });
  }

  private async complete(front: Build, { pullRequest }: MergedOnForge): Promise<void> {
    const { held } = front.entry;
    const landing = await completeMerge(this.ws, held, pullRequest, this.options.signal).catch(refusalFor);
    if (landing.kind === 'refused') return this.reject(front, landing);
    await followLocally(this.ws, landing.target, landing.rewrittenAs ?? landing.commit);
    return this.finish(held, landing);
  }

  private async finish(held: LeasedTask, landing: Landing): Promise<void> {
    const { id, target, commit, rewrittenAs, accepted, pullRequest, failure } = landing;
    const done = rewrittenAs && !pullRequest ? `It is on ${target} already.` : `Landed on ${target}.`;
    this.builds.shift();
    this.options.onResult?.({
      id,
      outcome: 'landed',
      commit: rewrittenAs ?? commit,
      reason: failure ? 'integration' : null,
      message: failure ? `${done} ${failure}` : done,
      collisions: accepted,
      pullRequest: pullRequestOf(held.task) ?? undefined,
    });
    await afterLanding(this.ws, held, landing, this.options.signal);
  }

  private async reject(front: Build, rejection: Rejection): Promise<void> {
    const parent = await front.parent;
    if ((await front.next).commit !== parent.commit) await this.discardFrom(1);
    const result = await recordRejection(this.ws, front.entry, rejection, parent, this.options.signal);
    this.builds.shift();
    this.options.onResult?.(result);
  }

  /** Builds the train again after someone else has moved the target. */
  private async rebuild(front: Build, what = 'The target'): Promise<void> {
    const { key, id } = front.entry.held;
    const times = (this.rebuilds.get(key) ?? 0) + 1;
    this.rebuilds.set(key, times);
    if (times > MAX_REBUILDS) {
      const message = `${what} moved ${times} times while this was being verified.`;
      await this.reject(front, { kind: 'refused', message, fix: 'Wait until it is quiet' });
    } else this.ws.board.note(id, `${what} has moved, so it is built and verified again.`);
    await this.discardFrom(0);
  }

  private async dropStopped(): Promise<void> {
    const isStopped = ({ held }: TrainEntry): boolean => isStopRequested(held.task);
    const first = this.builds.findIndex(({ entry }) => isStopped(entry));
    if (first >= 0) await this.discardFrom(first);
    for (const entry of this.waiting.filter(isStopped)) {
      this.waiting = this.waiting.filter((other) => other !== entry);
      const { id } = entry.held.dispatch({ type: 'release' });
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

  /** Stops the builds from this position back, and queues them to be built again. */
  private async discardFrom(position: number): Promise<void> {
    const builds = this.builds.splice(position);
    this.waiting.unshift(...builds.map(({ entry }) => entry));
    await Promise.all(builds.map((build) => build.discard()));
  }

  private async fetchTarget(): Promise<void> {
    this.unreachable ??= await this.ws.target.refresh(this.options.signal).then(() => undefined, refusalFor);
  }

  private async targetTip(): Promise<Parent> {
    await checkSharedState(this.ws);
    return { ...(await this.ws.target.tip()), ahead: new Map() };
  }
}

type Verdict = MergeVerdict | Present | MergedOnForge;

/** One position in the train: a candidate that is built and verified in the background. */
class Build {
  /** The parent for the next build: this build's commit, or its own parent if it makes no commit. */
  readonly next: Promise<Parent>;
  /** Set under `land: pr`. */
  submittal: Submittal | undefined;
  private readonly stop = new AbortController();
  /** Undefined while the build waits for the commit of the build ahead, which may take a long time. */
  private work: Promise<void> | undefined;
  private ending: { verdict: Verdict } | { error: unknown } | undefined;

  constructor(
    ws: Workspace,
    readonly entry: TrainEntry,
    readonly parent: Promise<Parent>,
    refusal: MergeRefusal | undefined,
  ) {
    let stackOn: (parent: Parent) => void = () => {};
    this.next = new Promise((resolve) => {
      stackOn = resolve;
    });
    const built: Promise<void> = parent.then(async (below) => {
      const onCommit = (made: Tip): void =>
        stackOn({ ...made, ahead: new Map(below.ahead).set(made.commit, entry.held.task) });
      try {
        this.stop.signal.throwIfAborted();
        this.work = built;
        this.ending = { verdict: refusal ?? (await this.judge(ws, below, onCommit).catch(refusalFor)) };
      } catch (error) {
        this.ending = { error };
      }
      stackOn(below);
      ws.board.changes.emit('change');
    });
  }

  private async judge(ws: Workspace, parent: Parent, onCommit: (made: Tip) => void): Promise<Verdict> {
    const { entry, stop } = this;
    const context = { ...ws, git: ws.git.withSignal(stop.signal) };
    const submittal = ws.settings.land === 'pr' ? await prepareSubmittal(ws, entry, parent, stop.signal) : undefined;
    if (submittal && submittal.kind !== 'submittal') return submittal;
    this.submittal = submittal;
    const landedIn = entry.kind === 'merge' && (await findLaneOnTarget(context, entry.held.task, parent.commit));
    if (landedIn) return { kind: 'present', landedIn };
    return new Candidate(ws, entry, parent, { signal: stop.signal, onCommit, submittal }).verify();
  }

  /** Returns undefined while the build is still being verified. */
  verdict(): Verdict | undefined {
    if (this.ending && 'error' in this.ending) throw this.ending.error;
    return this.ending?.verdict;
  }

  /** Stops the build, and resolves once all of its work has ended. */
  async discard(): Promise<void> {
    this.stop.abort();
    await this.work;
  }
}

/** Turns an error that is not the lane's fault, such as a git failure, into a refusal. Other errors are rethrown. */
function refusalFor(error: unknown): MergeRefusal {
  if (!(error instanceof LanesError) || isFatal(error)) throw error;
  const { message } = error;
  const retryAt = hasCode(error, 'forge-unavailable') ? (error.facts.retryAt ?? undefined) : undefined;
  if (hasCode(error, 'remote-unavailable') && error.facts.needsLogin)
    return { kind: 'refused', message, fix: error.fix.replace(/\.$/, '') };
  if (isOutage(error)) return { kind: 'refused', message, fix: 'Wait until it answers', outage: true, retryAt };
  if (hasCode(error, 'push-refused', 'pull-request-retargeted'))
    return { kind: 'refused', message, fix: error.fix.replace(/\.$/, '') };
  return {
    kind: 'refused',
    message,
    fix: hasCode(error, 'forge-refused') ? 'See what `lanes doctor` says' : 'Fix that',
  };
}
