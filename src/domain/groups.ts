import { groupedBy } from '../support/collections.ts';
import { isFinished } from './state.ts';
import type { Task } from './task.ts';

/** Returns the tasks that `each` made, by the name of their group. An unfinished task of that name hides the group. */
export function membersOf(tasks: readonly Task[]): Map<string, Task[]> {
  const groups = groupedBy(tasks, ({ spec }) => spec.member?.group ?? '');
  groups.delete('');
  for (const task of tasks) if (!isFinished(task)) groups.delete(task.id);
  return groups;
}
