import { readFileSync, statSync } from 'node:fs';
import * as z from 'zod';
import type { ChildResult } from '../exec/types.ts';
import { messageOf } from '../support/errors.ts';
import { oneLine, parseJson } from '../support/text.ts';
import { sessionAfter } from './adapter.ts';
import { AgentProcess, abortOrStartFailure, crashFailure, timeoutFailure } from './agent-process.ts';
import { asVerdict } from './answer.ts';
import { ResponseText } from './transcript.ts';
import type { AgentFailure, AgentRequest, AgentResult, Verdict } from './types.ts';

const POLL_MS = 100;

const MAX_RESULT_MB = 4;

const EXPECTED: Record<keyof typeof FIELDS, string> = {
  session: 'one short line of text',
  response: 'text',
  costUsd: 'a number, 0 or more',
  retryAfterSeconds: 'a number, 0 or more',
  blocked: 'text, true or false',
};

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
    denied: [],
    verdict: result.verdict ?? null,
  };
}

function declaredFailure({ blocked, retryAfterSeconds }: ResultFile, { agent }: AgentRequest): AgentFailure | null {
  if (typeof blocked === 'string' && blocked.trim()) return { kind: 'question', message: blocked };
  if (blocked) return { kind: 'blocked', message: `${agent.name} says it is blocked` };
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

const FIELDS = {
  // The session id is passed back in an environment variable, so it must be short and free of control characters.
  session: z.union([z.string().regex(/^\P{Cc}{0,1000}$/u), z.number().transform(String)]),
  response: z.string(),
  costUsd: z.number().nonnegative(),
  retryAfterSeconds: z.number().nonnegative(),
  blocked: z.union([z.string(), z.boolean()]),
};
type ResultFile = { [Key in keyof typeof FIELDS]?: z.infer<(typeof FIELDS)[Key]> } & {
  verdict?: Verdict | null;
  /** Whether the file contains a complete JSON object, which means that the agent has finished writing it. */
  complete: boolean;
  /** What is wrong with the file, as a phrase that follows its name. The valid fields are still used. */
  problem?: string;
};

function readResultFile(file: string): ResultFile {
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
