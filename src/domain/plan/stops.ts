import { listSome, plural } from '../../support/text.ts';
import { isUnverified } from './alone.ts';
import { isLive, TaskIndex } from './holders.ts';
import { type Queued, queueOf } from './queue.ts';
import type { PlanInput, PlannedTask } from './types.ts';

type Need = 'merge' | 'evidence' | 'finish';

/** Returns warnings about the points at which the selected tasks will have to wait for the user. */
export function stopsForPerson(input: PlanInput): string[] {
  const lanes = input.tasks.filter(isLive);
  const queue = [...queueOf(input)].filter(({ willRun }) => willRun);
  const tasks = [...lanes, ...queue.map(({ task }) => task)];
  const needing = (need: Need): PlannedTask[] => tasks.filter((task) => needOf(task, input) === need);
  const [unmerged, unverified, open] = [needing('merge'), needing('evidence'), needing('finish')];
  const sentences: string[] = [];

  const merge = waitingFor(unmerged, queue, input);
  if (merge) sentences.push(`${merge} to be merged. Run lanes merge as lanes become ready, or add --merge.`);
  if (unverified.length > 0) {
    const behind = waitingFor(unverified, queue, input);
    const fact = `${idsOf(unverified)} will not land without a check${behind ? `, and ${behind}` : ''}`;
    sentences.push(`${fact}. Add verify, run lanes merge <id>, or add --allow-unverified.`);
  }
  const finish = waitingFor(open, queue, input);
  if (finish) sentences.push(`${finish}, open for work by hand. Run lanes finish <id>, then lanes merge <id>.`);

  const cap = input.settings.limits.review;
  const last = queue.at(-1)?.task;
  const staying = [...unmerged, ...unverified, ...open].filter((task) => task !== last);
  if (last && cap !== undefined && staying.length >= cap) {
    sentences.push(`limits.review stops the run at ${plural(cap, 'unmerged lane')}. Run lanes merge to make room.`);
  }
  return sentences;
}

function needOf({ state, selection, spec }: PlannedTask, { settings }: PlanInput): Need | null {
  if (state === 'open') return 'finish';
  if (!selection?.merge) return 'merge';
  return isUnverified(spec, settings) && !selection.allowUnverified ? 'evidence' : null;
}

/** Returns text such as `b, c will wait for a`, or null if no queued task depends on or overlaps one of `blockers`. */
function waitingFor(blockers: PlannedTask[], queue: Queued<PlannedTask>[], { shared }: PlanInput): string | null {
  if (blockers.length === 0) return null;
  const byId = new Map(blockers.map((task) => [task.id, task]));
  const ahead = new TaskIndex(shared, blockers.filter(isLive));
  const waiting: PlannedTask[] = [];
  const blocking = new Set<PlannedTask>();
  for (const { task, unlanded } of queue) {
    const found = [...unlanded.flatMap((id) => byId.get(id) ?? []), ...ahead.overlapping(task.pathSet, 1)];
    if (found.length > 0) waiting.push(task);
    for (const blocker of found) blocking.add(blocker);
    if (byId.has(task.id)) ahead.add(task);
  }
  return waiting.length > 0 ? `${idsOf(waiting)} will wait for ${idsOf([...blocking])}` : null;
}

function idsOf(tasks: readonly PlannedTask[]): string {
  return listSome(tasks.map(({ id }) => id));
}
