import type { PlanInput } from './types.ts';

/** Lists the target's files at most once, however many witnesses are shown. */
export function filesOnce({ files }: PlanInput): PlanInput['files'] {
  let listed: readonly string[] | undefined;
  return files && (() => (listed ??= files()));
}
