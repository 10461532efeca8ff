import type { Board } from '../../src/store/board.ts';
import { LeasedTask } from '../../src/store/board.ts';

const POSITION = { base: 'b'.repeat(40), head: 'c'.repeat(40), tree: 'd'.repeat(40) };

/** Starts a task that is still to do, and gives it a lane that exists only on the board. */
export function startTask(board: Board, key: number, position = POSITION): LeasedTask {
  if (board.task(key).status.lease) return new LeasedTask(board, board.task(key));
  const held = board.acquire(key, { type: 'start', owner: 'test' });
  if (!held.task.lane)
    held.dispatch({ type: 'lane-created', branch: `lanes/${held.id}`, worktree: `/lanes/${key}`, position });
  held.dispatch({ type: 'step', step: 'agent' });
  return held;
}

export function finishPass(held: LeasedTask, fields: object = {}): void {
  const number = held.task.progress.passes + 1;
  const pass = {
    pass: number,
    step: 'done',
    tree: held.task.lane?.tree,
    log: null,
    checks: [],
    fault: null,
    ...fields,
  };
  held.dispatch({ type: 'pass-finished', pass, feedback: null });
}

export function prove(held: LeasedTask): void {
  finishPass(held);
  held.dispatch({ type: 'proved', checks: [{ command: 'test', exitCode: 0 }] });
}
