import type { Settings } from '../settings.ts';

/** How many lanes may run at once, and the setting that decides it. `parallel` replaces the setting, not the limits. */
export function widthOf(settings: Settings, parallel: number | null): { width: number; limit: string } {
  if (unwrittenUnderStrict(settings).length > 0) return { width: 1, limit: 'preflight: strict' };
  let smallest = { width: parallel ?? settings.parallel, limit: 'parallel' };
  for (const [name, width] of Object.entries(settings.limits)) {
    if (width < smallest.width) smallest = { width, limit: `limits.${name}` };
  }
  return smallest;
}

/** The keys that `preflight: strict` still wants written out. */
export function unwrittenUnderStrict({ preflight, written }: Settings): ('limits' | 'retry')[] {
  return preflight === 'strict' ? (['limits', 'retry'] as const).filter((key) => !written[key]) : [];
}
