// Schemas for the values that task files and settings share. Each error message is a phrase that says what was
// expected, and `validate` turns it into a sentence. Values arrive as text or, from JSON, already typed.
import * as z from 'zod';
import { isRecord } from './document.ts';
import { DURATION, parseDuration } from './duration.ts';
import { MAX_LIST_LENGTH } from './limits.ts';

const MAX_TIMER = '24d';
const TOO_LARGE = 1e9;

type Scalar = string | number | boolean;
export type Reader<T> = z.ZodType<T, unknown>;

export const SHOWN_AS = new WeakMap<object, z.ZodType>();

/** A scalar that is parsed by `read`. `shown` is a narrower type to publish in the JSON Schema. */
export function scalar<T>(expected: string, read: (text: string) => T | undefined, shown?: z.ZodType): Reader<T> {
  const schema = z.union([z.string(), z.number(), z.boolean()], expected).transform((input: Scalar, context) => {
    const text = String(input);
    // A NUL cannot be passed in an argument or an environment variable.
    const hasNul = text.includes('\0');
    const value = hasNul ? undefined : read(text);
    const message = hasNul ? 'it without NUL characters' : expected;
    if (value === undefined) context.issues.push({ code: 'custom', message, input });
    return value as T;
  });
  if (shown) SHOWN_AS.set(schema, shown);
  return schema;
}

const verbatim = scalar('text', (text) => text);
export const prose = scalar('some text; quote it if it contains ": " or starts with a bracket', (text) =>
  text.trim() ? text : undefined,
);
export const word = scalar('a name on one line', (text) =>
  /^[^\p{Cc}]+$/u.test(text.trim()) ? text.trim() : undefined,
);

// A leading `-` is rejected, because YAML reads an unquoted `[ -f x ]` as a list that contains `-f x`.
export const command = scalar('a shell command; quote it if it contains ": " or starts with a bracket', (text) =>
  /^[^-]/.test(text.trim()) ? text.trim() : undefined,
);

export function booleanOf(text: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(text.trim())) return true;
  return /^(false|no|off)$/i.test(text.trim()) ? false : undefined;
}

export const flag = scalar('true or false', booleanOf, z.boolean());

/** Parses a number in any JSON or YAML notation: `2.5E+00`, `+5`, `.5`, `0x10`, `0o17`, `1_000`. `010` is ten. */
export function numberOf(text: string): number | undefined {
  const value = text.trim() ? Number(text.replace(/(?<=\d)_(?=\d)/g, '')) : Number.NaN;
  // Adding zero turns -0 into 0.
  return Number.isFinite(value) ? value + 0 : undefined;
}

export function count(min: 0 | 1): Reader<number> {
  const read = (text: string): number | undefined => {
    const value = numberOf(text);
    return value !== undefined && Number.isInteger(value) && value >= min && value < TOO_LARGE ? value : undefined;
  };
  const shown = z.union([
    z
      .int()
      .min(min)
      .max(TOO_LARGE - 1),
    z.string().regex(/^\d+$/),
  ]);
  return scalar(`a whole number of ${min} or more`, read, shown);
}

const DOLLARS = /^\$?(\d{1,9}(?:\.\d*)?|\.\d+)$/;
export const dollars = scalar(
  'an amount of US dollars above 0, such as 5 or 0.50',
  (text) => {
    const value = numberOf(text.trim().replace(/^\$/, ''));
    return value !== undefined && value > 0 && value < TOO_LARGE ? value : undefined;
  },
  z.union([z.number().positive(), z.string().regex(DOLLARS)]),
);

export function duration({ minimum = '1ms', maximum = MAX_TIMER } = {}): Reader<number> {
  const [min = 0, max = 0] = [minimum, maximum].map(parseDuration);
  const read = (text: string): number | undefined => {
    const ms = parseDuration(text.trim());
    return ms !== undefined && ms >= min && ms <= max ? ms : undefined;
  };
  const expected = `a duration with its unit, such as 90s, 30m or 1h30m, from ${minimum} to ${maximum}`;
  return scalar(expected, read, z.string().regex(DURATION));
}

export function oneOf<const T extends readonly [string, ...string[]]>(choices: T): Reader<T[number]> {
  return z.preprocess((input) => (typeof input === 'string' ? input.trim().toLowerCase() : input), z.enum(choices));
}

/** A list that also accepts a single item in its place. */
export function listOf<T>(item: Reader<T>, alone = item): Reader<T[]> {
  const list = z.array(item).max(MAX_LIST_LENGTH);
  return z.union([alone.transform((one) => [one]), list]);
}

/** An object with these keys and no others. A key without a value counts as missing. */
export function keys<Shape extends z.ZodRawShape>(shape: Shape): Reader<z.output<z.ZodObject<Shape>>> {
  const names = Object.keys(shape).join(', ');
  const object = z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? names : `an object with some of these keys: ${names}`),
  });
  const withoutNulls = (input: unknown): unknown =>
    isRecord(input) && Object.values(input).includes(null)
      ? Object.fromEntries(Object.entries(input).map(([key, value]) => [key, value ?? undefined]))
      : input;
  return z.preprocess(withoutNulls, object);
}

export const args = listOf(verbatim);
export const scope = oneOf(['strict', 'grow']);

export const review = z.union([
  scalar('true, false, the name of an agent, or an object with agent, model and args', (text) =>
    text.trim() ? (booleanOf(text) ?? { agent: text.trim() }) : undefined,
  ),
  keys({
    agent: word.optional().describe('The agent that reviews. By default, the one that did the work.'),
    model: word.optional().describe("The reviewer's model."),
    args: args.optional().describe("Extra arguments for the reviewer's command line, one per item."),
  }),
]);
