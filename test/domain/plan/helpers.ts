import { DEFAULT_SETTINGS } from '../../../src/config/defaults.ts';
import { resolvePaths } from '../../../src/domain/paths/resolve.ts';
import { treeOf } from '../../../src/domain/paths/tree.ts';
import type { PlanInput, PlannedTask } from '../../../src/domain/plan/types.ts';

export const tree = treeOf(['src/a.ts', 'src/b.ts', 'src/ui/c.ts']);
export const MERGING = { merge: true, allowUnverified: false };

/** A selected, verified `todo` task on a folder of its own, unless told otherwise. */
export function task(id: string, options = {}): PlannedTask {
  const { state = 'todo', selection = MERGING, parkedOn = null, reverting = false, ...keys } = options;
  const spec = { id, title: id, prompt: id, paths: [`${id}/`], verify: ['true'], after: [], ...keys };
  const status = { is: reverting ? 'reverting' : state, parkedOn };
  return { id, spec, status, selection, origin: {}, pathSet: resolvePaths(spec.paths, tree) };
}

export function board(tasks: PlannedTask[], { settings = {}, ...rest } = {}): PlanInput {
  const all = { ...DEFAULT_SETTINGS, ...settings };
  return { tasks, settings: all, shared: [], parallel: null, parked: new Set(), selectAll: false, ...rest };
}
