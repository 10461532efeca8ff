import * as z from 'zod';
import { printable, trimMiddle } from '../support/text.ts';
import { parseJson } from './fields.ts';
import type { Verdict } from './types.ts';

const BLOCKED = /^[\s*_`]*BLOCKED[*_`]*:[\s*_`]*(.*)$/;
const NOT_A_REASON = /^(?:<why>`?|no|none|nothing|n\/a)\.?$/i;
/** What comes before a value of a larger object, which in this case was cut off. */
const INSIDE_JSON = /(?:":|\[)$/;
const LONGEST_VERDICT = 100_000;
const MOST_DEFECTS = 100;

const Defect = z.unknown().transform((defect) => (typeof defect === 'string' ? defect : JSON.stringify(defect)));
const VerdictShape = z.object({
  verdict: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['approve', 'reject'])),
  defects: z.union([z.array(Defect), z.string().transform((defect) => [defect])]).nullish(),
});

export function asVerdict(json: unknown): Verdict | null {
  const given = VerdictShape.safeParse(json).data;
  if (!given) return null;
  const defects = (given.defects ?? [])
    .slice(0, MOST_DEFECTS)
    .map((defect) => printable(trimMiddle(defect, 2000)).trim());
  return { verdict: given.verdict, defects: defects.filter(Boolean) };
}

/** The JSON object that ends the response, bare or in a code fence. One that is followed by more words is not final. */
export function verdictIn(response: string, prompt: string): Verdict | null {
  const ending = response.slice(-LONGEST_VERDICT);
  const end = ending.lastIndexOf('}') + 1;
  if (/[^\s`]/.test(ending.slice(end))) return null;
  const openings = [...ending.matchAll(/\{\s*"/g)].slice(-2 * MOST_DEFECTS);
  for (const { index } of openings.reverse()) {
    const json = parseJson(ending.slice(index, end));
    if (json === undefined) continue;
    const nested = INSIDE_JSON.test(ending.slice(0, index).trimEnd());
    return nested || isEcho(ending, index, prompt) ? null : asVerdict(json);
  }
  return null;
}

/** The reason, when the response's last line is `BLOCKED: <why>`. */
export function blockerIn(response: string, prompt: string): string | null {
  const start = response.lastIndexOf('\n') + 1;
  const why = BLOCKED.exec(response.slice(start, start + 2000))?.[1]
    ?.replace(/\*+$/, '')
    .trim();
  return why && !NOT_A_REASON.test(why) && !isEcho(response, start, prompt) ? why : null;
}

/**
 * Whether the response's end, from `start`, was copied out of the prompt. A prompt may well quote an answer that the
 * agent then gives in earnest, so only a copy that brings the words before it along counts, or the prompt's own end.
 */
function isEcho(response: string, start: number, prompt: string): boolean {
  const source = squeeze(prompt);
  if (source && squeeze(response).endsWith(source.slice(-500))) return true;
  const lead = squeeze(response.slice(0, start)).slice(-40);
  return lead.replace(/`|json/g, '') !== '' && source.includes(lead + squeeze(response.slice(start)));
}

function squeeze(text: string): string {
  return text.replace(/[\s`]+/g, '');
}
