import { DEFAULT_SETTINGS } from '../config/defaults.ts';
import type { TaskFlags } from '../config/from-flags.ts';
import { idKey } from '../config/ids.ts';
import { actions } from '../domain/actions.ts';
import type { Settings } from '../domain/settings.ts';
import { isFinished, isIn } from '../domain/state.ts';
import type { Comment, Task, Version } from '../domain/task.ts';
import { type DiffRange, rangeOf, versionOf } from '../engine/lane/versions.ts';
import type { MergeForecast } from '../engine/merge/dry-run.ts';
import type { Project } from '../engine/project.ts';
import { loadSettings, openProject, taskNamed, tasksNamed } from '../engine/project.ts';
import type { Report } from '../engine/run/report.ts';
import { buildReport } from '../engine/run/report.ts';
import type { RunRequest } from '../engine/run/request.ts';
import type { Workspace } from '../engine/workspace.ts';
import { openWorkspace } from '../engine/workspace.ts';
import { patchBetween, patchOfFiles, printPatch } from '../git/changes.ts';
import type { DiffFile } from '../git/diff-summary.ts';
import { findRepository } from '../git/repository.ts';
import { Board } from '../store/board.ts';
import { requirePerson, suspendedOwners } from '../store/owners.ts';
import type { BoardEvent } from '../store/records.ts';
import { freeReserve } from '../store/reserve.ts';
import { latestRun } from '../store/runs.ts';
import { followEvents, untilBoard, watchBoard } from '../store/watch.ts';
import { hasCode, LanesError } from '../support/errors.ts';
import type { ExitCode } from '../support/messages.ts';
import { act, openToRead, recoverIfNeeded } from './act.ts';
import type { Added } from './add.ts';
import { addTasks } from './add.ts';
import { exitCodeOfFinish, finishLane, openLane, runInLane, visitLane } from './by-hand.ts';
import type { Retried, RetryOptions } from './change-task.ts';
import { answerTask, claimFor, editTask, retryTasks, tellTask } from './change-task.ts';
import { type Cleaned, type CleanOptions, clean } from './clean/clean.ts';
import { markRead, sendComments } from './comments.ts';
import type { Diagnosis } from './doctor/doctor.ts';
import type { GitChange } from './git-changes.ts';
import { settleGitChanges } from './git-changes.ts';
import { type Incoming, readIncoming } from './incoming.ts';
import type { Initialised } from './init/init.ts';
import type { SkillFile } from './init/skill.ts';
import type { Merged, MergeOptions } from './merge.ts';
import { forecastLanes, mergeLanes, revertTask } from './merge.ts';
import type { Plan, Preflight } from './plan.ts';
import { makePlan, preflightOfRun } from './plan.ts';
import type { ReviewDiff } from './review.ts';
import type { Requested } from './run.ts';
import { adjustRun, ensureSupervisor, prepareRun, supervise, superviseOrFollow } from './run.ts';
import type { Split, SplitRequest } from './split/split.ts';
import type { BoardStatus, RunStatus, Snapshot, TaskDetail, TaskStatus } from './status.ts';
import { boardStatus, runStatus, snapshotReader, statusOfTask, taskDetail } from './status.ts';
import { dropTask, freeBoard, stopRun, stopTasks } from './stop.ts';
import type { SubmittedLanded } from './submit-landed.ts';
import { type Synced, sync } from './team.ts';
import type { LogReader, Waited, WaitOptions } from './wait.ts';
import { followLogs, outcomeOf, waitFor } from './wait.ts';
import type { Origin } from './why.ts';
import { traceOrigin } from './why.ts';
import type { WorkerRequest } from './worker.ts';

/** One repository with its board. Each operation that has effects first cleans up after any process that died. */
export class Laneway {
  /** Returns the board's current state. The result is the same object until something changes. */
  readonly snapshot: () => Snapshot;
  private reader: Workspace | undefined;

  private constructor(private readonly project: Project) {
    this.snapshot = snapshotReader(project);
  }

  static async open(cwd: string): Promise<Laneway> {
    return new Laneway(await openProject(cwd));
  }

  /**
   * Opens the project for reading, after recovering from crashes and following the target. No configured command runs.
   */
  static async openToRead(cwd: string): Promise<Laneway> {
    return new Laneway(await openToRead(cwd));
  }

  /** Frees the reserved disk space first, because `clean` must work on a full disk. */
  static openToClean(cwd: string): Promise<Laneway> {
    freeReserve(findRepository(cwd).boardDir);
    return Laneway.open(cwd);
  }

  /**
   * Opens the project even if lanes.yaml is invalid or a suspended process holds the board, so a run can be stopped.
   */
  static async openToStop(cwd: string, options: { endsRun: boolean }, say: (text: string) => void): Promise<Laneway> {
    const repo = findRepository(cwd);
    const board = new Board(repo.boardDir);
    const settings = await loadSettings(repo).catch(() => DEFAULT_SETTINGS);
    freeBoard(board, options, say);
    return new Laneway({ repo, board, settings });
  }

  get settings(): Settings {
    return this.project.settings;
  }

  async reloadSettings(): Promise<void> {
    this.project.settings = await loadSettings(this.project.repo, this.project.board);
  }

  // Reading the board

  status(): BoardStatus {
    return boardStatus(this.project);
  }

  runStatus(): RunStatus | null {
    return runStatus(this.project);
  }

  task(id: string): TaskDetail {
    return taskDetail(this.project, id);
  }

  /** Reports on the run with this number, on the last run, on the whole board, or on all since a time. */
  report(of: number | 'last-run' | 'board' | { since: number }): Report {
    const { project } = this;
    if (of === 'board' || typeof of === 'object') return buildReport(project, of);
    const last = latestRun(project.board);
    const run = of === 'last-run' ? last : project.board.runs.get(String(of));
    if (!run && of !== 'last-run') throw new LanesError('no-such-run', { run: of, last: last?.id ?? null });
    return buildReport(project, run ? { run } : 'board');
  }

  /** Returns a reader of what has been added to a task's logs since it was last called. */
  followLogs(id: string): LogReader {
    return followLogs(this.project, id);
  }

  /** Calls `onEvent` for each event from now on, and returns the function that stops it. */
  followEvents(onEvent: (event: BoardEvent) => void): () => void {
    return followEvents(this.project.board, onEvent);
  }

  /**
   * Calls `onChange` after each change to the board, and also twice a second. Returns a function that stops watching.
   */
  watch(onChange: () => void): () => void {
    return watchBoard(this.project.board, onChange);
  }

  /** Resolves with the first result of `poll` that is not undefined. */
  until<T>(poll: () => T | undefined): Promise<T> {
    return untilBoard(this.project.board, poll);
  }

  /** Returns the exit code of the last run, once it has ended or needs a person. */
  outcome(): ExitCode | undefined {
    return outcomeOf(this.project, null);
  }

  /** Waits until these tasks have ended or need a person, and returns their status. With no ids, waits for the run. */
  async wait(
    ids: readonly string[],
    options: WaitOptions,
    signal: AbortSignal,
  ): Promise<BoardStatus & Omit<Waited, 'ended'>> {
    const named = ids.length > 0 ? tasksNamed(this.project, ids, (task) => !isIn(task, 'dropped')) : null;
    const { ended, ...outcome } = await waitFor(this.project, named?.map(({ key }) => key) ?? null, options, signal);
    const listed = ended ?? named?.map(({ id }) => id);
    const status = this.status();
    return { ...status, tasks: status.tasks.filter(({ id }) => listed?.includes(id) ?? true), ...outcome };
  }

  /** Returns the ids of the Laneway processes that Ctrl-Z or SIGSTOP has suspended. */
  suspendedProcesses(): number[] {
    return suspendedOwners(this.project.board).map(({ pid }) => pid);
  }

  // Reading git

  /** Returns a task's change as it is now: what landed, or else all that is in its lane, committed or not. */
  version(id: string): Promise<Version> {
    return versionOf(this.workspace, taskNamed(this.project, id));
  }

  /** Returns the whole change of a version, or only what has not been marked as read. */
  range(id: string, version: Version, { unread = false } = {}): Promise<DiffRange> {
    return rangeOf(this.workspace, version, unread ? taskNamed(this.project, id).lastRead : undefined);
  }

  async changedFiles({ from, version }: DiffRange): Promise<DiffFile[]> {
    return (await import('../git/diff-summary.ts')).diffSummary(this.project.repo, from, version.tree);
  }

  patch({ from, version }: DiffRange, maxBytes?: number, path?: string): Promise<string> {
    const { git } = this.workspace;
    return path === undefined
      ? patchBetween(git, from, version.tree, maxBytes)
      : patchOfFiles(git, from, version.tree, [path], maxBytes);
  }

  /** Streams the exact patch to this process's stdout. */
  printPatch({ from, version }: DiffRange): Promise<void> {
    return printPatch(this.workspace.git, from, version.tree);
  }

  async review(id: string, range: DiffRange): Promise<ReviewDiff> {
    return (await import('./review.ts')).openReview(this.workspace, taskNamed(this.project, id), range);
  }

  why(cwd: string, place: string): Promise<Origin> {
    return traceOrigin(this.workspace, cwd, place);
  }

  plan(incoming: Incoming | null, parallel: number | undefined): Promise<Plan> {
    return makePlan(this.workspace, incoming, parallel);
  }

  forecastMerge(options: MergeOptions): Promise<MergeForecast[]> {
    return forecastLanes(this.workspace, options);
  }

  // Tasks

  async tasksFromFlags(id: string, flags: TaskFlags): Promise<Incoming> {
    const { specFromFlags } = await import('../config/from-flags.ts');
    return { tasks: [{ spec: specFromFlags(id, flags, this.project.repo.checkout) }] };
  }

  tasksFromFile(file: string, cwd: string): Promise<Incoming & { skipped: string[] }> {
    return readIncoming(this.project, file, cwd);
  }

  add(incoming: Incoming): Promise<Added> {
    return addTasks(this.workspace, incoming);
  }

  edit(id: string, flags: TaskFlags): Promise<TaskStatus> {
    return this.actOnTask((ws) => editTask(ws, id, flags));
  }

  claim(id: string, patterns: readonly string[]): Promise<TaskStatus> {
    return this.actOnTask((ws) => claimFor(ws, id, patterns));
  }

  retry(ids: readonly string[] | 'failed', options: RetryOptions): Promise<Retried> {
    return act(this.project, async (ws) => retryTasks(ws, ids, options));
  }

  answer(id: string, text: string): Promise<Retried> {
    return act(this.project, async (ws) => answerTask(ws, id, text));
  }

  tell(id: string, text: string): Promise<TaskStatus> {
    return this.actOnTask(async (ws) => tellTask(ws, id, text));
  }

  stop(ids: readonly string[]): Promise<TaskStatus[]> {
    const named = tasksNamed(this.project, ids, (task) => actions(task).includes('stop')).map(({ id }) => id);
    return act(this.project, async (ws) => (await stopTasks(ws, named)).map((task) => statusOfTask(ws, task)));
  }

  drop(ids: readonly string[]): Promise<string[]> {
    return act(this.project, async (ws) => {
      const named = tasksNamed(ws, ids, (task) => !isFinished(task)).map(({ id }) => id);
      for (const id of named) await dropTask(ws, id);
      return named;
    });
  }

  async split(request: SplitRequest): Promise<Split> {
    const { split } = await import('./split/split.ts');
    return act(this.project, (ws) => split(ws, request));
  }

  // Reviewing

  markRead(id: string, version: Version): void {
    markRead(this.project, id, version);
  }

  /** Keeps a comment until it is sent. It replaces one on the same place, and removes that if it has no text. */
  comment(id: string, comment: Comment): void {
    this.project.board.dispatch(taskNamed(this.project, id).key, { type: 'comment', comment });
  }

  sendComments(id: string, version: Version): Promise<Retried> {
    return act(this.project, async (ws) => sendComments(ws, id, version));
  }

  // Lanes that a person works in

  /** Opens a task's lane, after adding the task or editing it with `flags`. */
  openLane(id: string, flags: TaskFlags | undefined, signal: AbortSignal): Promise<TaskStatus> {
    return this.actOnTask(async (ws) => {
      const isNew = !ws.board.tasks().some((task) => idKey(task.id) === idKey(id) && !isFinished(task));
      return openLane(ws, id, isNew ? { add: await this.tasksFromFlags(id, flags ?? {}) } : { edit: flags }, signal);
    });
  }

  /** Opens a lane, and returns the command that opens its conversation in the agent's own interface. */
  async handOver(id: string, signal: AbortSignal): Promise<TaskStatus & { command?: [string, ...string[]] }> {
    const { handOver } = await import('./attach.ts');
    return act(this.project, async (ws) => {
      const { task, command } = await handOver(ws, id, signal);
      return { ...statusOfTask(ws, task), command };
    });
  }

  finish(id: string, signal: AbortSignal): Promise<TaskStatus & { exitCode: ExitCode }> {
    return act(this.project, async (ws) => {
      const task = await finishLane(ws, id, signal);
      return { ...statusOfTask(ws, task), exitCode: exitCodeOfFinish(task, signal) };
    });
  }

  /** Returns a lane's folder. It is recreated if it is missing, and is never reused for another task afterwards. */
  visit(id: string): Promise<string> {
    return act(this.project, (ws) => visitLane(ws, id));
  }

  /** Runs a program in a lane on this terminal, and returns its exit code. */
  runInLane(id: string, command: readonly [string, ...string[]]): Promise<number> {
    return runInLane(this.project, id, command);
  }

  // The merge stage

  merge(options: MergeOptions, signal: AbortSignal): Promise<Merged> {
    return act(this.project, (ws) => mergeLanes(ws, options, signal));
  }

  revert(id: string, signal: AbortSignal): Promise<Merged> {
    return act(this.project, (ws) => revertTask(ws, id, signal));
  }

  // Pull requests

  submit(options: MergeOptions, signal: AbortSignal): Promise<Merged> {
    return this.merge({ ...options, submitsOnly: true }, signal);
  }

  async submitLanded(base: string | undefined, signal: AbortSignal): Promise<SubmittedLanded> {
    const { submitLanded } = await import('./submit-landed.ts');
    return act(this.project, (ws) => submitLanded(ws, base, signal));
  }

  sync(signal: AbortSignal): Promise<Synced> {
    return act(this.project, (ws) => sync(ws, signal));
  }

  // Runs

  /** Adds tasks and hands them to the run. Nothing starts until the run has a supervisor. */
  requestRun(incoming: Incoming | null, request: RunRequest, signal?: AbortSignal): Promise<Requested> {
    return act(this.project, (ws) => prepareRun(ws, incoming, request, signal));
  }

  preflight(): Preflight {
    return preflightOfRun(this.project);
  }

  /** Returns what a request has added, with the pre-flight summary if there is a run. */
  announcementOf({ run, added }: Requested): Partial<Added & Preflight> & { run: number | null; warnings: string[] } {
    const answers = run === null ? undefined : this.preflight();
    return { run, ...added, ...answers, warnings: [...(added?.warnings ?? []), ...(answers?.warnings ?? [])] };
  }

  /** Starts a supervisor that outlives this process, unless the run has one. */
  ensureSupervisor(): Promise<void> {
    return ensureSupervisor(this.project);
  }

  /** Runs as the background supervisor, which keeps running while tasks wait for a person. */
  async superviseInBackground(signal: AbortSignal): Promise<void> {
    await act(this.project, (ws) => supervise(ws, { resident: true, signal }));
  }

  /**
   * Supervises the run in this process. If another process supervises it, follows that one and takes over if it dies.
   */
  superviseOrFollow(requested: Requested, signal: AbortSignal): Promise<ExitCode> {
    return act(this.project, (ws) => superviseOrFollow(ws, requested, signal));
  }

  adjustRun(change: { parallel: number } | { paused: boolean }): void {
    adjustRun(this.project, change);
  }

  /** Returns false if no run was in progress. */
  stopRun(): Promise<boolean> {
    return act(this.project, stopRun);
  }

  // Working for other machines

  /** Runs passes and checks for other machines until the signal aborts. */
  async work(request: WorkerRequest, signal: AbortSignal): Promise<void> {
    return (await import('./worker.ts')).runWorker(this.project, request, signal);
  }

  async watchWorker(token: string): Promise<void> {
    return (await import('./worker.ts')).runWatchdog(this.project, token);
  }

  // Maintenance

  recover(): Promise<void> {
    return recoverIfNeeded(this.project);
  }

  clean(options: CleanOptions): Promise<Cleaned> {
    return options.dryRun ? clean(this.workspace, options) : act(this.project, (ws) => clean(ws, options));
  }

  gitChanges(how?: 'accept' | 'undo'): Promise<GitChange[]> {
    return act(this.project, (ws) => settleGitChanges(ws, how));
  }

  /** A workspace for operations that leave nothing to clean up if this process dies. */
  private get workspace(): Workspace {
    this.reader ??= openWorkspace(this.project);
    return this.reader;
  }

  private actOnTask(action: (ws: Workspace) => Promise<Task>): Promise<TaskStatus> {
    return act(this.project, async (ws) => statusOfTask(ws, await action(ws)));
  }
}

// The functions below work even if the repository's settings or board are missing or broken.

export async function initialise(cwd: string, options: { force: boolean }): Promise<Initialised> {
  return (await import('./init/init.ts')).writeSettings(findRepository(cwd), options);
}

export async function addSkill(cwd: string): Promise<SkillFile[]> {
  return (await import('./init/skill.ts')).writeSkill(findRepository(cwd));
}

export async function diagnose(cwd: string, trial?: { signal: AbortSignal }): Promise<Diagnosis> {
  return (await import('./doctor/doctor.ts')).examine(cwd, trial);
}

export function taskIdsIn(cwd: string): string[] {
  return new Board(findRepository(cwd).boardDir).tasks().map(({ id }) => id);
}

/** Throws if a lane started this command. `action` completes the sentence "A lane cannot …". */
export function refuseIfCalledByLane(cwd: string, action: string): void {
  try {
    requirePerson(new Board(findRepository(cwd).boardDir), action);
  } catch (error) {
    // A command that needs the board reports this error itself.
    if (!hasCode(error, 'board-unavailable')) throw error;
  }
}
