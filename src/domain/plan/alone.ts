import { checksOf } from '../choices.ts';
import type { Settings, TaskSpec } from '../settings.ts';

export function isUnverified(spec: TaskSpec, settings: Settings): boolean {
  return checksOf(spec, settings).length === 0;
}

/**
 * Returns why a task must run alone: it has no paths (`isolation`) or no check (`evidence`). Otherwise returns null.
 */
export function whyAlone(spec: TaskSpec, settings: Settings): 'isolation' | 'evidence' | null {
  if (spec.paths.length === 0) return 'isolation';
  return isUnverified(spec, settings) ? 'evidence' : null;
}
