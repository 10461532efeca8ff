// The kinds of flag and argument that commands declare to yargs.
import { parseDuration } from '../api/index.ts';
import { usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';

interface Flag<T> {
  type: 'string';
  nargs: 1;
  describe: string;
  coerce(value: string | string[]): T;
}

const last = (value: string | string[]): string => String([value].flat().at(-1));

/** Takes the next word, even one that starts with `-`. If the flag is repeated, the last value counts. */
export function text(describe: string): Flag<string> {
  return { type: 'string', nargs: 1, describe, coerce: last };
}

/** Like `text`, but a repeated flag collects its values. */
export function texts(describe: string): Flag<string[]> {
  return { type: 'string', nargs: 1, describe: `${describe}; repeatable`, coerce: (value) => [value].flat() };
}

/** Takes every word up to the next flag. */
export function words(describe: string): { type: 'string'; array: true; requiresArg: true; describe: string } {
  return { type: 'string', array: true, requiresArg: true, describe };
}

export function count(name: string, describe: string): Flag<number> {
  return numeric(name, describe, 'a whole number from 1 up', (value) => /^\d+$/.test(value) && Number(value) > 0);
}

export function dollars(name: string, describe: string): Flag<number> {
  return numeric(
    name,
    describe,
    'an amount in US dollars above 0',
    (value) => /^(\d+\.?\d*|\.\d+)$/.test(value) && Number(value) > 0,
  );
}

function numeric(name: string, describe: string, wanted: string, isValid: (value: string) => boolean): Flag<number> {
  const coerce = (given: string | string[]): number => {
    const value = last(given);
    if (isValid(value)) return Number(value);
    throw new Error(`--${name} must be ${wanted}, and is "${value}".`);
  };
  return { type: 'string', nargs: 1, describe, coerce };
}

/** Returns a flag's duration in milliseconds. The examples go into the error. */
export function durationFrom(given: string, flag: string, examples: readonly string[]): number {
  const ms = parseDuration(given);
  if (ms !== undefined) return ms;
  throw usageError(`--${flag} must be a time with its unit, and is "${oneLine(given, 40)}".`, {
    fix: `Write it as in ${examples.map((example) => `\`--${flag} ${example}\``).join(' or ')}.`,
  });
}

const CLOCK_TIME = /^(\d\d?):(\d\d)$/;
const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?))?$/;

/** Returns a moment in the past, given as the time since then, as a time of day, or as a date. Times are local. */
export function momentFrom(given: string, flag: string, now = Date.now()): number {
  const moment = parseMoment(given.trim(), now);
  if (moment <= now) return moment;
  const problem = moment > now ? 'must be in the past' : 'must be a length of time, a time of day or a date';
  throw usageError(`--${flag} ${problem}, and is "${oneLine(given, 40)}".`, {
    fix: `Write it as in \`--${flag} 12h\`, \`--${flag} 18:00\` or \`--${flag} 2026-01-31\`.`,
  });
}

/** Returns NaN for anything else. */
function parseMoment(text: string, now: number): number {
  const [, hours, minutes] = CLOCK_TIME.exec(text)?.map(Number) ?? [];
  if (hours !== undefined && minutes !== undefined && hours < 24 && minutes < 60) {
    const last = new Date(now);
    if (last.setHours(hours, minutes, 0, 0) > now) last.setDate(last.getDate() - 1);
    return last.getTime();
  }
  const [, date, time = '00:00'] = DATE_AND_TIME.exec(text) ?? [];
  // `Date` would take the 31st of a shorter month for a day of the next one.
  if (date) return new Date(date).toJSON()?.startsWith(date) ? Date.parse(`${date}T${time}`) : Number.NaN;
  return Math.max(0, now - (parseDuration(text) ?? Number.NaN));
}

/** Joins a message for an agent. It may be given as several words, and after `--` if it starts with a dash. */
export function messageFrom(words: readonly string[], command: string): string {
  const text = words.join(' ').trim();
  if (text) return text;
  throw usageError('The text is missing.', { fix: `Run \`lanes ${command} <id> "<text>"\`.` });
}

export const TASK_ID = { type: 'string', demandOption: true, describe: "The task's id" } as const;

export function taskIds(describe: string): { type: 'string'; array: true; demandOption: true; describe: string } {
  // `demandOption` only tells the types that there is always a list. The usage line says whether it may be empty.
  return { type: 'string', array: true, demandOption: true, describe };
}

/** Ids may also be joined by commas, which no id contains. */
export function splitIds(ids: readonly string[]): string[] {
  return ids.flatMap((id) => id.split(',')).filter(Boolean);
}

export const EXPAND = { type: 'boolean', describe: 'List every task, also those of a group that `each` made' } as const;
