import type { AgentChoice } from '../domain/settings.ts';
import type { AgentRequest } from './types.ts';

// Neither example is a valid answer, so an agent that repeats its prompt has not answered.
const VERDICT = '{"verdict": "<approve or reject>", "defects": ["<file, what is wrong, and what would fix it>"]}';
const DEFECTS = 'List one entry for each defect that must be fixed, and none when you approve.';
const BLOCKED_CONDITION =
  'If you cannot continue without a person (a missing login, or a question that only they can answer)';
const RESULT_FILE = 'the file named by the environment variable LANES_RESULT_FILE';

/** Returns the paragraph of a prompt that tells an agent how to give its verdict, or report that it is blocked. */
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
  return `Nobody is watching or can reply while you work. ${BLOCKED_CONDITION}, ${how}. That stops the task, so do it in no other case.`;
}
