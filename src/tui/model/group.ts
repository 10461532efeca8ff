// The tasks that one `each` made, as one row of the list and as the pane below it.
import type { TaskStatus } from '../../api/index.ts';
import { foldersOf, isFinishedState } from '../../api/index.ts';
import { groupedBy } from '../../support/collections.ts';
import { weakMemo } from '../../support/memo.ts';
import { formatCost, oneLine, plural } from '../../support/text.ts';
import { addCost } from '../../support/usage.ts';
import { elapsedTime, type Lane, laneOf, stateLabel } from './lane.ts';
import { join, type Line, line, span } from './text.ts';

export interface Group {
  /** The group's name and a slash, which no task's id has. */
  id: string;
  /** In the order of the list. */
  members: readonly [TaskStatus, ...TaskStatus[]];
}

const MAX_MEMBERS_IN_PANE = 200;
const MAX_LABEL_LENGTH = 40;

export function groupLane({ id, members }: Group, isOpen: boolean, now: number): Lane {
  const counts = [...groupedBy(members, (task) => stateLabel(task).name)].map(([name, alike]) =>
    line(`${alike.length} ${name}`, stateLabel(alike[0]).style),
  );
  const cost = members.map(({ costUsd }) => costUsd).reduce(addCost, null);
  const started = members.flatMap(({ startedAt, endedAt }) =>
    startedAt === null ? [] : { startedAt, end: endedAt ?? now },
  );
  const startedAt = started.length > 0 ? Math.min(...started.map((task) => task.startedAt)) : null;
  return {
    id,
    label: id,
    title: '',
    state: { sign: isOpen ? '▿' : '▹', name: plural(members.length, 'task'), style: 'bold' },
    phase: '',
    failure: '',
    comments: 0,
    isReady: false,
    isFinished: members.every(({ state }) => isFinishedState(state)),
    pass: '',
    changes: null,
    cost: cost === null ? '' : formatCost(cost),
    elapsed: elapsedTime({ startedAt, endedAt: Math.max(...started.map(({ end }) => end)) }, now),
    note: join(counts, span(' · ', 'dim')),
    alert: [],
    outsidePaths: [],
    collisions: null,
  };
}

/** Returns the folder that all the items are in, with its slash. */
const sharedFolder = weakMemo(({ members }: Group): string => {
  const folders = foldersOf(members[0].item ?? '').map((folder) => `${folder}/`);
  return folders.findLast((folder) => members.every(({ item }) => item?.startsWith(folder) && item !== folder)) ?? '';
});

/** The ids in a group all start alike, and the list would cut off their ends. So a member is named by its item. */
export function memberLane(group: Group, task: TaskStatus, now: number): Lane {
  return {
    ...laneOf(task, now),
    label: `  ${oneLine(task.item?.slice(sharedFolder(group).length) ?? '', MAX_LABEL_LENGTH)}`,
  };
}

/** Returns a line for each member, so that a folded group can be followed. */
export const memberLines = weakMemo((group: Group): Line[] => {
  const { members } = group;
  const lanes = members.slice(0, MAX_MEMBERS_IN_PANE).map((task) => memberLane(group, task, 0));
  const width = Math.max(...lanes.map(({ label }) => span(label).width));
  const lines = lanes.map(
    ({ label, state, alert, note }): Line => [
      span(label + ' '.repeat(width - span(label).width + 2), 'bold'),
      span(`${state.sign} ${state.name}`.padEnd(13), state.style),
      ...(alert[0] ?? note),
    ],
  );
  return members.length > lanes.length ? [...lines, line(`and ${members.length - lanes.length} more`, 'dim')] : lines;
});
