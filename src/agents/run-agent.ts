import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findProgram } from '../exec/find-program.ts';
import { openLog } from '../exec/log.ts';
import { rulesFor, type Sandbox } from '../exec/sandbox.ts';
import type { ChildResult } from '../exec/types.ts';
import { tryLstat } from '../support/files.ts';
import { oneLine, parseJson } from '../support/text.ts';
import { type Adapter, type Launcher, LaunchFailure, sessionAfter } from './adapter.ts';
import { ADAPTERS } from './adapters.ts';
import { AgentProcess, abortOrStartFailure, crashFailure, timeoutFailure } from './agent-process.ts';
import { blockerIn, verdictIn } from './answer.ts';
import { runCustom } from './custom.ts';
import { withLauncher } from './launcher.ts';
import { Transcript } from './transcript.ts';
import { type AgentFailure, type AgentRequest, type AgentResult, notCalled } from './types.ts';

/** Makes one call to an agent. A failure of the agent is returned in the result, and is never thrown. */
export async function runAgent(request: AgentRequest): Promise<AgentResult> {
  const { filePrefix, sandbox } = request;
  const resultFile = `${filePrefix}.result.json`;
  const outbox = `${filePrefix}.outbox`;
  mkdirSync(dirname(filePrefix), { recursive: true, mode: 0o700 });
  // An interrupted call with the same prefix may have left these behind.
  for (const path of [resultFile, outbox]) rmSync(path, { force: true, recursive: true });
  if (!sandbox) return call(request, resultFile);

  // The records are read-only in a sandbox, so the result is written to a folder of its own and then moved.
  const written = join(outbox, 'result.json');
  mkdirSync(outbox, { mode: 0o700 });
  try {
    return await call({ ...request, sandbox: sandboxOfCall(request, sandbox, outbox) }, written);
  } finally {
    if (tryLstat(written)?.isFile()) renameSync(written, resultFile);
    rmSync(outbox, { force: true, recursive: true });
  }
}

function sandboxOfCall({ role }: AgentRequest, sandbox: Sandbox, outbox: string): Sandbox {
  const readOnly = rulesFor('read', role === 'execute' ? [] : sandbox.lane);
  return { ...sandbox, rules: [...sandbox.rules, ...readOnly, [outbox, 'write']] };
}

async function call(request: AgentRequest, resultFile: string): Promise<AgentResult> {
  const { agent, filePrefix } = request;
  const promptFile = `${filePrefix}.prompt.md`;
  writeFileSync(promptFile, request.prompt, { mode: 0o600 });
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
      : await callHarness({ ...request, env }, agent.bin, ADAPTERS[agent.harness]);
  return {
    ...result,
    failure: failure && { ...failure, message: oneLine(failure.message, failure.kind === 'question' ? 2000 : 500) },
    session: failure?.kind === 'lost-session' ? null : session,
    verdict: request.role === 'review' && !failure ? verdict : null,
  };
}

async function callHarness(given: AgentRequest, bin: string, adapter: Adapter): Promise<AgentResult> {
  const program = findProgram(bin) ?? bin;
  try {
    return await withLauncher(given, program, adapter, (request, launcher) =>
      runHarness(request, program, adapter, launcher),
    );
  } catch (error) {
    if (!(error instanceof LaunchFailure)) throw error;
    return { ...notCalled(error.failure), session: given.resume ?? null };
  }
}

/** Runs a built-in harness. Its events decide the outcome, because several harnesses exit 0 after a failure. */
async function runHarness(
  request: AgentRequest,
  program: string,
  adapter: Adapter,
  launcher: Launcher,
): Promise<AgentResult> {
  const { args, env, defaultEnv = {} } = await adapter.launch(request, launcher);
  const defaults = Object.entries(defaultEnv).filter(([name]) => launcher.variables[name] === undefined);
  const log = openLog(`${request.filePrefix}.log`);
  try {
    const agentProcess = new AgentProcess(request);
    const transcript = new Transcript(request, agentProcess, (text) => log.write(text));
    const read = adapter.reader(transcript, request);
    const child = await agentProcess.run(
      {
        command: [program, ...args],
        env: { ...Object.fromEntries(defaults), ...env },
        input: asPlainText(request.prompt),
        logFile: `${request.filePrefix}.raw.log`,
        onLine: (line) => (line.startsWith('{') ? read(parseJson(line)) : transcript.log(line)),
      },
      adapter.stopSignal,
    );

    adapter.readStderr?.(child.stderrTail, transcript);
    const { response, usage } = transcript;
    const finished = transcript.ended && !transcript.failure;
    const failure =
      abortOrStartFailure(child, request) ??
      (finished ? blocked(response, request) : causeOf(child, [transcript.failure, adapter.diagnose(child)], request));
    if (failure) transcript.log(`! ${failure.kind}: ${oneLine(failure.message, 500)}`);
    transcript.close();
    return {
      failure,
      exitCode: child.exitCode,
      response,
      session: sessionAfter(transcript.sessionId, request.resume, usage),
      ...usage,
      denied: [...transcript.denied],
      verdict: verdictIn(response, request.prompt),
    };
  } finally {
    log.close();
  }
}

/** Harnesses treat a prompt that starts with a slash as one of their own commands, and never call the model. */
function asPlainText(prompt: string): string {
  return prompt.trimStart().startsWith('/') ? `Your task:\n\n${prompt}` : prompt;
}

function blocked(response: string, { role, prompt }: AgentRequest): AgentFailure | null {
  const why = role === 'review' ? null : blockerIn(response, prompt);
  return why === null ? null : { kind: 'question', message: why };
}

/**
 * Picks the failure to report. A classified error comes before a timeout, which may have been a wait on a rate limit.
 * An unclassified error comes after it, because the timeout may have caused that error.
 */
function causeOf(child: ChildResult, reports: (AgentFailure | null)[], request: AgentRequest): AgentFailure {
  const errors = reports.filter((report) => report !== null);
  const named = errors.find(({ kind }) => kind !== 'crashed');
  return named ?? timeoutFailure(child, request) ?? errors[0] ?? crashFailure(child, request, child.stderrTail);
}
