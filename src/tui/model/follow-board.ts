import { loadSettings } from '../../engine/project/project.ts';
import { latestRun } from '../../store/runs.ts';
import { watchBoard } from '../../store/watch.ts';
import { messageOf } from '../../support/errors.ts';
import type { Cockpit } from './cockpit.ts';
import { hasLiveRun, type Snapshot } from './snapshot.ts';

/** However busy the board is, it is read no more often than this. */
const READ_GAP_MS = 100;
const LOG_POLL_MS = 200;

interface Reactions {
  /** These lanes have just come to need a person. */
  needPerson(ids: string[]): void;
  supervisorDied(last: Snapshot): void;
  commandDied(): void;
  /** After every look at the board. */
  looked(): void;
  failed(error: unknown): void;
}

/** Keeps the cockpit current. Gives the function that stops it. */
export function followBoard(cockpit: Cockpit, reactions: Reactions): () => void {
  const { project } = cockpit;
  const { board } = project;
  let seen = { snapshot: cockpit.snapshot, event: board.lastEvent(), request: lastRequest(cockpit) };
  let readAt = 0;
  let timer: NodeJS.Timeout | undefined;

  const look = (): void => {
    timer = undefined;
    cockpit.refresh();
    const [before, now] = [seen.snapshot, cockpit.snapshot];
    const events = board.eventsAfter(seen.event);
    const warning = events.findLast(({ type, task }) => type === 'warning' && task === null);
    if (warning) cockpit.say(warning.text, 'bad');
    // A run reads the settings again with each request, and the header must show what it goes by.
    const request = lastRequest(cockpit);
    if (request !== seen.request)
      reloadSettings(cockpit).catch((error: unknown) => cockpit.say(messageOf(error), 'bad'));
    seen = { snapshot: now, event: events.at(-1)?.seq ?? seen.event, request };

    const fresh = [...now.needPerson].filter((id) => !before.needPerson.has(id));
    if (fresh.length > 0) reactions.needPerson(fresh);
    if (hasLiveRun(before) && now.run?.status === 'abandoned' && now.run.id === before.run?.id)
      reactions.supervisorDied(before);
    else if (now.deaths > before.deaths) reactions.commandDied();
    reactions.looked();
    readAt = Date.now();
  };
  const guarded = (action: () => void) => (): void => {
    try {
      action();
    } catch (error) {
      reactions.failed(error);
    }
  };

  const unwatch = watchBoard(board, () => {
    timer ??= setTimeout(guarded(look), Math.max(0, readAt + READ_GAP_MS - Date.now()));
  });
  // A quiet log is looked at with the board. One that has just grown is looked at again sooner.
  let logTimer: NodeJS.Timeout | undefined;
  const lookAtLog = guarded(() => {
    logTimer = undefined;
    cockpit.refreshDetail();
  });
  const lookSoon = (): void => {
    logTimer ??= setTimeout(lookAtLog, LOG_POLL_MS);
  };
  cockpit.on('change', lookSoon);
  return () => {
    unwatch();
    cockpit.off('change', lookSoon);
    clearTimeout(logTimer);
    clearTimeout(timer);
  };
}

export async function reloadSettings({ project }: Cockpit): Promise<void> {
  project.settings = await loadSettings(project.repo, { board: project.board });
}

function lastRequest({ project }: Cockpit): string {
  const run = latestRun(project.board);
  return `${run?.id} ${run?.requests}`;
}
