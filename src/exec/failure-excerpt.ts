import { printable } from '../support/text.ts';

const GAP = '[…]';
const MAX_LINE_LENGTH = 400;
/** Output with this many lines or fewer is shown in full, if it fits. */
const MAX_LINES_IN_FULL = 20;
const LINES_BEFORE = 3;
const LINES_AFTER = 40;
const CLOSING_LINES = 8;
const MAX_FAILURES = 200;

const PASSING = /^\s*(ok\s|[✓✔√]|PASS(ED)?\b|--- PASS|=== RUN|# Subtest:)|(\.\.\. ?ok|\sPASSED)\s*(\[.*\]|\(.*\))?$/;
/** Matches the ways in which test runners and compilers mark a failure. */
const FAILURE =
  /^\s*(not ok\b|[✗✘✖×●]|E {3}|Traceback\b|panic:|\d+\) \S)|\bFAIL(ED|URE)?\b|\bAssertion\w*|\bpanicked at\b|\berror( TS\d+|\[\w+\]):|:\d+:? (fatal )?error\b/;
/** Matches words that suggest a failure, but that passing tests print too. */
const HINT = /(error|exception)\b|\b(fail(s|ed|ing|ures?)?|fatal|expected)\b/i;
/** A line with a hint has the same rank as the line this far below a definite failure. */
const HINT_RANK = 15;

/**
 * Returns the part of a failed command's output that explains the failure, in at most `maxLength` characters. It has
 * the lines around failures, preferring earlier ones, and the last lines. If no line looks like a failure, it has the
 * start and the end of the output.
 */
export function failureExcerpt(output: string, maxLength: number): string {
  const text = printable(output).trim();
  const lines = text.split('\n');
  if (text.length <= maxLength && lines.length <= MAX_LINES_IN_FULL) return text;

  const chosen = new Map<number, string>();
  let room = maxLength - GAP.length;
  for (const index of rankLines(lines, maxLength)) {
    const line = clip(lines[index] ?? '');
    const neighbours = Number(chosen.has(index - 1)) + Number(chosen.has(index + 1));
    room -= line.length + 1 + (1 - neighbours) * (GAP.length + 1);
    if (room < 0) break;
    chosen.set(index, line);
  }
  const shown = [...chosen]
    .sort(([a], [b]) => a - b)
    .flatMap(([index, line]) => (index === 0 || chosen.has(index - 1) ? [line] : [GAP, line]));
  return [...shown, ...(chosen.has(lines.length - 1) ? [] : [GAP])].join('\n');
}

/** Returns the indexes of the lines that are worth showing, the most useful first. */
function rankLines(lines: readonly string[], max: number): number[] {
  const ranks = new Map<number, number>();
  const isPassing = (index: number): boolean => PASSING.test(clip(lines[index] ?? ''));
  const spread = (from: number, step: 1 | -1, count: number, rankAt: (distance: number) => number): void => {
    for (let distance = 0, index = from; distance < count && index in lines; distance++, index += step) {
      ranks.set(index, Math.min(rankAt(distance), ranks.get(index) ?? Number.POSITIVE_INFINITY));
    }
  };
  /** Counts the lines from `from` up to the next test that passed. */
  const reach = (from: number, step: 1 | -1, limit: number): number => {
    let count = 0;
    while (count < limit && !isPassing(from + count * step)) count++;
    return count;
  };

  const failures = failuresIn(lines, FAILURE, isPassing);
  const hints = failuresIn(lines, HINT, isPassing);
  for (const [found, base] of [[failures, 0] as const, [hints, failures.length > 0 ? HINT_RANK : 0] as const]) {
    found.forEach((index, order) => {
      const rank = base + order * 2;
      spread(index, 1, reach(index, 1, LINES_AFTER), (distance) => rank + distance);
      spread(index, -1, reach(index, -1, LINES_BEFORE + 1), (distance) => rank + distance * 4);
    });
  }
  const last = lines.length - 1;
  if (ranks.size > 0) spread(last, -1, reach(last, -1, CLOSING_LINES), (distance) => 1 + distance * 2);
  else {
    spread(last, -1, max, (distance) => distance);
    spread(0, 1, max, (distance) => distance * 2);
  }
  return [...ranks].sort(([, a], [, b]) => a - b).map(([index]) => index);
}

/** Finds the lines that match `mark`. A message that is repeated with only its numbers changed counts once. */
function failuresIn(lines: readonly string[], mark: RegExp, isPassing: (index: number) => boolean): number[] {
  const found = new Map<string, number>();
  for (let index = 0; index < lines.length && found.size < MAX_FAILURES; index++) {
    const line = lines[index] ?? '';
    if (!mark.test(line) || isPassing(index)) continue;
    const shape = mark === HINT ? clip(line).replace(/\d+/g, '') : clip(line);
    if (!found.has(shape)) found.set(shape, index);
  }
  return [...found.values()];
}

/** Shortens a long line to the part around its failure, or else to its two ends. */
function clip(line: string): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const at = (FAILURE.exec(line) ?? HINT.exec(line))?.index;
  if (at === undefined) return `${line.slice(0, MAX_LINE_LENGTH / 2)}…${line.slice(-MAX_LINE_LENGTH / 2)}`;
  const start = Math.max(0, at - MAX_LINE_LENGTH / 4);
  const end = start + MAX_LINE_LENGTH;
  return `${start > 0 ? '…' : ''}${line.slice(start, end)}${end < line.length ? '…' : ''}`;
}
