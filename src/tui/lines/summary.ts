import { straysOf } from '../../store/collisions.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { flow, joined } from '../text/fit.ts';
import { type Line, line, type Style, span } from '../text/line.ts';

const MOST_QUEUED = 20;

/** How many tasks stand where, with what needs a person first. */
export function countsLine({ tasks, needPerson }: Snapshot, width: number): Line {
  const counted = (count: number, what: string, ...styles: Style[]): Line =>
    count > 0 ? line(`${count} ${what}`, ...styles) : [];
  const running = tasks.filter(({ state }) => state === 'running');
  const [fitting = []] = flow(
    [
      counted(needPerson.size, needPerson.size === 1 ? 'needs you' : 'need you', 'magenta', 'bold'),
      counted(running.filter((task) => straysOf(task).length > 0).length, 'trespassing', 'red'),
      counted(running.length, 'running', 'cyan'),
      counted(tasks.filter(({ state }) => state === 'todo').length, 'waiting'),
    ],
    span(' · ', 'dim'),
    width,
  );
  return fitting;
}

/** The ready lanes in the order that they land, and what the merge stage is doing. */
export function queueLine({ queue, tasks }: Snapshot): Line {
  if (queue.length === 0) return [];
  const entries = queue.slice(0, MOST_QUEUED).map((id, index): Line => {
    const task = tasks.find((each) => each.id === id);
    const doing =
      task?.phase === 'merge' ? line(` (verifying${task.activity ? `: ${task.activity}` : ''})`, 'cyan') : [];
    return [span(`${index + 1} `, 'dim'), span(id, 'green'), ...doing];
  });
  const more = queue.length > MOST_QUEUED ? line(`and ${queue.length - MOST_QUEUED} more`, 'dim') : [];
  return [span('Merge queue  ', 'bold'), ...joined([...entries, more], span('  '))];
}

export const WELCOME: Line[] = [
  line('The board is empty.', 'bold'),
  [],
  [span('Press '), span('a', 'cyan', 'bold'), span(' to add a task, or from a shell:')],
  line('  lanes add login --paths src/auth/ --prompt "Rate-limit failed logins"', 'cyan'),
  line('  lanes add --file TODO.md', 'cyan'),
  [],
  line('`lanes demo` shows a run on a scratch repository.', 'dim'),
];
