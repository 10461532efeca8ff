import type { BoardStatus } from '../../api/index.ts';
import type { Cockpit } from './cockpit.ts';

/**
 * A frame is costly, so all changes to the board and the log within this time share one.
 * The open tab's files are also polled this often, because writing to a log does not change the board.
 */
const REFRESH_INTERVAL_MS = 200;
/** Where frames cost more than this share of a core, as on a slow machine, they come less often. */
const MAX_CPU_SHARE = 0.24;
const MAX_REFRESH_INTERVAL_MS = 600;

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export const hasLiveRun = ({ run }: BoardStatus): boolean =>
  run !== null && run.status !== 'ended' && run.status !== 'abandoned';

interface BoardListeners {
  /** Called with the lanes that have just come to need a person, each as "login is failed". */
  onAttention(news: string[]): void;
  onSupervisorDied(wasStopping: boolean): void;
  onCommandDied(): void;
  /** Called after every read of the board, which happens at least once a second. */
  onRead(): void;
  onError(error: unknown): void;
}

/** Keeps the cockpit up to date, and returns the function that stops doing so. */
export function followBoard(cockpit: Cockpit, listeners: BoardListeners): () => void {
  const { lanes } = cockpit;
  let before = cockpit.snapshot;
  let lastChange = { at: -Infinity, cpuMs: 0 };
  let isBoardDue = false;
  let timer: NodeJS.Timeout | undefined;

  const readBoard = (): void => {
    isBoardDue = false;
    cockpit.refresh();
    const now = cockpit.snapshot;
    // A run reads the settings again with each request, and the header must show the ones that the run uses.
    if (now.lastRequest !== before.lastRequest)
      lanes.reloadSettings().catch((error: unknown) => cockpit.showError(error));

    const news = now.tasks
      .filter(({ id }) => now.needsAttention.has(id) && !before.needsAttention.has(id))
      // The user has done these themselves.
      .filter(({ state }) => state !== 'open' && state !== 'cancelled')
      .map(({ id, state, question }) => (question ? `${id} asks a question` : `${id} is ${state}`));
    if (news.length > 0) listeners.onAttention(news);
    if (hasLiveRun(before) && now.run?.status === 'abandoned' && now.run.id === before.run?.id)
      listeners.onSupervisorDied(before.run.status === 'stopping');
    else if (now.deadProcesses > before.deadProcesses) listeners.onCommandDied();
    before = now;
    listeners.onRead();
  };
  // After a quiet spell, a change shows at once.
  const msUntilDue = (): number => {
    const affordable = Math.min(MAX_REFRESH_INTERVAL_MS, (cpuMs() - lastChange.cpuMs) / MAX_CPU_SHARE);
    return Math.max(0, lastChange.at + Math.max(REFRESH_INTERVAL_MS, affordable) - performance.now());
  };
  const refresh = (): void => {
    timer = undefined;
    // The last frame may have been drawn since this was scheduled.
    if (msUntilDue() > 0) return void scheduleRefresh();
    const [version, started] = [cockpit.getVersion(), { at: performance.now(), cpuMs: cpuMs() }];
    try {
      if (isBoardDue) readBoard();
      cockpit.refreshDetail();
    } catch (error) {
      listeners.onError(error);
    }
    if (cockpit.getVersion() !== version) lastChange = started;
  };
  const scheduleRefresh = (): void => {
    timer ??= setTimeout(refresh, Math.ceil(msUntilDue()));
  };

  const unfollow = lanes.followEvents(({ type, task, text }) => {
    if (type === 'warning' && task === null) cockpit.say(text, 'bad');
  });
  const unwatch = lanes.watch(() => {
    isBoardDue = true;
    scheduleRefresh();
  });
  const filePoll = setInterval(scheduleRefresh, REFRESH_INTERVAL_MS);
  return () => {
    unfollow();
    unwatch();
    clearInterval(filePoll);
    clearTimeout(timer);
  };
}
