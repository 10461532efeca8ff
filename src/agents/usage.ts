import { addUsage, type Session, type Tokens, UNKNOWN_USAGE, type Usage } from '../support/usage.ts';

/** One call's share of a running total. A total that went down was not a running one. */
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

/** For harnesses that price requests from a table, and print 0 for a model that is not in it. */
export function knownPrice(costUsd: number): number | null {
  return costUsd > 0 ? costUsd : null;
}

/** The conversation after a call, whose usage is added to that of the one it resumed. */
export function sessionAfter(id: string | undefined, resumed: Session | undefined, call: Usage): Session | null {
  const current = id ?? resumed?.id;
  if (current === undefined) return null;
  return { id: current, ...addUsage(resumed ?? UNKNOWN_USAGE, call) };
}
