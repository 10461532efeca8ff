import { join } from 'node:path';
import { landsByItself, mergeQueue } from '../../domain/merge-queue.ts';
import type { Run } from '../../domain/run.ts';
import { isIn, isStopRequested, refusalOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { preventSleep } from '../../exec/platform.ts';
import { tryLock } from '../../store/locks.ts';
import { addRunWarning, currentRun, runFolder, updateRun } from '../../store/runs.ts';
import { untilBoard } from '../../store/watch.ts';
import { isAbortBy, LanesError, messageOf } from '../../support/errors.ts';
import { announceAll, nextNotice } from '../attention.ts';
import { checkTarget } from '../checks/red-target.ts';
import { forgetListing } from '../environment/checkout-paths.ts';
import { environmentIn, notifyHook } from '../environment/commands.ts';
import { restoreFolders } from '../lane/folder.ts';
import { runLane } from '../lane/run-lane.ts';
import { blockingFiles } from '../merge/landing.ts';
import { runTrain } from '../merge/train.ts';
import type { TrainEntry } from '../merge/types.ts';
import type { Project } from '../project.ts';
import { loadSettings, targetOf } from '../project.ts';
import { recover } from '../recovery.ts';
import { Poller } from '../remote/poller.ts';
import { GIT_CHANGES_ADVICE } from '../shared-state/git-settings.ts';
import { checkSharedState } from '../shared-state/watch.ts';
import type { Workspace } from '../workspace.ts';
import { type RunActivity, runActivity } from './activity.ts';
import { admitTasks } from './admit.ts';
import { CheckoutGuard } from './checkout-guard.ts';
import { writeRunFiles } from './report.ts';
import { endRun, selectTask } from './request.ts';

const MAINTENANCE_INTERVAL_MS = 2000;

/** A running lane, by its task's key, or one of the run's other jobs. */
type JobName = number | 'train' | 'target' | 'attention' | 'sync';

/** Drives the current run: admits tasks, starts their lanes, lands them, and ends the run. */
export class Supervisor {
  private readonly jobs = new Map<JobName, { stop: AbortController; done: Promise<void> }>();
  private readonly guard: CheckoutGuard;
  private readonly poller: Poller;
  private failure: { error: unknown } | undefined;
  private requestsSeen: number;
  private maintainedAt = Date.now();
  private hasLanesToWatch = false;
  private allowSleep: (() => void) | undefined;

  constructor(
    private readonly ws: Workspace,
    private readonly run: Run,
    /** A resident supervisor keeps running while tasks wait for a person. */
    private readonly options: { resident: boolean; signal: AbortSignal },
  ) {
    this.guard = new CheckoutGuard(ws);
    this.poller = new Poller(ws);
    this.requestsSeen = run.requests;
  }

  async work(): Promise<void> {
    const { ws, run, options } = this;
    const wake = (): boolean => ws.board.changes.emit('change');
    options.signal.addEventListener('abort', wake);
    let ended: Run | undefined;
    try {
      ws.board.emit({ type: 'run', task: null, text: `Run ${run.id} works on ${targetOf(ws)}.` });
      this.keepAwake(true);
      await checkSharedState(ws);
      for (const warning of ws.gitSettings.pendingWarnings())
        addRunWarning(ws.board, `${warning} ${GIT_CHANGES_ADVICE}`);
      writeRunFiles(ws, run);
      await this.hook('runStart', {}, options.signal).catch((error: unknown) => {
        if (!options.signal.aborted) throw error;
      });
      await this.checkCheckout();
      await restoreFolders(ws);
      ended = await untilBoard(ws.board, () => this.step());
    } catch (error) {
      await this.stopJobs();
      ended = this.endAfter(error);
      throw error;
    } finally {
      options.signal.removeEventListener('abort', wake);
      this.keepAwake(false);
      if (ended && !ended.error) {
        writeRunFiles(ws, ended);
        await this.hook('runEnd', { LANES_EXIT_CODE: String(ended.exitCode) });
      }
    }
  }

  /** Acts on the board as it is now. Returns the run once it has ended. */
  private async step(): Promise<Run | undefined> {
    const { ws } = this;
    const { board } = ws;
    if (this.failure) throw this.failure.error;
    const run = currentRun(board);
    if (run?.supervisor !== ws.token) throw new LanesError('lease-lost', { id: null });
    if (this.options.signal.aborted || run.stopRequested) {
      await this.stopJobs();
      await this.checkCheckout();
      return endRun(board, { stopRequested: true }) ?? run;
    }
    if (run.requests !== this.requestsSeen) await this.reloadSettings(run);
    if (Date.now() - this.maintainedAt > MAINTENANCE_INTERVAL_MS) await this.maintain(run);

    for (const task of board.tasks()) {
      if (isStopRequested(task)) this.jobs.get(task.key)?.stop.abort();
      if (run.adopt && isIn(task, 'todo') && !task.selection) selectTask(board, task, run, run.adopt);
    }
    const checkTargetFor = (task: Task): void => {
      if (!this.jobs.has('target')) this.launch('target', (signal) => checkTarget(ws, task, signal));
    };
    for (const held of await admitTasks(ws, checkTargetFor)) {
      this.hasLanesToWatch = true;
      this.launch(held.key, (signal) => runLane(ws, held, { kind: 'passes' }, signal));
    }
    if (!this.jobs.has('train') && nextToLand(ws)) this.launch('train', (signal) => landReadyLanes(ws, signal));
    if (!this.jobs.has('attention') && nextNotice(ws)) this.launch('attention', (signal) => announceAll(ws, signal));
    if (!this.jobs.has('sync') && this.poller.isDue()) this.launch('sync', (signal) => this.poller.poll(signal));

    const activity = this.activity();
    this.keepAwake(this.hasWork() || (!run.paused && activity === 'busy'));
    if (!this.isOver(activity)) return undefined;
    await this.checkCheckout();
    // This is checked again under the write lock, so that a task that was just added is not left behind.
    return board.transact(() => (this.isOver(this.activity()) ? endRun(board) : undefined));
  }

  private activity(): RunActivity {
    return this.hasWork() ? 'busy' : runActivity(this.ws);
  }

  /** Asking the remote for news is no work. */
  private hasWork(): boolean {
    return this.jobs.size > Number(this.jobs.has('sync'));
  }

  private isOver(activity: RunActivity): boolean {
    if (activity === 'busy' || this.jobs.size > 0 || nextNotice(this.ws)) return false;
    const { board } = this.ws;
    if (currentRun(board)?.adopt && board.tasks().some((task) => isIn(task, 'todo') && !task.selection)) return false;
    return activity === 'over' || !this.options.resident;
  }

  /** A run that waits for a quota has work. One that is paused or waits for a person does not. */
  private keepAwake(hasWork: boolean): void {
    if (hasWork && this.ws.settings.keepAwake) {
      this.allowSleep ??= preventSleep();
      return;
    }
    this.allowSleep?.();
    this.allowSleep = undefined;
  }

  private launch(name: JobName, work: (signal: AbortSignal) => Promise<unknown>): void {
    const stop = new AbortController();
    // A task can be admitted again just before its previous job has finished cleaning up.
    const before = this.jobs.get(name)?.done ?? Promise.resolve();
    const done = before
      .then(() => work(stop.signal))
      .then(
        () => {},
        (error: unknown) => {
          if (!isAbortBy(stop.signal, error)) this.failure ??= { error };
        },
      )
      .then(() => {
        if (this.jobs.get(name)?.stop === stop) this.jobs.delete(name);
        this.ws.board.changes.emit('change');
      });
    this.jobs.set(name, { stop, done });
  }

  private async stopJobs(): Promise<void> {
    const jobs = [...this.jobs.values()];
    for (const { stop } of jobs) stop.abort();
    await Promise.all(jobs.map(({ done }) => done));
  }

  private async maintain(run: Run): Promise<void> {
    await recover(this.ws);
    await checkSharedState(this.ws);
    await retryUnblocked(this.ws);
    if (this.hasLanesToWatch) await this.checkCheckout();
    this.hasLanesToWatch = this.hasWork();
    writeRunFiles(this.ws, run);
    this.maintainedAt = Date.now();
  }

  private async checkCheckout(): Promise<void> {
    const release = tryLock(this.ws.board.dir, 'merge');
    if (release) await this.guard.check().finally(release);
  }

  /** Every command reads the settings when it starts, so the run reloads them whenever a command sends it work. */
  private async reloadSettings(run: Run): Promise<void> {
    this.requestsSeen = run.requests;
    forgetListing(this.ws.repo);
    try {
      const { target, land, remote, workers } = this.ws.settings;
      const settings = await loadSettings(this.ws.repo, this.ws.board);
      this.ws.settings = { ...settings, target, land, workers, remote: remote ?? settings.remote };
    } catch (error) {
      if (!(error instanceof LanesError)) throw error;
      this.ws.board.emit({
        type: 'warning',
        task: null,
        text: `The run keeps its earlier settings. ${messageOf(error)}`,
      });
    }
  }

  private endAfter(error: unknown): Run | undefined {
    try {
      if (currentRun(this.ws.board)?.supervisor !== this.ws.token) return undefined;
      updateRun(this.ws.board, () => ({ error: messageOf(error) }));
      return endRun(this.ws.board);
    } catch {
      // Nothing can be written. The next command will find that this process is dead, and recover.
      return undefined;
    }
  }

  private hook(name: 'runStart' | 'runEnd', env: Record<string, string>, signal?: AbortSignal): Promise<void> {
    const { ws } = this;
    const folder = runFolder(ws.board, this.run);
    const options = {
      tracker: ws.tracker,
      cwd: ws.repo.checkout,
      env: { ...environmentIn(ws, ws.repo.checkout), LANES_RUN_DIR: folder, ...env },
      timeoutMs: ws.settings.timeoutMs,
      signal,
    };
    return notifyHook(ws, options, name, join(folder, 'hooks.log'));
  }
}

function nextToLand({ board, settings }: Project): Task | undefined {
  const submitted = board.tasks().filter((task) => isIn(task, 'submitted'));
  return [...mergeQueue(board.tasks()), ...submitted].find(
    (task) => !task.status.lease && landsByItself(task, settings),
  );
}

/** Lands the lanes that the run was asked to merge, until none is ready. */
function landReadyLanes(ws: Workspace, signal: AbortSignal): Promise<void> {
  const next = (): TrainEntry | undefined => {
    const task = nextToLand(ws);
    const held = task && ws.board.acquire(task.key, { type: 'merge', owner: ws.token });
    // The forge checks a pull request before the run asks it to merge.
    const submitsOnly = ws.settings.land === 'pr' && task && isIn(task, 'ready');
    return held && { held, kind: 'merge', acceptCollisions: false, submitsOnly };
  };
  return runTrain(ws, { next, onTurn: () => recover(ws), signal });
}

/** Puts lanes back in the merge queue once the user's checkout no longer blocks them. */
async function retryUnblocked({ board, target }: Pick<Workspace, 'board' | 'target'>): Promise<void> {
  for (const task of board.tasks().filter((each) => refusalOf(each)?.inTheWay && each.selection?.merge)) {
    if (!(await target.obstacleTo(blockingFiles(board, task)))) board.dispatch(task.key, { type: 'unblock' });
  }
}
