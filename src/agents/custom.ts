import type { ChildResult } from '../exec/types.ts';
import { oneLine } from '../support/text.ts';
import { AgentProcess, abortOrStartFailure, crashFailure, timeoutFailure } from './cutoff.ts';
import { ResponseText } from './response-text.ts';
import { type ResultFile, readResultFile } from './result-file.ts';
import type { AgentFailure, AgentRequest, AgentResult } from './types.ts';
import { sessionAfter } from './usage.ts';

const POLL_MS = 100;

/** Runs a shell command as an agent. It gets the prompt on stdin, and may write a JSON result to `resultFile`. */
export async function runCustom(request: AgentRequest, command: string, resultFile: string): Promise<AgentResult> {
  const agentProcess = new AgentProcess(request);
  const stdout = new ResponseText();
  let unshownLine = '';
  let result: ResultFile = { complete: false };

  const readResult = (): void => {
    const known = result.session;
    result = readResultFile(resultFile);
    if (result.session && result.session !== known) request.onEvent?.({ type: 'session', id: result.session });
  };
  // Activity is reported on a timer, because a command can print millions of lines.
  const showActivity = (): void => {
    const text = oneLine(unshownLine);
    unshownLine = '';
    if (text) request.onEvent?.({ type: 'activity', text });
  };
  const poll = setInterval(() => {
    showActivity();
    if (!result.complete) readResult();
    if (result.complete) agentProcess.killAfterLinger();
  }, POLL_MS);
  const onLine = (line: string): void => {
    stdout.add(`${line}\n`);
    if (line.trim()) unshownLine = line;
  };

  const { name, model, args } = request.agent;
  const withArguments = args.length > 0 ? (['/bin/sh', '-c', '--', command, name, ...args] as const) : command;
  const child = await agentProcess
    .run({
      command: withArguments,
      env: { LANES_MODEL: model },
      input: request.prompt,
      logFile: `${request.filePrefix}.log`,
      onLine,
    })
    .finally(() => clearInterval(poll));
  showActivity();
  readResult();

  const usage = { costUsd: result.costUsd ?? null, tokens: null };
  return {
    failure:
      abortOrStartFailure(child, request) ?? declaredFailure(result, request) ?? failureOf(child, result, request),
    exitCode: child.exitCode,
    response: result.response === undefined ? stdout.toString() : ResponseText.of(result.response),
    session: sessionAfter(result.session || undefined, request.resume, usage),
    ...usage,
    verdict: result.verdict ?? null,
  };
}

function declaredFailure({ blocked, retryAfterSeconds }: ResultFile, { agent }: AgentRequest): AgentFailure | null {
  if (blocked) return { kind: 'blocked', message: blocked === true ? `${agent.name} says it is blocked` : blocked };
  if (retryAfterSeconds === undefined) return null;
  const resetAt = Date.now() + Math.ceil(retryAfterSeconds * 1000);
  return { kind: 'quota', message: `${agent.name} has reached its provider's limit`, resetAt };
}

function failureOf(child: ChildResult, result: ResultFile, request: AgentRequest): AgentFailure | null {
  if (child.ending === 'exited' && child.exitCode !== 0) return crashFailure(child, request, child.output);
  const late = result.complete ? null : timeoutFailure(child, request);
  if (late || !result.problem) return late;
  return { kind: 'crashed', message: `The result file of ${request.agent.name} ${result.problem}` };
}
