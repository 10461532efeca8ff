import type { Board } from '../store/board.ts';
import type { BoardEvent } from '../store/types.ts';
import { watchBoard } from '../store/watch.ts';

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
