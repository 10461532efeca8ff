const UNITS = [
  { short: 'd', names: 'days?|d', ms: 86_400_000 },
  { short: 'h', names: 'hours?|hrs?|h', ms: 3_600_000 },
  { short: 'm', names: 'minutes?|mins?|m', ms: 60_000 },
  { short: 's', names: 'seconds?|secs?|s', ms: 1000 },
  { short: 'ms', names: 'ms', ms: 1 },
];

/** Each unit may appear once, and the largest comes first. */
export const DURATION = new RegExp(`^${UNITS.map(({ names }) => `(?:(\\d+(?:\\.\\d+)?) ?(?:${names}) ?)?`).join('')}$`);

/**
 * Converts text such as `90s` or `1h30m` to milliseconds. A bare number is rejected, since its unit would be a guess.
 */
export function parseDuration(text: string): number | undefined {
  const match = text === '' ? null : DURATION.exec(text);
  if (!match) return undefined;
  return Math.round(UNITS.reduce((sum, { ms }, index) => sum + Number(match[index + 1] ?? 0) * ms, 0));
}

/** Formats milliseconds in the largest unit that represents them exactly. */
export function writeDuration(duration: number): string {
  const unit = UNITS.find(({ ms }) => duration % ms === 0);
  return unit ? `${duration / unit.ms}${unit.short}` : `${duration}ms`;
}
