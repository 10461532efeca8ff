export interface Tokens {
  /** This excludes cached tokens. */
  input: number;
  cached: number;
  output: number;
}

/** What a call, a pass or a conversation has used. Null means unknown. */
export interface Usage {
  costUsd: number | null;
  tokens: Tokens | null;
}

/** A conversation and its totals so far. They are kept because some agents report only totals after a resume. */
export interface Session extends Usage {
  id: string;
}

export const UNKNOWN_USAGE: Usage = { costUsd: null, tokens: null };

/** An unknown cost adds nothing, and the sum is unknown only when every part is. */
export function addCost(a: number | null, b: number | null): number | null {
  return a === null && b === null ? null : Math.round(((a ?? 0) + (b ?? 0)) * 1e9) / 1e9;
}

export function addTokens(a: Tokens | null, b: Tokens | null): Tokens | null {
  if (!a || !b) return a ?? b;
  return { input: a.input + b.input, cached: a.cached + b.cached, output: a.output + b.output };
}

export function addUsage(a: Usage, b: Usage): Usage {
  return { costUsd: addCost(a.costUsd, b.costUsd), tokens: addTokens(a.tokens, b.tokens) };
}
