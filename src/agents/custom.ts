import type { ChildResult } from '../exec/types.ts';
import { oneLine } from '../support/text.ts';
import { Cutoff, crash, interruption, timeOut } from './cutoff.ts';
import { ResponseText } from './response-text.ts';
import { type ResultFile, readResultFile } from './result-file.ts';
import type { AgentFailure, AgentRequest, AgentResult } from './types.ts';
import { sessionAfter } from './usage.ts';

const POLL_MS = 100;

/** Runs a shell command as an agent: the prompt on stdin, and an optional JSON result in `resultFile`. */
export async function runCustom(request: AgentRequest, command: string, resultFile: string): Promise<AgentResult> {
  const cutoff = new Cutoff(request);
  const stdout = new ResponseText();
  let unshownLine = '';
  let result: ResultFile = { complete: false };

  const readResult = (): void => {
    const known = result.session;
    result = readResultFile(resultFile);
    if (result.session && result.session !== known) request.onEvent?.({ type: 'session', id: result.session });
  };
  // On a timer, because a command can print millions of lines.
  const showActivity = (): void => {
    const text = oneLine(unshownLine);
    unshownLine = '';
    if (text) request.onEvent?.({ type: 'activity', text });
  };
  const poll = setInterval(() => {
    showActivity();
    if (!result.complete) readResult();
    if (result.complete) cutoff.afterLinger();
  }, POLL_MS);
  const onLine = (line: string): void => {
    stdout.add(`${line}\n`);
    if (line.trim()) unshownLine = line;
  };

  const { name, model, args } = request.agent;
  const withArguments = args.length > 0 ? (['/bin/sh', '-c', '--', command, name, ...args] as const) : command;
  const child = await cutoff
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
    failure: interruption(child, request) ?? declared(result, request) ?? failureOf(child, result, request),
    exitCode: child.exitCode,
    response: result.response === undefined ? stdout.toString() : ResponseText.of(result.response),
    session: sessionAfter(result.session || undefined, request.resume, usage),
    ...usage,
    verdict: result.verdict ?? null,
  };
}

function declared({ blocked, retryAfterSeconds }: ResultFile, { agent }: AgentRequest): AgentFailure | null {
  if (blocked) return { kind: 'blocked', message: blocked === true ? `${agent.name} says it is blocked` : blocked };
  if (retryAfterSeconds === undefined) return null;
  const resetAt = Date.now() + Math.ceil(retryAfterSeconds * 1000);
  return { kind: 'quota', message: `${agent.name} has reached its provider's limit`, resetAt };
}

function failureOf(child: ChildResult, result: ResultFile, request: AgentRequest): AgentFailure | null {
  if (child.ending === 'exited' && child.exitCode !== 0) return crash(child, request, child.output);
  const late = result.complete ? null : timeOut(child, request);
  if (late || !result.fault) return late;
  return { kind: 'crashed', message: `The result file of ${request.agent.name} ${result.fault}` };
}
