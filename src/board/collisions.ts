import type { Collision } from './types.ts';

export function describeCollision({ kind, path, with: other }: Collision): string {
  if (kind === 'target-changed') return `${path} (changed on the target${other ? ` by ${other}` : ''})`;
  return kind === 'claimed' ? `${path} (held by ${other})` : `${path} (not declared)`;
}
