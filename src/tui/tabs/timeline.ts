import { clockTime, STATE_SIGNS, styleOf, timeTaken } from '../lines/states.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { fit } from '../text/fit.ts';
import { blank, type Line, line, span } from '../text/line.ts';

/** Lanes that ended longer than this before the last run began would only squeeze the others. */
const LOOK_BACK_MS = 60 * 60 * 1000;
const END_WIDTH = 19;

/** A bar for each lane, from its first start to its last end, on one scale. */
export function timelineLines(
  { tasks, run }: Snapshot,
  selected: string | undefined,
  width: number,
  now: number,
): Line[] {
  const since = run ? run.startedAt - LOOK_BACK_MS : 0;
  const bars = tasks
    .flatMap((task) => (task.startedAt === null ? [] : { task, from: task.startedAt, to: task.endedAt ?? now }))
    .filter(({ to }) => to >= since)
    .sort((a, b) => a.from - b.from);
  const start = bars[0]?.from;
  if (start === undefined) return [line('No lane has started yet.', 'dim')];

  const length = Math.max(1, ...bars.map(({ to }) => to - start));
  const idWidth = Math.min(Math.floor(width / 4), Math.max(...bars.map(({ task }) => span(task.id).width))) + 2;
  const room = Math.max(1, width - idWidth - END_WIDTH);
  const column = (time: number): number => Math.round(((time - start) / length) * room);
  const origin = new Date(start).toTimeString().slice(0, 8);
  const axis = [
    blank(idWidth),
    span(origin, 'dim'),
    ...fit(line(`+${clockTime(length)}`, 'dim'), room - origin.length, 'right'),
  ];
  return [
    axis,
    ...bars.map(({ task, from, to }): Line => {
      const { id, state } = task;
      const left = Math.min(column(from), room - 1);
      const bar = '━'.repeat(Math.max(1, column(to) - left));
      return [
        ...fit(id === selected ? line(id, 'bold', 'inverse') : line(id), idWidth),
        ...fit([blank(left), span(bar, styleOf(state))], room),
        ...fit(line(` ${STATE_SIGNS[state]} ${state}`, styleOf(state)), 12),
        ...fit(line(timeTaken(task, now), 'dim'), END_WIDTH - 12, 'right'),
      ];
    }),
  ];
}
