// An id can be used again once its task is finished. The earlier task is then archived.
import { idKey } from '../config/ids.ts';
import type { Board } from './board.ts';
import type { Task } from './types.ts';

const landedAs =
  (id: string) =>
  (task: Task): boolean =>
    task.commit !== null && idKey(task.id) === idKey(id);

/** The latest task of this id that has ever landed. */
export function lastLanded(board: Board, id: string): Task | undefined {
  return board.tasks().find(landedAs(id)) ?? board.archived().findLast(landedAs(id));
}

/** Gives an id back to the task that landed under it, once the one that took it over has been dropped. */
export function restoreLanded(board: Board): void {
  const pairs = (): [dropped: Task, landed: Task][] => {
    const dropped = board.tasks().filter(({ state, owner }) => state === 'dropped' && !owner);
    const archived = dropped.length > 0 ? board.archived() : [];
    return dropped.flatMap((task) => {
      const landed = archived.findLast(landedAs(task.id));
      return landed ? [[task, landed]] : [];
    });
  };
  if (pairs().length === 0) return;
  board.transact(() => {
    const found = pairs();
    for (const [{ key, id }, { state }] of found) {
      board.archive(key);
      board.emit({ type: 'note', task: id, text: `This id names the earlier task again, which is ${state}.` });
    }
    // Last, and with a new revision, so that this process reads the rows back as any other does.
    const sql = 'UPDATE tasks SET archived = 0, rev = (SELECT max(rev) + 1 FROM tasks) WHERE key = ?';
    for (const [, { key }] of found) board.store.run(sql, key);
  });
}
