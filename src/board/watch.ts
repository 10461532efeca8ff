import { existsSync } from 'node:fs';
import { type FSWatcher, watch } from 'chokidar';
import type { Board } from './board.ts';

const POLL_MS = 500;

/**
 * Calls `onChange` soon after any process changes the board, and twice a second besides, since file events
 * get lost on some file systems and a process that dies announces nothing. Gives the function that stops it.
 */
export function watchBoard(board: Board, onChange: () => void): () => void {
  let pending: NodeJS.Immediate | undefined;
  let files: FSWatcher | undefined;
  const wake = (): void => {
    pending ??= setImmediate(() => {
      pending = undefined;
      onChange();
    });
  };
  const watchStamp = (): void => {
    if (files || !existsSync(board.stampFile)) return;
    // Raw events, because chokidar drops a `change` that follows another closely. On an error the poll remains.
    files = watch(board.stampFile, { ignoreInitial: true }).on('raw', wake).on('error', wake);
  };
  const poll = setInterval(() => {
    watchStamp();
    wake();
  }, POLL_MS);
  watchStamp();
  board.changes.on('change', wake);
  return () => {
    clearInterval(poll);
    clearImmediate(pending);
    board.changes.off('change', wake);
    files?.removeListener('raw', wake);
    void files?.close();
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
