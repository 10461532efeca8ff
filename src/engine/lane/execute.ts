import type { AgentResult } from '../../agents/types.ts';
import { executorOf } from '../../domain/choices.ts';
import type { AgentChoice } from '../../domain/settings.ts';
import { LOG_CAP_BYTES } from '../../exec/capped-log.ts';
import { failureExcerpt } from '../../exec/failure-excerpt.ts';
import { readLogTail } from '../../exec/read-log.ts';
import { savePass } from '../../store/evidence.ts';
import type { Fault, Pass } from '../../store/types.ts';
import { oneLine, trimMiddle } from '../../support/text.ts';
import { addUsage } from '../../support/usage.ts';
import { budgetLeft } from './budget.ts';
import { callAgent, QuotaReached } from './call-agent.ts';
import { MOST_EVIDENCE } from './commands.ts';
import type { LiveLane } from './live-lane.ts';
import { contextSnapshot, executorPrompt } from './prompts.ts';
import { whileWatching } from './watch-lane.ts';

const MOST_RESPONSE = 50_000;
const AGENT_LAST_WORDS_BYTES = 4000;

/** Runs the task's agent or command once. What it changed is left in the folder. */
export async function execute(live: LiveLane, begun: Pass): Promise<Pass> {
  const { ws, task } = live;
  const agent = executorOf(task.spec, ws.settings);
  const name = agent ? 'agent' : 'run';
  let pass = savePass(ws.board, task, {
    ...begun,
    prompt: live.passFile(`${name}.prompt.md`),
    log: live.passFile(`${name}.log`),
  });
  const { session } = task;
  const resume = agent && task.resume && session?.agent === agent.name ? session : undefined;

  let hasAnswered = false;
  const call = async (conversation: typeof resume): Promise<AgentResult> => {
    const command: AgentChoice = agent ?? { name, command: task.spec.run ?? '', args: [] };
    const result = await callAgent(live, {
      agent: live.located(command),
      role: 'execute',
      name,
      prompt: agent ? executorPrompt(ws, live.task, agent) : contextSnapshot(ws, live.task),
      resume: conversation,
      mayBeSilent: !agent,
      // On record at once, so that the conversation can go on after a crash.
      onSession: (id) => {
        hasAnswered = true;
        live.update({
          resume: true,
          session: { costUsd: null, tokens: null, ...conversation, id, agent: command.name },
        });
      },
    });
    if (result.session) live.update({ resume: true, session: { ...result.session, agent: command.name } });
    pass = savePass(ws.board, task, {
      ...pass,
      exitCode: result.exitCode,
      session: result.session?.id ?? null,
      response: trimMiddle(result.response, MOST_RESPONSE),
      ...addUsage(pass, result),
    });
    return result;
  };

  live.enter('agent');
  const { failure } = await whileWatching(live, async () => {
    const result = await call(resume);
    const kind = result.failure?.kind;
    // Not every agent can say that it lost a conversation: some only die before they name one.
    if (!resume || !(kind === 'lost-session' || (kind === 'crashed' && !hasAnswered))) return result;
    live.tell(
      'note',
      'The agent could not go on with its conversation, so a new one starts from the work in the lane.',
    );
    live.update({ session: null });
    return call(undefined);
  });
  live.signal.throwIfAborted();
  if (failure?.kind === 'quota') throw new QuotaReached(agent?.name ?? name, failure.message, failure.resetAt);
  return { ...pass, fault: failure && faultOf(live, failure, pass) };
}

function faultOf(live: LiveLane, { kind, message }: NonNullable<AgentResult['failure']>, { agent, log }: Pass): Fault {
  const who = agent ? 'The agent' : 'The command';
  const cause = oneLine(message, 400);
  const budget = kind === 'budget' && budgetLeft(live);
  if (budget) return budget.fault;
  if (kind === 'blocked') return { reason: 'agent', summary: `${who} is blocked: ${cause}`, evidence: '', final: true };
  // An agent's log tells of every failure that it met on the way, so only its end says why it stopped.
  const output = log ? readLogTail(log, agent ? AGENT_LAST_WORDS_BYTES : LOG_CAP_BYTES) : '';
  const evidence = failureExcerpt(output, MOST_EVIDENCE);
  return { reason: kind === 'timeout' ? 'timeout' : 'agent', summary: `${who} failed: ${cause}`, evidence };
}
