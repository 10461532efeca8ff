import { LanesError } from '../support/errors.ts';

interface Flag<T> {
  type: 'string';
  nargs: 1;
  describe: string;
  coerce(value: string | string[]): T;
}

const last = (value: string | string[]): string => String([value].flat().at(-1));

/** Takes the next word whatever it is, so that a prompt may start with `-`. Given twice, the last counts. */
export function text(describe: string): Flag<string> {
  return { type: 'string', nargs: 1, describe, coerce: last };
}

/** As `text`, and each time that it is given adds one. */
export function texts(describe: string): Flag<string[]> {
  return { type: 'string', nargs: 1, describe: `${describe}; repeatable`, coerce: (value) => [value].flat() };
}

/** Takes every word up to the next flag. */
export function words(describe: string): { type: 'string'; array: true; describe: string } {
  return { type: 'string', array: true, describe };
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
    throw new LanesError(`--${name} must be ${wanted}, and is "${value}".`, { fix: `Write it as in \`--${name} 4\`.` });
  };
  return { type: 'string', nargs: 1, describe, coerce };
}

export const TASK_ID = { type: 'string', demandOption: true, describe: "The task's id" } as const;

export function taskIds(describe: string): { type: 'string'; array: true; demandOption: true; describe: string } {
  // There is always a list, though it may be empty.
  return { ...words(describe), demandOption: true };
}

/** Ids may also be joined by commas, which no id holds. */
export function splitIds(ids: readonly string[]): string[] {
  return ids.flatMap((id) => id.split(',')).filter(Boolean);
}
