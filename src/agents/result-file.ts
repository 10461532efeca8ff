import { readFileSync, statSync } from 'node:fs';
import * as z from 'zod';
import { messageOf } from '../support/errors.ts';
import { asVerdict } from './answer.ts';
import { parseJson } from './fields.ts';
import type { Verdict } from './types.ts';

const MAX_RESULT_MB = 4;

const FIELDS = {
  // The session id is passed back in an environment variable, so it must be short and free of control characters.
  session: z.union([z.string().regex(/^\P{Cc}{0,1000}$/u), z.number().transform(String)]),
  response: z.string(),
  costUsd: z.number().nonnegative(),
  retryAfterSeconds: z.number().nonnegative(),
  blocked: z.union([z.string(), z.boolean()]),
};
const EXPECTED: Record<keyof typeof FIELDS, string> = {
  session: 'one short line of text',
  response: 'text',
  costUsd: 'a number, 0 or more',
  retryAfterSeconds: 'a number, 0 or more',
  blocked: 'text, true or false',
};

export type ResultFile = { [Key in keyof typeof FIELDS]?: z.infer<(typeof FIELDS)[Key]> } & {
  verdict?: Verdict | null;
  /** Whether the file contains a complete JSON object, which means that the agent has finished writing it. */
  complete: boolean;
  /** What is wrong with the file, as a phrase that follows its name. The valid fields are still used. */
  problem?: string;
};

export function readResultFile(file: string): ResultFile {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return { complete: false };
    // Reading a pipe would never return.
    if (!stats.isFile()) return { complete: false, problem: 'is not a regular file' };
    if (stats.size > MAX_RESULT_MB * 2 ** 20) return { complete: false, problem: `is larger than ${MAX_RESULT_MB} MB` };
    return parseResult(readFileSync(file, 'utf8').trim());
  } catch (error) {
    return { complete: false, problem: `cannot be read: ${messageOf(error)}` };
  }
}

function parseResult(source: string): ResultFile {
  if (!source) return { complete: false };
  const json = z.record(z.string(), z.unknown()).safeParse(parseJson(source)).data;
  if (!json) return { complete: false, problem: 'is not a JSON object' };
  const result: ResultFile = { complete: true, verdict: asVerdict(json) };
  for (const key of Object.keys(FIELDS) as (keyof typeof FIELDS)[]) {
    if (json[key] === undefined || json[key] === null) continue;
    const field = FIELDS[key].safeParse(json[key]);
    if (field.success) Object.assign(result, { [key]: field.data });
    else result.problem ??= `has a bad "${key}": it must be ${EXPECTED[key]}`;
  }
  return result;
}
