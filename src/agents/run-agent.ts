import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { oneLine } from '../support/text.ts';
import { ADAPTERS } from './adapters.ts';
import { runCustom } from './custom.ts';
import { runHarness } from './run-harness.ts';
import type { AgentRequest, AgentResult } from './types.ts';

/** Makes one call to an agent. A failure of the agent is returned in the result, and is never thrown. */
export async function runAgent(request: AgentRequest): Promise<AgentResult> {
  const { agent, filePrefix } = request;
  const promptFile = `${filePrefix}.prompt.md`;
  const resultFile = `${filePrefix}.result.json`;
  mkdirSync(dirname(filePrefix), { recursive: true, mode: 0o700 });
  writeFileSync(promptFile, request.prompt, { mode: 0o600 });
  // An interrupted call with the same prefix may have left a result file behind.
  rmSync(resultFile, { force: true, recursive: true });

  const env = {
    ...request.env,
    // Some agents use this variable instead of their real working directory.
    PWD: request.cwd,
    LANES_PROMPT_FILE: promptFile,
    LANES_RESULT_FILE: resultFile,
    LANES_SESSION: request.resume?.id,
  };
  const { failure, session, verdict, ...result } =
    'command' in agent
      ? await runCustom({ ...request, env }, agent.command, resultFile)
      : await runHarness({ ...request, env }, agent.bin, ADAPTERS[agent.harness]);
  return {
    ...result,
    failure: failure && { ...failure, message: oneLine(failure.message, 500) },
    session: failure?.kind === 'lost-session' ? null : session,
    verdict: request.role === 'review' && !failure ? verdict : null,
  };
}
