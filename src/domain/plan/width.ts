import type { Settings } from '../settings.ts';

/** Returns how many lanes may run at once, and which setting decides that. `parallel` does not override `limits`. */
export function widthOf(settings: Settings, parallel: number | null): { width: number; limit: string } {
  if (missingStrictKeys(settings).length > 0) return { width: 1, limit: 'preflight: strict' };
  let smallest = { width: parallel ?? settings.parallel, limit: 'parallel' };
  for (const [name, width] of Object.entries(settings.limits)) {
    if (width < smallest.width) smallest = { width, limit: `limits.${name}` };
  }
  return smallest;
}

/** Returns the keys that `preflight: strict` requires and that the settings file leaves out. */
export function missingStrictKeys({ preflight, written }: Settings): ('limits' | 'retry')[] {
  return preflight === 'strict' ? (['limits', 'retry'] as const).filter((key) => !written[key]) : [];
}
