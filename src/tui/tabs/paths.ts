import type { TaskDetail, TaskStatus } from '../../api/status.ts';
import { describeWait } from '../../domain/plan/describe-wait.ts';
import { describeCollision, straysOf } from '../../store/collisions.ts';
import { type Line, line } from '../text/line.ts';
import { indented, section, spaced } from './blocks.ts';

/** What a task may touch, where it went beyond that, and whom its paths hold up. */
export function pathsLines(task: TaskDetail, all: readonly TaskStatus[]): Line[] {
  const { id, paths, collisions, waitingOn, branch, worktree } = task;
  const heldUp = all.flatMap((other) =>
    other.waitingOn.flatMap(({ task: awaited, path }) =>
      awaited === id ? indented(path === null ? other.id : `${other.id} on ${path}`) : [],
    ),
  );
  const onTarget = collisions.filter(({ kind }) => kind === 'target-changed');
  return spaced(
    section(
      'Outside its paths',
      straysOf(task).map((each) => line(`  ! ${describeCollision(each)}`, 'red')),
    ),
    section(
      'Changed on the target meanwhile',
      onTarget.flatMap((each) => indented(describeCollision(each))),
    ),
    section(
      'May touch',
      paths.length > 0 ? paths.flatMap((path) => indented(path)) : indented('Everything, so it runs alone'),
    ),
    section(
      'Waits for',
      waitingOn.flatMap((wait) => indented(describeWait(wait))),
    ),
    section('Holds up', heldUp),
    section('Lane', [...indented(branch), ...indented(worktree)]),
  );
}
