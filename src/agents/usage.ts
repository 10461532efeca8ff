import { addUsage, type Session, type Tokens, UNKNOWN_USAGE, type Usage } from '../support/usage.ts';

/**
 * Returns one call's share of a running total. If the total went down, it was not cumulative, and is returned as it is.
 */
export function tokensSince(before: Tokens | null | undefined, total: Tokens): Tokens {
  if (!before) return total;
  const share = {
    input: total.input - before.input,
    cached: total.cached - before.cached,
    output: total.output - before.output,
  };
  return Object.values(share).some((count) => count < 0) ? total : share;
}

export function costSince(before: number | null | undefined, total: number): number {
  return before && before <= total ? total - before : total;
}

/** Treats a cost of 0 as unknown, because some harnesses print 0 for a model that is not in their price table. */
export function knownPrice(costUsd: number): number | null {
  return costUsd > 0 ? costUsd : null;
}

/** Returns the session after a call, with the call's usage added to that of the session that it resumed. */
export function sessionAfter(id: string | undefined, resumed: Session | undefined, call: Usage): Session | null {
  const current = id ?? resumed?.id;
  if (current === undefined) return null;
  return { id: current, ...addUsage(resumed ?? UNKNOWN_USAGE, call) };
}
