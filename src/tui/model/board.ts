import { type BoardStatus, boardStatus } from '../../api/status.ts';
import { landsByItself } from '../../engine/merge/queue.ts';
import { loadSettings, type Project } from '../../engine/project/project.ts';
import { deadOwners } from '../../store/owners.ts';
import { latestRun, parkedAgents } from '../../store/runs.ts';
import type { Task } from '../../store/types.ts';
import { watchBoard } from '../../store/watch.ts';
import type { Cockpit } from './cockpit.ts';

/**
 * A frame is costly, so all changes to the board and the log within this time share one.
 * The open tab's files are also polled this often, because writing to a log does not change the board.
 */
const REFRESH_INTERVAL_MS = 200;

/** The board at one moment. */
export interface Snapshot extends BoardStatus {
  /** The ids of the lanes that have failed, or are ready and will not land by themselves. */
  needsAttention: ReadonlySet<string>;
  /** The number of processes that died while they held something, and that nobody has cleaned up after yet. */
  deadProcesses: number;
}

export const hasLiveRun = ({ run }: BoardStatus): boolean =>
  run !== null && run.status !== 'ended' && run.status !== 'abandoned';

/** Returns a function that reads the board. It returns the same object for as long as nothing has changed. */
export function snapshotReader(project: Project): () => Snapshot {
  const { board } = project;
  let last: { inputs: unknown[]; snapshot: Snapshot } | undefined;
  return () => {
    const tasks = board.tasks();
    const deadProcesses = deadOwners(board).length;
    const runAndQuota = JSON.stringify([latestRun(board), [...parkedAgents(board)]]);
    const inputs = [tasks, project.settings, deadProcesses, runAndQuota];
    if (last?.inputs.every((input, index) => input === inputs[index])) return last.snapshot;

    const status = boardStatus(project);
    const needsManualMerge = (task: Task): boolean =>
      task.state === 'ready' && !task.owner && !(hasLiveRun(status) && landsByItself(task, project.settings));
    const ids = tasks.filter((task) => task.state === 'failed' || needsManualMerge(task)).map(({ id }) => id);
    last = { inputs, snapshot: { ...status, deadProcesses, needsAttention: new Set(ids) } };
    return last.snapshot;
  };
}

export async function reloadSettings(project: Project): Promise<void> {
  project.settings = await loadSettings(project.repo, { board: project.board });
}

interface BoardListeners {
  /** Called with the lanes that have just come to need a person, each as "login is failed". */
  onAttention(news: string[]): void;
  onSupervisorDied(wasStopping: boolean): void;
  onCommandDied(): void;
  /** Called after every read of the board, which happens at least twice a second. */
  onRead(): void;
  onError(error: unknown): void;
}

/** Keeps the cockpit up to date, and returns the function that stops doing so. */
export function followBoard(cockpit: Cockpit, listeners: BoardListeners): () => void {
  const { project } = cockpit;
  const { board } = project;
  let seen = { snapshot: cockpit.snapshot, event: board.lastEvent(), request: lastRequest(project) };
  let changedAt = -Infinity;
  let isBoardDue = false;
  let timer: NodeJS.Timeout | undefined;

  const readBoard = (): void => {
    isBoardDue = false;
    cockpit.refresh();
    const [before, now] = [seen.snapshot, cockpit.snapshot];
    const events = board.eventsAfter(seen.event);
    const warning = events.findLast(({ type, task }) => type === 'warning' && task === null);
    if (warning) cockpit.say(warning.text, 'bad');
    // A run reads the settings again with each request, and the header must show the ones that the run uses.
    const request = lastRequest(project);
    if (request !== seen.request) reloadSettings(project).catch((error: unknown) => cockpit.showError(error));
    seen = { snapshot: now, event: events.at(-1)?.seq ?? seen.event, request };

    const news = now.tasks
      .filter(({ id }) => now.needsAttention.has(id) && !before.needsAttention.has(id))
      .map(({ id, state }) => `${id} is ${state}`);
    if (news.length > 0) listeners.onAttention(news);
    if (hasLiveRun(before) && now.run?.status === 'abandoned' && now.run.id === before.run?.id)
      listeners.onSupervisorDied(before.run.status === 'stopping');
    else if (now.deadProcesses > before.deadProcesses) listeners.onCommandDied();
    listeners.onRead();
  };
  const refresh = (): void => {
    timer = undefined;
    const [version, startedAt] = [cockpit.getVersion(), performance.now()];
    try {
      if (isBoardDue) readBoard();
      cockpit.refreshDetail();
    } catch (error) {
      listeners.onError(error);
    }
    if (cockpit.getVersion() !== version) changedAt = startedAt;
  };
  // After a quiet spell, a change shows at once.
  const scheduleRefresh = (): void => {
    timer ??= setTimeout(refresh, Math.max(0, changedAt + REFRESH_INTERVAL_MS - performance.now()));
  };

  const unwatch = watchBoard(board, () => {
    isBoardDue = true;
    scheduleRefresh();
  });
  const filePoll = setInterval(scheduleRefresh, REFRESH_INTERVAL_MS);
  return () => {
    unwatch();
    clearInterval(filePoll);
    clearTimeout(timer);
  };
}

function lastRequest({ board }: Project): string {
  const run = latestRun(board);
  return `${run?.id} ${run?.requests}`;
}
