import { witness } from '../paths/overlap.ts';
import { whyAlone } from './alone.ts';
import { TaskIndex } from './claims.ts';
import { filesOnce } from './files.ts';
import { planOrder } from './order.ts';
import { isUnfinished } from './queue.ts';
import type { PlanInput, PlannedTask } from './types.ts';
import { wavesOf } from './waves.ts';
import { widthOf } from './width.ts';

export interface Forecast {
  parallel: number;
  waves: string[][];
  alone: { id: string; question: 'isolation' | 'evidence' }[];
  overlaps: { a: string; b: string; path: string }[];
  /** Present when there are more overlapping pairs than are listed. */
  moreOverlaps?: true;
}

// The list needs a limit, because ten thousand tasks on one folder make fifty million pairs.
const MAX_OVERLAPS = 50_000;

export function forecast(input: PlanInput): Forecast {
  const { width } = widthOf(input.settings, input.parallel);
  const unfinished = planOrder(input.tasks).filter(isUnfinished);
  const alone = unfinished.flatMap(({ id, spec, state }) => {
    const question = state === 'todo' || state === 'running' ? whyAlone(spec, input.settings) : null;
    return question ? [{ id, question }] : [];
  });
  const declaring = unfinished.filter(({ spec }) => spec.paths.length > 0);
  return { parallel: width, waves: wavesOf(input, width), alone, ...overlapsAmong(declaring, input) };
}

function overlapsAmong(tasks: readonly PlannedTask[], input: PlanInput): Pick<Forecast, 'overlaps' | 'moreOverlaps'> {
  const files = filesOnce(input);
  const earlier = new TaskIndex(input.shared);
  const byFirst = new Map<PlannedTask, Forecast['overlaps']>();
  const listed = (): Forecast['overlaps'] => [...byFirst.values()].flat();
  let remaining = MAX_OVERLAPS;
  for (const b of tasks) {
    for (const a of earlier.overlapping(b.pathSet, remaining + 1)) {
      if (remaining-- === 0) return { overlaps: listed(), moreOverlaps: true };
      const path = witness(a.pathSet, b.pathSet, input.shared, files);
      if (path !== null) byFirst.get(a)?.push({ a: a.id, b: b.id, path });
    }
    earlier.add(b);
    byFirst.set(b, []);
  }
  return { overlaps: listed() };
}
