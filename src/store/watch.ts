import { existsSync, writeFileSync } from 'node:fs';
import { type FSWatcher, watch } from 'chokidar';
import type { Board } from './board.ts';
import type { BoardEvent } from './records.ts';

/** A run commits hundreds of times a second, and each write wakes every watcher. */
const MIN_GAP_MS = 60;

/** The file that is rewritten after commits, to wake other processes. */
export class Stamp {
  private quiet: NodeJS.Timeout | undefined;
  private isDue = false;

  constructor(readonly file: string) {}

  touch(): void {
    if (!this.quiet) this.write();
    else if (!this.isDue) {
      this.isDue = true;
      process.once('exit', this.write);
    }
  }

  private readonly write = (): void => {
    process.off('exit', this.write);
    this.isDue = false;
    this.quiet = setTimeout(() => {
      this.quiet = undefined;
      if (this.isDue) this.write();
    }, MIN_GAP_MS).unref();
    try {
      writeFileSync(this.file, '', { mode: 0o600 });
    } catch {
      // The commit has succeeded, and watchers will notice it when they poll.
    }
  };
}

const POLL_MS = 500;

/** Watches and polls one board on behalf of all listeners in this process. */
class BoardWatcher {
  readonly listeners = new Set<() => void>();
  private readonly poll: NodeJS.Timeout;
  private files: FSWatcher | undefined;
  private pending: NodeJS.Immediate | undefined;

  constructor(private readonly board: Board) {
    this.poll = setInterval(() => {
      this.watchStamp();
      this.wake();
    }, POLL_MS);
    this.watchStamp();
    board.changes.on('change', this.wake);
  }

  close(): void {
    clearInterval(this.poll);
    clearImmediate(this.pending);
    this.board.changes.off('change', this.wake);
    this.files?.off('raw', this.wake);
    void this.files?.close();
  }

  private watchStamp(): void {
    if (this.files || !existsSync(this.board.stampFile)) return;
    // This uses raw events because chokidar drops a `change` that closely follows another. Polling covers errors.
    this.files = watch(this.board.stampFile, { ignoreInitial: true }).on('raw', this.wake).on('error', this.wake);
  }

  private readonly wake = (): void => {
    this.pending ??= setImmediate(() => {
      this.pending = undefined;
      for (const listener of this.listeners) listener();
    });
  };
}

const boardWatchers = new WeakMap<Board, BoardWatcher>();

/**
 * Calls `onChange` soon after any process changes the board, and returns a function that stops watching. It also calls
 * it twice a second, because some file systems lose events and a process that dies sends none.
 */
export function watchBoard(board: Board, onChange: () => void): () => void {
  const watcher = boardWatchers.get(board) ?? new BoardWatcher(board);
  boardWatchers.set(board, watcher);
  const listener = (): void => onChange();
  watcher.listeners.add(listener);
  return () => {
    if (!watcher.listeners.delete(listener) || watcher.listeners.size > 0) return;
    watcher.close();
    boardWatchers.delete(board);
  };
}

/** Resolves with the first result of `poll` that is not undefined. */
export async function untilBoard<T>(
  board: Board,
  poll: () => T | undefined | Promise<T | undefined>,
  signal?: AbortSignal,
): Promise<T> {
  let wake = (): void => {};
  const stop = watchBoard(board, () => wake());
  try {
    for (;;) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      signal?.throwIfAborted();
      const answer = await poll();
      if (answer !== undefined) return answer;
      await changed;
    }
  } finally {
    stop();
  }
}

/** Calls `onEvent` for each new event. The returned function delivers any remaining events and then stops. */
export function followEvents(board: Board, onEvent: (event: BoardEvent) => void): () => void {
  let seen = board.lastEvent();
  const catchUp = (): void => {
    for (const event of board.eventsAfter(seen)) {
      seen = event.seq;
      onEvent(event);
    }
  };
  const unwatch = watchBoard(board, catchUp);
  // This process's own events are delivered immediately, so that they appear before its next output.
  board.changes.on('change', catchUp);
  return () => {
    board.changes.off('change', catchUp);
    unwatch();
    catchUp();
  };
}
