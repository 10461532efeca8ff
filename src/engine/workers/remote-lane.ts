import { join } from 'node:path';
import type { CommitId } from '../../domain/ids.ts';
import type { Pass } from '../../domain/records.ts';
import type { WorkerSettings } from '../../domain/settings.ts';
import { laneOf } from '../../domain/state.ts';
import { appendLog } from '../../exec/log.ts';
import { isAncestor, treeOfCommit } from '../../git/commits.ts';
import { type Checkpoint, checkpointAt, undoSideEffects } from '../../pass/checkpoint.ts';
import type { BudgetShare, PassJob } from '../../pass/job.ts';
import { withoutPaths } from '../../pass/prompts.ts';
import { evidenceFile } from '../../store/board.ts';
import { parkedAgents } from '../../store/runs.ts';
import { hasCode, LanesError, messageOf } from '../../support/errors.ts';
import { isWithin, writePrivate } from '../../support/files.ts';
import { laneFolder } from '../lane/folder-host.ts';
import { boardHost, commitLane, type LaneRun, recordChanges } from '../lane/pass-host.ts';
import { moveFolder } from '../lane/prepare.ts';
import { remoteOf } from '../remote/connection.ts';
import { collectWork, saveLateWork } from './job-refs.ts';
import type { Handlers } from './lease.ts';
import type { PassCalls, PassOutcome } from './protocol.ts';
import { type Attempt, lossCounter, type Workers, workersOf } from './workers.ts';

/**
 * Runs a lane's passes on workers. The lane keeps a folder here, which follows each checkpoint, so that everything
 * between passes works as it does without workers.
 */
export class RemoteLane {
  private countLoss: (what: string) => void;
  /** False while a worker may still be running an earlier attempt, or may have pushed work that it did not report. */
  private isSettled: boolean;
  private loss: string | undefined;
  private share: BudgetShare | null = null;

  constructor(
    private readonly run: LaneRun,
    private readonly options: WorkerSettings,
  ) {
    this.countLoss = lossCounter(run.ws, run.held.id);
    this.isSettled = run.held.task.progress.current === null;
  }

  /** Call this before the lane's work is used. */
  async settle(): Promise<void> {
    const { ws, held, signal } = this.run;
    if (this.isSettled) return;
    await (await workersOf(ws, this.options)).endPass(held.task, signal);
    await takeUnreportedWork(this.run);
    this.isSettled = true;
    if (this.loss) this.countLoss(this.loss);
  }

  /** Returns undefined if the attempt was lost. The pass then resumes from what it had reported. */
  async runPass(job: PassJob, signal: AbortSignal): Promise<PassOutcome | undefined> {
    const workers = await workersOf(this.run.ws, this.options);
    const attempt = this.attemptAt(workers, job);
    this.run.held.dispatch({ type: 'activity', text: 'waits for a worker' });
    this.isSettled = false;
    this.loss = undefined;
    const ended = await workers.attempt<PassCalls, PassOutcome>(attempt, signal).finally(() => this.share?.release());
    if ('outcome' in ended) {
      this.isSettled = true;
      this.countLoss = lossCounter(this.run.ws, this.run.held.id);
      return ended.outcome;
    }
    signal.throwIfAborted();
    this.loss = ended.lost;
    return undefined;
  }

  private attemptAt(
    workers: Workers,
    { settings, target, hiddenPaths, evidenceDir, ...job }: PassJob,
  ): Attempt<PassCalls> {
    const { ws, held } = this.run;
    const { conversation, lane, pass } = job;
    const feedback = conversation.feedback && withoutPaths(hiddenPaths, conversation.feedback);
    // The worker of the last pass has a folder that is set up for the lane.
    const last = ws.board.history(held.task).findLast(({ worker }) => worker)?.worker;
    const preferred = (conversation.resume && conversation.session?.worker) || last;
    const { budget } = boardHost(this.run);
    return {
      task: held.task,
      // The reviewer reads the checks' logs, so they run again on the machine that it runs on.
      request: {
        kind: 'pass',
        job: { ...job, pass: { ...pass, checks: [] }, conversation: { ...conversation, feedback } },
      },
      commits: [lane.head],
      logsDir: evidenceFile(ws.board, held.task),
      preferred: this.loss ? undefined : (preferred ?? undefined),
      handlers: (output, signal) => ({
        calls: this.calls({ ...this.run, signal }, pass, () =>
          workers.viaRemote(() => remoteOf(ws).fetchCommits([output]), signal),
        ),
        facts: () => ({
          claimed: held.task.claimed,
          granted: held.task.granted,
          remaining: budget.remaining(),
          quotaResets: Object.fromEntries(parkedAgents(ws.board)),
        }),
      }),
    };
  }

  private calls(run: LaneRun, pass: Pass, fetchWork: () => Promise<void>): Handlers<PassCalls>['calls'] {
    const { ws, held } = run;
    const host = boardHost(run);
    const logsDir = evidenceFile(ws.board, held.task);
    let changes: Checkpoint['changes'] = [];
    return {
      begin(worker) {
        host.report({ type: 'pass-saved', pass: { ...pass, worker } });
        host.report({ type: 'step', step: 'prepare', activity: `starting on ${worker}` });
      },
      write({ name, text, isAppended }) {
        const file = join(logsDir, name);
        if (isWithin(logsDir, file)) (isAppended ? appendLog : writePrivate)(file, text);
      },
      flake: host.reportFlake,
      report: host.report,
      checkpoint: async ({ base, head }) => {
        if (head !== laneOf(held.task).head) await fetchWork();
        // A stop must not keep the work from being taken.
        ({ changes } = await moveLane({ ...run, signal: new AbortController().signal }, base, head));
      },
      reportChanges: host.reportChanges,
      reportMissingConsent: host.reportMissingConsent,
      checkScope: () => host.checkScope(changes),
      mustWaitForPaths: (isAboutChanges) => host.mustWaitForPaths(isAboutChanges ? changes : []),
      mustWaitForTarget: host.mustWaitForTarget,
      claim: (patterns) =>
        host.claim(patterns).then(
          () => undefined,
          (error: unknown) => {
            if (!(error instanceof LanesError)) throw error;
            return { code: error.code, facts: error.facts };
          },
        ),
      reserve: async (agent) => {
        this.share = await host.budget.reserve(agent);
        return this.share && { usd: this.share.usd, isPartial: this.share.isPartial };
      },
      spend: (costUsd) => this.share?.record(costUsd),
      release: () => this.share?.release(),
    };
  }
}

/** Makes a worker's commit the lane's last checkpoint. What it changes is read from git, not taken from the worker. */
async function moveLane(run: LaneRun, base: CommitId, head: CommitId): Promise<Checkpoint> {
  const { ws, held, worktree } = run;
  const lane = laneOf(held.task);
  const tree = await treeOfCommit(ws.git, head);
  if (head !== lane.head) {
    await undoSideEffects(laneFolder(ws, held.task, worktree), lane, 'someone on this machine', { strict: true });
    await moveFolder(run, { commit: head, tree });
  }
  const made = await checkpointAt(ws.git, { base, head, tree });
  recordChanges(ws, held, made);
  return made;
}

/** Takes what a worker saved of an unfinished pass, but could not report because it or its coordinator died. */
export async function takeUnreportedWork(run: LaneRun): Promise<void> {
  const { ws, held } = run;
  if (!held.task.progress.current?.worker) return;
  const take = async (commit: CommitId): Promise<void> => {
    // A person's edits come first.
    await commitLane(ws, held, run.worktree, 'work found in the lane');
    const { base, head } = laneOf(held.task);
    if (await isAncestor(ws.git, commit, head)) return;
    if (!(await isAncestor(ws.git, head, commit))) return saveLateWork(ws, held.task, commit);
    await moveLane(run, base, commit);
    ws.board.note(held.id, 'Goes on from the work that its worker saved.');
  };
  try {
    await collectWork(ws, held.task, take);
  } catch (error) {
    if (!hasCode(error, 'remote-unavailable', 'no-remote')) throw error;
    ws.board.warn(held.id, `A worker may have saved work that cannot be fetched now. ${messageOf(error)}`);
  }
}
