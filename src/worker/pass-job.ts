import { join } from 'node:path';
import { requireAgent } from '../agents/adapters.ts';
import { agentsOf } from '../domain/choices.ts';
import type { PassProgress } from '../domain/events.ts';
import type { BranchName } from '../domain/ids.ts';
import { coneOf } from '../domain/paths/cone.ts';
import type { AgentChoice } from '../domain/settings.ts';
import type { LiveLane, Task } from '../domain/task.ts';
import { CONTEXT_FILE, commandOptionsFor, withPorts } from '../engine/environment/commands.ts';
import { folderHost, laneFolder } from '../engine/lane/folder-host.ts';
import { hiddenPaths } from '../engine/lane/pass-host.ts';
import { writeConflictNote } from '../engine/lane/prepare.ts';
import { targetRef, worktreesDir } from '../engine/project.ts';
import { withSharedStateWatch } from '../engine/shared-state/watch.ts';
import type { Job, PassCalls, PassFacts, PassOutcome, PassRequest } from '../engine/workers/protocol.ts';
import type { Workspace } from '../engine/workspace.ts';
import { isStillSetUp } from '../engine/worktrees/setup.ts';
import type { Worktree } from '../git/worktree.ts';
import type { Checkpoint } from '../pass/checkpoint.ts';
import type { BoardHost, BudgetShare, PassHost, PassJob } from '../pass/job.ts';
import { feedbackOf, taskContext } from '../pass/prompts.ts';
import { runPass } from '../pass/run-pass.ts';
import { widenLane } from '../pass/sparse-lane.ts';
import { LanesError } from '../support/errors.ts';
import { writePrivate } from '../support/files.ts';
import { type Link, MAX_PATHS_SENT } from './link.ts';
import { commitUnsentWork, noteUnsentWork, sendWork, type UnsentWork } from './unsent-work.ts';

/** One attempt at a pass on a worker. Its folder is here, and all that it asks of the board goes through the link. */
export class WorkerPass {
  private lane: LiveLane;
  /** Set from the start of the agent until its files are committed. */
  private unsent: UnsentWork | undefined;
  /** False while the folder may have changes that its last checkpoint lacks. */
  private isTidy = false;
  private pushing: Promise<void> = Promise.resolve();

  constructor(
    private readonly ws: Workspace,
    private readonly job: Job<PassRequest>,
    private readonly link: Link<PassCalls>,
    private readonly signal: AbortSignal,
  ) {
    // Tasks of several boards can have one id, but not one record.
    this.lane = { ...job.job.lane, branch: `lanes/${job.task.record}` as BranchName };
  }

  async run(worker: string): Promise<PassOutcome> {
    const { ws } = this;
    const { spec } = this.job.job.task;
    for (const agent of agentsOf(spec, ws.settings)) requireAgent(agent);
    const { path, isAsLeft } = this.takeFolder();
    const inFolder = async (port: number): Promise<PassOutcome> => {
      const worktree = await this.checkOut(path, isAsLeft);
      try {
        const outcome = await this.work(worker, worktree, port);
        this.isTidy = true;
        return outcome;
      } finally {
        await this.leave(worktree);
      }
    };
    return withSharedStateWatch(ws, () => withPorts(ws, inFolder)).finally(() =>
      ws.pool.update(path, { holder: null }),
    );
  }

  /** Prefers the folder that the task last had, because an agent finds its conversation by that path. */
  private takeFolder(): { path: string; isAsLeft: boolean } {
    const { board, pool, token } = this.ws;
    return board.transact(() => {
      const left = board.folders.all().find(({ leftBy }) => leftBy?.record === this.job.task.record);
      const isOwn = left?.leftBy?.head === this.lane.head;
      if (isOwn && left.holder === null && left.prepared && pool.openFilled(left.path))
        return { path: pool.update(left.path, { holder: token }).path, isAsLeft: true };
      return { path: pool.take('lane', token, worktreesDir(this.ws), left?.path).path, isAsLeft: false };
    });
  }

  private async checkOut(path: string, isAsLeft: boolean): Promise<Worktree> {
    const { ws, lane } = this;
    const left = isAsLeft ? ws.pool.open(path) : undefined;
    if (left) {
      await ws.git.output(['update-ref', `refs/heads/${lane.branch}`, lane.head]);
      await left.returnTo(lane.branch);
      return left;
    }
    const { keep } = ws.settings.worktrees;
    const cone = coneOf(this.paths, ws.settings);
    const worktree = await ws.pool.fill(path, lane.head, ['-B', lane.branch, lane.head], keep, this.signal, cone);
    ws.pool.update(path, { leftBy: { ...this.job.task, head: lane.head } });
    writeConflictNote(lane, worktree);
    return worktree;
  }

  private async work(worker: string, worktree: Worktree, port: number): Promise<PassOutcome> {
    const { ws, link, lane } = this;
    const sent = this.job.job;
    const { task, pass, background, conversation } = sent;
    const brief = { ...task, ...this.facts, ...background, conversation, base: lane.base, settings: ws.settings };
    writePrivate(join(link.folder, CONTEXT_FILE), taskContext(brief));
    const host = this.host(worktree, port);

    await widenLane(worktree, this.paths, lane, ws.settings);
    const fault = await host.finishSetup({ commit: lane.head, tree: lane.tree });
    // A `setup` that the target or the lane's own work broke is for the agent to fix. It runs again before the checks.
    if (fault && !task.spec.fixesTarget && lane.head === lane.base) return { outcome: 'failed', fault };
    const job: PassJob = {
      ...sent,
      lane,
      pass: { ...pass, worker },
      conversation: { ...conversation, feedback: conversation.feedback ?? (fault && feedbackOf(fault)) },
      settings: ws.settings,
      target: targetRef(ws),
      evidenceDir: join(link.folder, `pass-${pass.pass}`),
      hiddenPaths: hiddenPaths(ws),
    };
    return runPass(job, host);
  }

  /** Sends the work of an interrupted agent, and leaves the folder for the lane's next pass or for another lane. */
  private async leave(worktree: Worktree): Promise<void> {
    const { ws } = this;
    const made = this.unsent && (await commitUnsentWork(ws, this.unsent));
    if (made) this.reportCheckpoint(worktree, made);
    await this.pushing.catch(() => {});
    if (!ws.pool.open(worktree.path)) return;
    const { head, tree, branch } = this.lane;
    const folder = ws.pool.get(worktree.path);
    ws.pool.update(worktree.path, {
      leftBy: { ...this.job.task, head },
      prepared: folder.prepared && (this.isTidy || made !== undefined),
      setup: (await isStillSetUp(ws, folder, tree)) ? folder.setup : null,
    });
    await worktree.git.attempt(['update-ref', '--no-deref', 'HEAD', head, head]);
    await ws.git.attempt(['update-ref', '-d', `refs/heads/${branch}`, head]);
  }

  private host(worktree: Worktree, port: number): PassHost {
    const { ws, link, signal, job } = this;
    const board = this.boardHost(worktree);
    // Under the lease's name, the task's files go to the folder that the link copies.
    const task = { ...job.job.task, key: 0, record: job.lease };
    const where = { cwd: worktree.path, pass: job.job.pass.pass, port, signal };
    const site = {
      task,
      folder: laneFolder(ws, job.task, worktree),
      commandOptions: () => commandOptionsFor(ws, { ...task, lane: this.lane }, where),
      signal,
    };
    return { ...folderHost(ws, site, board), ...board, tell: (type, text) => link.send('tell', { type, text }) };
  }

  private boardHost(worktree: Worktree): BoardHost {
    const { link } = this;
    return {
      report: (progress) => this.report(worktree, progress),
      warnOnce: (text) => link.send('warnOnce', { text }),
      reportCheckpoint: (made) => this.reportCheckpoint(worktree, made),
      reportChanges: (changes, tracked) =>
        link.send('reportChanges', changes.slice(0, MAX_PATHS_SENT), tracked.slice(0, MAX_PATHS_SENT)),
      checkScope: () => link.ask('checkScope'),
      mustWaitForPaths: (changes) => link.ask('mustWaitForPaths', changes !== undefined),
      mustWaitForTarget: (command) => link.ask('mustWaitForTarget', command),
      reportFlake: (command) => link.send('flake', command),
      reportMissingConsent: (paths) => link.send('reportMissingConsent', paths.slice(0, MAX_PATHS_SENT)),
      async claim(patterns) {
        const refusal = await link.ask('claim', patterns);
        if (refusal) throw new LanesError(refusal.code, refusal.facts);
      },
      claims: () => this.facts,
      budget: { remaining: () => this.facts.remaining, reserve: (agent) => this.reserve(agent) },
      quotaResetsAt: (agent) => this.facts.quotaResets[agent],
    };
  }

  private report(worktree: Worktree, progress: PassProgress): void {
    if (progress.type === 'step' && progress.step === 'agent' && !this.job.job.task.spec.readOnly) {
      this.unsent = this.workIn(worktree);
      noteUnsentWork(this.ws, this.unsent);
    }
    // Until its work is on its way, the pass must not resume at its checks, which another worker would run without it.
    const isEarly = progress.type === 'pass-saved' && this.unsent;
    this.link.send('report', isEarly ? { ...progress, pass: { ...progress.pass, step: 'execute' } } : progress);
  }

  private reportCheckpoint(worktree: Worktree, { position }: Checkpoint): void {
    const work = this.workIn(worktree);
    this.unsent = undefined;
    this.lane = { ...this.lane, ...position };
    // The push does not wait for the link, since the work is wanted most when that is broken.
    const pushing = this.pushing.catch(() => {}).then(() => sendWork(this.ws, work, position.head, this.signal));
    pushing.catch(() => {});
    this.pushing = pushing;
    this.link.after(() => pushing);
    this.link.send('checkpoint', position);
  }

  private async reserve({ name, ...agent }: AgentChoice): Promise<BudgetShare | null> {
    const { link } = this;
    const kind = 'command' in agent ? { command: '' } : { harness: agent.harness, bin: '' };
    const share = await link.ask('reserve', { name, args: [], ...kind });
    return share && { ...share, record: (costUsd) => link.send('spend', costUsd), release: () => link.send('release') };
  }

  private workIn({ path }: Worktree): UnsentWork {
    const { task, refs, timeoutMs } = this.job;
    return { owner: this.ws.token, task, lane: this.lane, path, ref: refs.output, timeoutMs };
  }

  private get paths(): Pick<Task, 'spec' | 'claimed'> {
    return { spec: this.job.job.task.spec, claimed: this.facts.claimed };
  }

  private get facts(): PassFacts {
    if (!this.link.facts) throw new Error('The coordinator has not answered yet.');
    return this.link.facts;
  }
}
