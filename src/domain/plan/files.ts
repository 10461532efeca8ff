import type { PlanInput } from './types.ts';

/** Wraps `files` so that the target is listed at most once, however many example paths are shown. */
export function filesOnce({ files }: PlanInput): PlanInput['files'] {
  let listed: readonly string[] | undefined;
  return files && (() => (listed ??= files()));
}
