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
      // The commit stands, and watchers also poll.
    }
  };
}

const POLL_MS = 500;

/** The one file watcher and poll of a board, which all who watch it in this process share. */
class Lookout {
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
    // Raw events, because chokidar drops a `change` that follows another closely. On an error the poll remains.
    this.files = watch(this.board.stampFile, { ignoreInitial: true }).on('raw', this.wake).on('error', this.wake);
  }

  private readonly wake = (): void => {
    this.pending ??= setImmediate(() => {
      this.pending = undefined;
      for (const listener of this.listeners) listener();
    });
  };
}

const lookouts = new WeakMap<Board, Lookout>();

/**
 * Calls `onChange` soon after any process changes the board, and twice a second besides, since file events
 * get lost on some file systems and a process that dies announces nothing. Gives the function that stops it.
 */
export function watchBoard(board: Board, onChange: () => void): () => void {
  const lookout = lookouts.get(board) ?? new Lookout(board);
  lookouts.set(board, lookout);
  const listener = (): void => onChange();
  lookout.listeners.add(listener);
  return () => {
    if (!lookout.listeners.delete(listener) || lookout.listeners.size > 0) return;
    lookout.close();
    lookouts.delete(board);
  };
}

/** Resolves with the first answer of `look` that is not undefined. */
export async function untilBoard<T>(
  board: Board,
  look: () => T | undefined | Promise<T | undefined>,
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
      const answer = await look();
      if (answer !== undefined) return answer;
      await changed;
    }
  } finally {
    stop();
  }
}

/** Gives each event from now on to `onEvent`. The function that stops it first gives those still unseen. */
export function followEvents(board: Board, onEvent: (event: BoardEvent) => void): () => void {
  let seen = board.lastEvent();
  const catchUp = (): void => {
    for (const event of board.eventsAfter(seen)) {
      seen = event.seq;
      onEvent(event);
    }
  };
  const unwatch = watchBoard(board, catchUp);
  // This process's own are given at once, so that they come before what it prints next.
  board.changes.on('change', catchUp);
  return () => {
    board.changes.off('change', catchUp);
    unwatch();
    catchUp();
  };
}
