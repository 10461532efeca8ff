import { join } from 'node:path';
import { tryLock } from '../../store/locks.ts';
import { currentRun, type Run, runFolder, updateRun, warnOfRun } from '../../store/runs.ts';
import { untilBoard } from '../../store/watch.ts';
import { isAbortBy, LanesError, messageOf } from '../../support/errors.ts';
import { forgetListing } from '../lane/checkout-paths.ts';
import { environmentIn } from '../lane/environment.ts';
import { notifyHook } from '../lane/hooks.ts';
import { runLane } from '../lane/run-lane.ts';
import { SETTLE_CHANGES } from '../project/git-settings.ts';
import { loadSettings, targetOf } from '../project/project.ts';
import { checkSharedState } from '../project/shared-state.ts';
import type { Workspace } from '../project/workspace.ts';
import { admitTasks } from './admit.ts';
import { landReadyLanes, nextToLand, retryUnblocked } from './auto-merge.ts';
import { CheckoutGuard } from './checkout-guard.ts';
import { outlookOf } from './outlook.ts';
import { recover } from './recover.ts';
import { selectTask } from './request.ts';
import { endRun, writeRunFiles } from './run-record.ts';

const CHORES_MS = 2000;

/** Works the board for the current run, which this process has taken command of: admits, launches, lands, and ends. */
export class Supervisor {
  /** Each lane and the train, by task key or name, with the means to stop it. */
  private readonly jobs = new Map<number | 'train', { stop: AbortController; done: Promise<void> }>();
  private readonly guard: CheckoutGuard;
  private failure: { error: unknown } | undefined;
  private requestsSeen: number;
  private choresAt = Date.now();
  private hasLanesToWatch = false;

  constructor(
    private readonly ws: Workspace,
    private readonly run: Run,
    /** A resident supervisor stays while tasks wait for a person. */
    private readonly options: { resident: boolean; signal: AbortSignal },
  ) {
    this.guard = new CheckoutGuard(ws);
    this.requestsSeen = run.requests;
  }

  async work(): Promise<void> {
    const { ws, run, options } = this;
    const wake = (): boolean => ws.board.changes.emit('change');
    options.signal.addEventListener('abort', wake);
    let ended: Run | undefined;
    try {
      ws.board.emit({ type: 'run', task: null, text: `Run ${run.id} works on ${targetOf(ws)}.` });
      await checkSharedState(ws);
      for (const doubt of ws.gitSettings.doubts()) warnOfRun(ws.board, `${doubt} ${SETTLE_CHANGES}`);
      writeRunFiles(ws, run);
      await this.hook('runStart', {}, options.signal).catch((error: unknown) => {
        if (!options.signal.aborted) throw error;
      });
      await this.lookAtCheckout();
      ended = await untilBoard(ws.board, () => this.step());
    } catch (error) {
      await this.stopJobs();
      ended = this.endAfter(error);
      throw error;
    } finally {
      options.signal.removeEventListener('abort', wake);
      if (ended && !ended.error) {
        writeRunFiles(ws, ended);
        await this.hook('runEnd', { LANES_EXIT_CODE: String(ended.exitCode) });
      }
    }
  }

  /** Acts on the board as it is now. Gives the run once it has ended. */
  private async step(): Promise<Run | undefined> {
    const { ws } = this;
    const { board } = ws;
    if (this.failure) throw this.failure.error;
    const run = currentRun(board) ?? this.run;
    if (this.options.signal.aborted || run.stopRequested) {
      await this.stopJobs();
      await this.lookAtCheckout();
      return endRun(ws, { stopRequested: true }) ?? run;
    }
    if (run.requests !== this.requestsSeen) await this.reloadSettings(run);
    if (Date.now() - this.choresAt > CHORES_MS) await this.doChores(run);

    for (const task of board.tasks()) {
      if (task.cancelRequested) this.jobs.get(task.key)?.stop.abort();
      if (run.adopt && task.state === 'todo' && !task.selection) selectTask(ws, task, run, run.adopt);
    }
    for (const { key } of await admitTasks(ws)) {
      this.hasLanesToWatch = true;
      this.launch(key, (signal) => runLane(ws, key, { kind: 'passes' }, signal));
    }
    if (!this.jobs.has('train') && nextToLand(ws)) this.launch('train', (signal) => landReadyLanes(ws, signal));

    if (!this.isOver()) return undefined;
    await this.lookAtCheckout();
    // Asked again with writers shut out, so that a task handed over just now is not left behind.
    return board.transact(() => (this.isOver() ? endRun(ws) : undefined));
  }

  private isOver(): boolean {
    if (this.jobs.size > 0) return false;
    const { board } = this.ws;
    if (currentRun(board)?.adopt && board.tasks().some(({ state, selection }) => state === 'todo' && !selection))
      return false;
    const outlook = outlookOf(this.ws);
    return outlook === 'over' || (outlook === 'person' && !this.options.resident);
  }

  private launch(name: number | 'train', work: (signal: AbortSignal) => Promise<unknown>): void {
    const stop = new AbortController();
    // A task can be admitted again a moment before its last job has tidied up.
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

  private async doChores(run: Run): Promise<void> {
    await recover(this.ws);
    await checkSharedState(this.ws);
    await retryUnblocked(this.ws);
    if (this.hasLanesToWatch) await this.lookAtCheckout();
    this.hasLanesToWatch = this.jobs.size > 0;
    writeRunFiles(this.ws, run);
    this.choresAt = Date.now();
  }

  private async lookAtCheckout(): Promise<void> {
    const release = tryLock(this.ws.board.dir, 'merge');
    if (release) await this.guard.look().finally(release);
  }

  /** Each command reads the settings as it starts, and so does the run on behalf of one that hands it work. */
  private async reloadSettings(run: Run): Promise<void> {
    this.requestsSeen = run.requests;
    forgetListing(this.ws.repo);
    try {
      this.ws.settings = {
        ...(await loadSettings(this.ws.repo, { board: this.ws.board })),
        target: this.ws.settings.target,
      };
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
      updateRun(this.ws.board, () => ({ error: messageOf(error) }));
      return endRun(this.ws);
    } catch {
      // Nothing can be written. The next command finds this process dead, and goes on from there.
      return undefined;
    }
  }

  private hook(name: 'runStart' | 'runEnd', env: Record<string, string>, signal?: AbortSignal): Promise<void> {
    const { ws } = this;
    const folder = runFolder(ws.board, this.run);
    const place = {
      ws,
      cwd: ws.repo.checkout,
      env: { ...environmentIn(ws, ws.repo.checkout), LANES_RUN_DIR: folder, ...env },
      timeoutMs: ws.settings.timeoutMs,
      signal,
    };
    return notifyHook(place, name, join(folder, 'hooks.log'));
  }
}
