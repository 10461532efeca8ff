import * as z from 'zod';
import type { AgentChoice } from '../domain/settings.ts';
import { parseJson, printable, trimMiddle } from '../support/text.ts';
import type { AgentRequest, Verdict } from './types.ts';

// Neither example is a valid answer, so an agent that repeats its prompt has not answered.
const VERDICT = '{"verdict": "<approve or reject>", "defects": ["<file, what is wrong, and what would fix it>"]}';
const DEFECTS = 'List one entry for each defect that must be fixed, and none when you approve.';
const BLOCKED_CONDITION =
  'If you cannot continue without a person (a decision that is theirs, or a fact or a login that only they have)';
const QUESTION =
  'In place of <why>, ask them a question on one line, with what they must know to answer it without reading your work.';
const RESULT_FILE = 'the file named by the environment variable LANES_RESULT_FILE';

/** Returns the paragraph of a prompt that tells an agent how to give its verdict, or ask a person a question. */
export function answerInstructions(agent: AgentChoice, role: AgentRequest['role']): string {
  const custom = 'command' in agent;
  if (role === 'review') {
    const how = custom
      ? `As your last step, write one JSON object to ${RESULT_FILE}`
      : 'End your answer with one JSON object, and write nothing after it';
    return `${how}. Its form is ${VERDICT}. ${DEFECTS} Without that object the change is not approved.`;
  }
  const how = custom
    ? `write {"blocked": "<why>"} to ${RESULT_FILE} and exit`
    : 'end your answer with a line of the form `BLOCKED: <why>`';
  return `Nobody is watching or can reply while you work. ${BLOCKED_CONDITION}, ${how}. ${QUESTION} That stops the task until they answer, so do it in no other case.`;
}

const BLOCKED = /^[\s*_`]*BLOCKED[*_`]*:[\s*_`]*(.*)$/;
const NOT_A_REASON = /^(?:<why>`?|no|none|nothing|n\/a)\.?$/i;
/** Matches the text before a nested JSON value. Such a value is part of a truncated object, and is not a verdict. */
const INSIDE_JSON = /(?:":|\[)$/;
const MAX_VERDICT_LENGTH = 100_000;
const MAX_DEFECTS = 100;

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
    .slice(0, MAX_DEFECTS)
    .map((defect) => printable(trimMiddle(defect, 2000)).trim());
  return { verdict: given.verdict, defects: defects.filter(Boolean) };
}

/** Returns the verdict that ends a response, bare or in a code fence. JSON that is followed by more text is ignored. */
export function verdictIn(response: string, prompt: string): Verdict | null {
  const ending = response.slice(-MAX_VERDICT_LENGTH);
  const end = ending.lastIndexOf('}') + 1;
  if (/[^\s`]/.test(ending.slice(end))) return null;
  const openings = [...ending.matchAll(/\{\s*"/g)].slice(-2 * MAX_DEFECTS);
  for (const { index } of openings.reverse()) {
    const json = parseJson(ending.slice(index, end));
    if (json === undefined) continue;
    const nested = INSIDE_JSON.test(ending.slice(0, index).trimEnd());
    return nested || isEcho(ending, index, prompt) ? null : asVerdict(json);
  }
  return null;
}

/** Returns the reason if the response's last line is `BLOCKED: <why>`. */
export function blockerIn(response: string, prompt: string): string | null {
  const start = response.lastIndexOf('\n') + 1;
  const why = BLOCKED.exec(response.slice(start, start + 2000))?.[1]
    ?.replace(/\*+$/, '')
    .trim();
  return why && !NOT_A_REASON.test(why) && !isEcho(response, start, prompt) ? why : null;
}

/**
 * Returns whether the response, from `start` on, was copied from the prompt. A prompt may quote an answer that the
 * agent then really means, so a copy counts only if it includes the preceding words, or is the end of the prompt.
 */
function isEcho(response: string, start: number, prompt: string): boolean {
  const source = withoutSpacing(prompt);
  if (source && withoutSpacing(response).endsWith(source.slice(-500))) return true;
  const lead = withoutSpacing(response.slice(0, start)).slice(-40);
  return lead.replace(/`|json/g, '') !== '' && source.includes(lead + withoutSpacing(response.slice(start)));
}

function withoutSpacing(text: string): string {
  return text.replace(/[\s`]+/g, '');
}
