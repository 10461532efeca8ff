import { openLog } from '../exec/capped-log.ts';
import { findProgram } from '../exec/find-program.ts';
import type { ChildResult } from '../exec/types.ts';
import { oneLine } from '../support/text.ts';
import type { Adapter } from './adapter.ts';
import { blockerIn, verdictIn } from './answer.ts';
import { Cutoff, crash, interruption, timeOut } from './cutoff.ts';
import { parseJson } from './fields.ts';
import { Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest, AgentResult } from './types.ts';
import { sessionAfter } from './usage.ts';

/** Runs a built-in harness, and judges the call by its events: several exit 0 after failing. */
export async function runHarness(request: AgentRequest, bin: string, adapter: Adapter): Promise<AgentResult> {
  const { args, env } = adapter.launch(request);
  const log = openLog(`${request.filePrefix}.log`);
  try {
    const cutoff = new Cutoff(request);
    const transcript = new Transcript(request, cutoff, (text) => log.write(text));
    const read = adapter.reader(transcript, request);
    const child = await cutoff.run(
      {
        command: [findProgram(bin) ?? bin, ...args],
        env,
        input: asPlainText(request.prompt),
        logFile: `${request.filePrefix}.raw.log`,
        onLine: (line) => (line.startsWith('{') ? read(parseJson(line)) : transcript.note(line)),
      },
      adapter.interruptFirst,
    );

    const { response, usage } = transcript;
    const finished = transcript.ended && !transcript.failure;
    const failure =
      interruption(child, request) ??
      (finished ? blocked(response, request) : causeOf(child, [transcript.failure, adapter.diagnose(child)], request));
    if (failure) transcript.note(`! ${failure.kind}: ${oneLine(failure.message, 500)}`);
    transcript.close();
    return {
      failure,
      exitCode: child.exitCode,
      response,
      session: sessionAfter(transcript.sessionId, request.resume, usage),
      ...usage,
      verdict: verdictIn(response, request.prompt),
    };
  } finally {
    log.close();
  }
}

/** Harnesses read a leading slash as one of their own commands, and then never call the model. */
function asPlainText(prompt: string): string {
  return prompt.trimStart().startsWith('/') ? `Your task:\n\n${prompt}` : prompt;
}

function blocked(response: string, { role, prompt }: AgentRequest): AgentFailure | null {
  const why = role === 'execute' ? blockerIn(response, prompt) : null;
  return why === null ? null : { kind: 'blocked', message: why };
}

/** A named cause outranks a time-out, which may be a wait on a limit. Any other error may be the result of one. */
function causeOf(child: ChildResult, reports: (AgentFailure | null)[], request: AgentRequest): AgentFailure {
  const errors = reports.filter((report) => report !== null);
  const named = errors.find(({ kind }) => kind !== 'crashed');
  return named ?? timeOut(child, request) ?? errors[0] ?? crash(child, request, child.stderrTail);
}
