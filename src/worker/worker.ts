import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_REMOTE, SETTINGS_FILE, type Settings, type WorkerSettings } from '../domain/settings.ts';
import { isFinished } from '../domain/state.ts';
import { withLocalStage } from '../engine/checks/stage-job.ts';
import { copyProgram } from '../engine/environment/program.ts';
import { requireSandbox } from '../engine/environment/sandbox-probe.ts';
import { loadSettings, targetOf } from '../engine/project.ts';
import { remoteOf } from '../engine/remote/connection.ts';
import {
  buildId,
  checksQueue,
  type Job,
  type JobCalls,
  type JobResult,
  ownQueue,
  type PassCalls,
  type PassOutcome,
  type StageCalls,
  type StageOutcome,
  type StageRequest,
} from '../engine/workers/protocol.ts';
import type { Workspace } from '../engine/workspace.ts';
import { preventSleep } from '../exec/platform.ts';
import { changesBetween } from '../git/changes.ts';
import type { CheckResult } from '../pass/commands.ts';
import { evidenceFile } from '../store/board.ts';
import { tryLock } from '../store/locks.ts';
import { followEvents } from '../store/watch.ts';
import { LanesError, messageOf } from '../support/errors.ts';
import { oneLine, plural } from '../support/text.ts';
import { secretMask } from '../temporal/secrets.ts';
import { Temporal } from '../temporal/temporal.ts';
import { Link } from './link.ts';
import { WorkerPass } from './pass-job.ts';
import { sendWorkOfDeadWorker } from './unsent-work.ts';
import { startWatchdog } from './watchdog.ts';

/** This ref tells git what the clone has fetched for its jobs, so that the next fetch is small. */
const LAST_FETCHED = 'refs/lanes-worker/fetched';

export interface WorkerOptions extends WorkerSettings {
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
    cleanUps.push(startWatchdog(ws, options.timeoutMs));
    if (ws.settings.keepAwake) cleanUps.push(preventSleep());
    const temporal = await Temporal.connect(options.temporal, secretMask(process.env, ws.settings.env));
    await new Worker(ws, temporal, options).listen(signal).finally(() => temporal.close());
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}

class Worker {
  /** The same after a restart, so that a lane finds its conversation again. */
  private readonly name: string;
  /** For each task's record, its last attempt here and the folder that it had. */
  private readonly attempts = new Map<string, Promise<unknown>>();
  private readonly folders = new Map<string, string>();

  constructor(
    private readonly ws: Workspace,
    private readonly temporal: Temporal,
    private readonly options: WorkerOptions,
  ) {
    this.name = `${hostname().split('.')[0]}-${createHash('sha256').update(ws.repo.checkout).digest('hex').slice(0, 6)}`;
  }

  async listen(signal: AbortSignal): Promise<void> {
    const { temporal, queue, parallel } = this.options;
    const failed = new AbortController();
    const take = (job: Job, cancelled: AbortSignal): Promise<JobResult<unknown>> => this.take(job, cancelled);
    for (const each of [queue, ownQueue(queue, this.name), checksQueue(queue)])
      await this.temporal.serve(each, parallel, take, (error) => failed.abort(error));
    // A run that starts as soon as this is printed must find the worker.
    while (!(await this.temporal.hasWorker(checksQueue(queue)))) await sleep(50, undefined, { signal });
    const sandbox = this.ws.settings.sandbox?.level ?? 'off';
    const room = `${plural(parallel, 'pass', 'passes')} at a time, and its sandbox is ${sandbox}`;
    this.say(null, `The worker ${this.name} listens to the queue ${queue} at ${temporal}. It runs ${room}.`);
    const ended = AbortSignal.any([signal, failed.signal]);
    if (!ended.aborted) await once(ended, 'abort');
    failed.signal.throwIfAborted();
  }

  private async take(job: Job, cancelled: AbortSignal): Promise<JobResult<unknown>> {
    if (job.build !== buildId()) return this.giveUp(job, `failed: ${messageOf(new LanesError('other-version', {}))}`);
    const { board } = this.ws;
    const link = new Link<PassCalls & StageCalls>(
      this.temporal,
      job,
      evidenceFile(board, { record: job.lease }),
      cancelled,
    );
    const signal = AbortSignal.any([cancelled, link.signal]);
    const what = job.kind === 'pass' ? `pass ${job.job.pass.pass}` : 'the checks for the stage';
    const work = async (): Promise<PassOutcome | StageOutcome> => {
      await link.ask('begin', this.name);
      this.say(job.task.id, `Began ${what}.`);
      const unfollow = this.forwardEvents(job, link);
      try {
        const ws = { ...this.ws, settings: await this.settingsFor(job, link) };
        await this.fetch(job, signal);
        if (job.kind === 'stage') return await runChecks(ws, job, link, signal);
        return await this.inTurn(job.task.record, new WorkerPass(ws, job, link, signal));
      } finally {
        unfollow();
      }
    };

    try {
      const outcome = link.asCopied(await link.during(work));
      this.say(job.task.id, `Ended ${what}.`);
      return { outcome };
    } catch (error) {
      const isAbort = error instanceof Error && error.name === 'AbortError';
      if (cancelled.aborted) return this.giveUp(job, 'was told to stop.');
      return this.giveUp(job, isAbort ? 'lost contact with the run.' : `failed: ${messageOf(error)}`);
    } finally {
      rmSync(link.folder, { recursive: true, force: true });
    }
  }

  /** An attempt that was given up may still be saving its work when the next one for its task arrives. */
  private async inTurn(record: string, pass: WorkerPass): Promise<PassOutcome> {
    const former = (): string | undefined =>
      this.folders.get(record) ?? this.ws.board.folders.all().find(({ leftBy }) => leftBy?.record === record)?.path;
    const run = (): Promise<PassOutcome> => pass.run(this.name, former(), (path) => this.folders.set(record, path));
    const running = (this.attempts.get(record) ?? Promise.resolve()).then(run, run);
    this.attempts.set(record, running);
    return running.finally(() => this.attempts.get(record) === running && this.attempts.delete(record));
  }

  /** Returns the run's rules with this machine's own settings, which are read again so that a pull takes effect. */
  private async settingsFor({ settings: sent }: Job, link: Link<JobCalls>): Promise<Settings> {
    const { repo, settings: atStart } = this.ws;
    const own = await loadSettings(repo);
    const { envNames, hasSandbox, ...rules } = sent;
    const names = envNames.filter((name) => !(name in own.env));
    if (names.length > 0) throw new LanesError('env-missing', { names, file: join(repo.checkout, SETTINGS_FILE) });
    if (hasSandbox && !own.sandbox) link.send('warnOnce', `The worker ${this.name} has its sandbox off.`);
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
    return followEvents(this.ws.board, ({ type, task, text }) => {
      if (task === id && type !== 'run') link.send('tell', type, `On ${this.name}: ${text}`);
      else if (task === null && type === 'warning') link.send('warnOnce', `On ${this.name}: ${text}`);
    });
  }

  private giveUp({ task }: Job, why: string): JobResult<never> {
    const gaveUp = oneLine(why, 600);
    this.say(task.id, `The worker ${gaveUp}`);
    return { gaveUp };
  }

  private say(task: string | null, text: string): void {
    this.ws.board.emit({ type: 'run', task, text });
  }
}

async function runChecks(
  ws: Workspace,
  job: Job<StageRequest>,
  link: Link<StageCalls>,
  signal: AbortSignal,
): Promise<StageOutcome> {
  const { task, at, base, checks } = job.job;
  const changed = (await changesBetween(ws.git, base, at.commit)).map(({ path }) => path);
  const log = (name: string, activity: string): string => {
    // Several logs may be copied to one file, so the last must be complete before the next begins.
    link.queueLogs(true);
    link.send('log', name, activity);
    return join(link.folder, `${name}.log`);
  };
  const host = { signal, log, onFlake: (command: string) => link.send('flake', command) };
  const local = { task: { ...task, record: job.lease }, at, base, changed, checks };
  return withLocalStage(ws, local, host, async (stage): Promise<StageOutcome> => {
    if ('setupFailure' in stage) return stage;
    const results: Record<string, CheckResult> = {};
    for (const check of checks) {
      const result = await stage.check(check);
      results[check.name] = result;
      if (result.failed && !check.mayFail) break;
    }
    return { results, tampered: await stage.tampered() };
  });
}
