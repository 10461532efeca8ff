import type { TaskState } from '../domain/plan/types.ts';
import type { Board } from './board.ts';
import type { Task } from './types.ts';

const NEXT_STATES: Record<TaskState, readonly TaskState[]> = {
  todo: ['running', 'open', 'failed', 'cancelled', 'dropped'],
  running: ['ready', 'failed', 'cancelled', 'todo', 'open'],
  open: ['todo', 'running', 'failed', 'cancelled', 'dropped'],
  ready: ['merged', 'failed', 'cancelled', 'todo', 'open', 'running', 'dropped'],
  failed: ['todo', 'running', 'open', 'ready', 'dropped'],
  cancelled: ['todo', 'running', 'open', 'dropped'],
  merged: ['reverted'],
  reverted: ['merged'],
  dropped: [],
};

export function isFinished(task: Pick<Task, 'state'>): boolean {
  return task.state === 'merged' || task.state === 'reverted' || task.state === 'dropped';
}

/** The only way that a task changes state. What belonged to the old state is cleared, and the move goes on record. */
export function moveTask(board: Board, key: number, state: TaskState, text: string, patch: Partial<Task> = {}): Task {
  return board.transact(() => {
    const before = board.task(key);
    if (!NEXT_STATES[before.state].includes(state)) {
      throw new Error(`Task ${before.id} cannot go from ${before.state} to ${state}.`);
    }
    const starts = state === 'running' || state === 'open';
    const task = board.update(key, {
      state,
      owner: null,
      phase: null,
      activity: null,
      returnTo: null,
      cancelRequested: false,
      parkedOn: null,
      refusal: null,
      reason: null,
      cause: undefined,
      detail: null,
      ...(starts && { startedAt: before.startedAt ?? Date.now(), endedAt: null }),
      ...(!starts && before.startedAt !== null && { endedAt: before.endedAt ?? Date.now() }),
      ...patch,
    });
    board.emit({ type: 'state', task: task.id, state, reason: task.reason, text });
    return task;
  });
}
