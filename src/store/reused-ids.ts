// An id can be reused once its task is finished. The earlier task is then archived.
import { idKey } from '../config/ids.ts';
import { landedOf, stateOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import type { Board } from './board.ts';

const landedAs =
  (id: string) =>
  (task: Task): boolean =>
    landedOf(task) !== undefined && idKey(task.id) === idKey(id);

/** Returns the most recent task with this id that has ever landed. */
export function lastLanded(board: Board, id: string): Task | undefined {
  return board.tasks().find(landedAs(id)) ?? board.archived().findLast(landedAs(id));
}

/** Unarchives each landed task whose id was reused by a task that has since been dropped. */
export function restoreLanded(board: Board): void {
  const pairs = (): [dropped: Task, landed: Task][] => {
    const dropped = board.tasks().filter(({ status }) => status.is === 'dropped' && !status.lease);
    const archived = dropped.length > 0 ? board.archived() : [];
    return dropped.flatMap((task) => {
      const landed = archived.findLast(landedAs(task.id));
      return landed ? [[task, landed]] : [];
    });
  };
  if (pairs().length === 0) return;
  board.transact(() => {
    for (const [dropped, landed] of pairs()) {
      board.setArchived(dropped.key, true);
      board.setArchived(landed.key, false);
      board.note(dropped.id, `This id names the earlier task again, which is ${stateOf(landed)}.`);
    }
  });
}
