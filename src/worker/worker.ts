import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_REMOTE, SETTINGS_FILE, type Settings, type WorkerSettings } from '../domain/settings.ts';
import { isFinished } from '../domain/state.ts';
import { copyProgram } from '../engine/environment/program.ts';
import { requireSandbox } from '../engine/environment/sandbox-probe.ts';
import { loadSettings, targetOf } from '../engine/project.ts';
import { isOutage, remoteOf } from '../engine/remote/connection.ts';
import { withoutSecrets } from '../engine/workers/mask.ts';
import {
  buildId,
  checksQueue,
  type Job,
  type JobCalls,
  type JobResult,
  ownQueue,
  type PassCalls,
  type PassOutcome,
  presenceQueue,
  type StageCalls,
  type StageOutcome,
} from '../engine/workers/protocol.ts';
import type { Workspace } from '../engine/workspace.ts';
import { preventSleep } from '../exec/platform.ts';
import { evidenceFile } from '../store/board.ts';
import { tryLock } from '../store/locks.ts';
import { followEvents } from '../store/watch.ts';
import { LanesError, messageOf } from '../support/errors.ts';
import { oneLine, plural } from '../support/text.ts';
import { Temporal } from '../temporal/temporal.ts';
import { runChecks } from './checks-job.ts';
import { Link } from './link.ts';
import { WorkerPass } from './pass-job.ts';
import { sendWorkOfDeadWorker } from './unsent-work.ts';
import { startWatchdog, type Watchdog } from './watchdog.ts';

/** This ref tells git what the clone has fetched for its jobs, so that the next fetch is small. */
const LAST_FETCHED = 'refs/lanes-worker/fetched';

interface WorkerOptions extends WorkerSettings {
  /** How many passes run at once, and how many stages besides. */
  parallel: number;
}

/** Runs passes and checks for coordinators until `signal` aborts. The board here has folders and no tasks. */
export async function serve(ws: Workspace, options: WorkerOptions, signal: AbortSignal): Promise<void> {
  const { board } = ws;
  if (!board.tasks().every(isFinished)) throw new LanesError('worker-needs-clone', {});
  const unlock = tryLock(board.dir, 'worker');
  if (!unlock) throw new LanesError('worker-running', {});
  const cleanUps = [unlock];
  try {
    ws.settings = { ...ws.settings, target: targetOf(ws), remote: ws.settings.remote ?? DEFAULT_REMOTE };
    await requireSandbox(ws);
    await remoteOf(ws).checkPush();
    await sendWorkOfDeadWorker(ws);
    copyProgram(ws);
    const watchdog = startWatchdog(ws, options.timeoutMs);
    cleanUps.push(watchdog.stop);
    if (ws.settings.keepAwake) cleanUps.push(preventSleep());
    const temporal = await Temporal.connect(options.temporal);
    await new Worker(ws, temporal, watchdog, options).listen(signal).finally(() => temporal.close());
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}

class Worker {
  /** The same after a restart, so that a lane finds its conversation again. */
  private readonly name: string;
  /** For each task's record, the attempt that is running or waiting here. */
  private readonly attempts = new Map<string, Promise<unknown>>();

  constructor(
    private readonly ws: Workspace,
    private readonly temporal: Temporal,
    private readonly watchdog: Watchdog,
    private readonly options: WorkerOptions,
  ) {
    this.name = `${hostname().split('.')[0]}-${createHash('sha256').update(ws.repo.checkout).digest('hex').slice(0, 6)}`;
  }

  async listen(signal: AbortSignal): Promise<void> {
    const { temporal, queue, parallel } = this.options;
    const failed = new AbortController();
    const take = (job: Job, cancelled: AbortSignal): Promise<JobResult<unknown>> => this.take(job, cancelled);
    for (const each of [queue, ownQueue(queue, this.name), checksQueue(queue), presenceQueue(queue)])
      await this.temporal.serve(each, parallel, take, (error) => failed.abort(error));
    // A run that starts as soon as this is printed must find the worker.
    const ended = AbortSignal.any([signal, failed.signal]);
    while (!ended.aborted && !(await this.temporal.hasWorker(presenceQueue(queue)))) await sleep(50);
    failed.signal.throwIfAborted();
    const sandbox = this.ws.settings.sandbox?.level ?? 'off';
    const room = `${plural(parallel, 'pass', 'passes')} at a time, and its sandbox is ${sandbox}`;
    this.say(null, `The worker ${this.name} listens to the queue ${queue} at ${temporal}. It runs ${room}.`);
    if (!ended.aborted) await once(ended, 'abort');
    failed.signal.throwIfAborted();
  }

  private async take(job: Job, cancelled: AbortSignal): Promise<JobResult<unknown>> {
    const giveUp = (why: string): JobResult<never> => {
      const gaveUp = oneLine(`The worker ${this.name} ${why}`, 1000);
      this.say(job.task.id, gaveUp);
      return withoutSecrets({ gaveUp }, this.ws.settings);
    };
    try {
      if (job.build !== buildId()) throw new LanesError('other-version', {});
      this.watchdog.limitSilence(job.timeoutMs);
      return { outcome: await this.run(job, await this.settingsFor(job), cancelled) };
    } catch (error) {
      const isAbort = error instanceof Error && error.name === 'AbortError';
      if (!isAbort) return giveUp(`failed: ${isOutage(error) ? error.message : messageOf(error)}`);
      return giveUp(cancelled.aborted ? 'was told to stop.' : 'lost contact with the run.');
    }
  }

  private async run(job: Job, settings: Settings, cancelled: AbortSignal): Promise<PassOutcome | StageOutcome> {
    const ws = { ...this.ws, settings };
    const folder = evidenceFile(ws.board, { record: job.lease });
    const link = new Link<PassCalls & StageCalls>(this.temporal, job, folder, cancelled, settings);
    const signal = AbortSignal.any([cancelled, link.signal]);
    const what = job.kind === 'pass' ? `pass ${job.job.pass.pass}` : 'the checks for the stage';
    const work = async (): Promise<PassOutcome | StageOutcome> => {
      if (job.settings.hasSandbox && !settings.sandbox)
        link.send('warnOnce', { text: `The worker ${this.name} has its sandbox off.` });
      // A pass needs the facts that come with the reply.
      if (job.kind === 'pass') await link.ask('begin', this.name);
      else link.send('begin', this.name);
      this.say(job.task.id, `Began ${what}.`);
      const unfollow = this.forwardEvents(job, link);
      try {
        await this.fetch(job, signal);
        if (job.kind === 'stage') return await runChecks(ws, job, link, signal);
        return await this.inTurn(job.task.record, () => new WorkerPass(ws, job, link, signal).run(this.name));
      } finally {
        unfollow();
      }
    };
    const outcome = await link.during(work).finally(() => rmSync(folder, { recursive: true, force: true }));
    this.say(job.task.id, `Ended ${what}.`);
    return link.outgoing(outcome);
  }

  /** An attempt that was given up may still be saving its work when the next one for its task arrives. */
  private inTurn(record: string, run: () => Promise<PassOutcome>): Promise<PassOutcome> {
    const running = (this.attempts.get(record) ?? Promise.resolve()).then(run, run);
    this.attempts.set(record, running);
    return running.finally(() => this.attempts.get(record) === running && this.attempts.delete(record));
  }

  /** Returns the run's rules with this machine's own settings, which are read again so that a pull takes effect. */
  private async settingsFor({ settings: sent }: Job): Promise<Settings> {
    const { repo, settings: atStart } = this.ws;
    const own = await loadSettings(repo);
    const { envNames, hasSandbox, ...rules } = sent;
    const names = envNames.filter((name) => !(name in own.env));
    if (names.length > 0) throw new LanesError('env-missing', { names, file: join(repo.checkout, SETTINGS_FILE) });
    const { target, remote, land, forge } = atStart;
    const { env, agents, sandbox } = own;
    const worktrees = { ...rules.worktrees, dir: own.worktrees.dir };
    return { ...rules, target, remote, land, forge, env, agents, sandbox, worktrees, workers: this.options };
  }

  private async fetch(job: Job, signal: AbortSignal): Promise<void> {
    await remoteOf(this.ws).fetchCommits(job.refs.input, signal);
    const commit = job.kind === 'stage' ? job.job.at.commit : job.job.lane.head;
    await this.ws.git.attempt(['update-ref', LAST_FETCHED, commit]);
  }

  /** Passes on what Laneway says here about the job's task, such as where it saved something, or about the clone. */
  private forwardEvents({ task: { id } }: Job, link: Link<JobCalls>): () => void {
    const where = `In the clone of the worker ${this.name}: `;
    return followEvents(this.ws.board, ({ type, task, text }) => {
      if (task === id && type !== 'run') link.send('tell', { type, text: where + text });
      else if (task === null && type === 'warning') link.send('warnOnce', { text: where + text });
    });
  }

  private say(task: string | null, text: string): void {
    this.ws.board.emit({ type: 'run', task, text });
  }
}
