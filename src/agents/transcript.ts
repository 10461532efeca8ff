import { formatCost, oneLine, printable, trimMiddle } from '../support/text.ts';
import { addUsage, UNKNOWN_USAGE, type Usage } from '../support/usage.ts';
import type { AgentProcess } from './agent-process.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

/** The input fields that best describe a tool call, under the names that the different harnesses use. */
const SUBJECTS = ['command', 'pattern', 'file_path', 'filePath', 'path', 'dir_path', 'url', 'query', 'description'];

const HEAD_LENGTH = 1_100_000;
const TAIL_LENGTH = 100_000;

/**
 * The state of one call, in a form that is common to all harnesses. An adapter records events here, and the transcript
 * writes the log, reports progress and stops the process when the call is over.
 */
export class Transcript {
  sessionId: string | undefined;
  usage: Usage = UNKNOWN_USAGE;
  /** Whether the agent's turn is over, successfully or not. */
  ended = false;
  /** Until the turn is over, this is an error from which the harness may still recover. */
  failure: AgentFailure | null = null;
  readonly denied = new Set<string>();

  readonly #request: AgentRequest;
  readonly #agentProcess: AgentProcess;
  readonly #write: (text: string) => void;
  #response = new ResponseText();
  /** The tool calls that have no result yet, by id. */
  readonly #openCalls = new Map<string, [name: string, input: unknown]>();
  #midLine = false;
  #aborted = false;

  constructor(request: AgentRequest, agentProcess: AgentProcess, write: (text: string) => void) {
    this.#request = request;
    this.#agentProcess = agentProcess;
    this.#write = write;
  }

  /** What the agent said after its last tool call. */
  get response(): string {
    return this.#response.toString();
  }

  setSession(id: string): void {
    if (!id || id === this.sessionId) return;
    this.sessionId = id;
    this.#request.onEvent?.({ type: 'session', id });
  }

  addMessage(message: string): void {
    if (!message.trim()) return;
    this.#endLine();
    this.#response = new ResponseText();
    this.appendText(message);
    this.#endLine();
  }

  /** Appends streamed text to the current message. */
  appendText(piece: string): void {
    if (!piece) return;
    this.markActive();
    this.#response.add(piece);
    if (!this.#midLine) this.#show(piece);
    this.#write(printable(piece));
    this.#midLine = !piece.endsWith('\n');
  }

  addToolCall(name: string, input: unknown, id?: string): void {
    if (id) this.#openCalls.set(id, [name, input]);
    this.markActive();
    this.#response = new ResponseText();
    const subject = this.#subjectOf(input);
    this.log(`> ${name} ${oneLine(subject, 1000)}`);
    this.#show(`${name} ${subject}`);
  }

  addToolResult(output: string, { id = '', isDenied = false } = {}): void {
    const call = this.#openCalls.get(id);
    this.#openCalls.delete(id);
    if (call && isDenied) this.recordDenial(...call);
    this.log(trimMiddle(output.trimEnd(), 1200).replace(/^(?=.)/gm, '  '));
  }

  recordDenial(name: string, input: unknown): void {
    this.denied.add(oneLine(`${name} ${this.#subjectOf(input)}`));
  }

  warn(text: string): void {
    this.#request.onEvent?.({ type: 'warning', text });
  }

  /** Writes a line to the log without reporting it as activity. */
  log(line: string): void {
    if (!line.trim()) return;
    this.#endLine();
    this.#write(`${printable(line).trimEnd()}\n`);
  }

  recordUsage(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
    const { costUsd } = this.usage;
    if (costUsd !== null) this.#request.onEvent?.({ type: 'cost', costUsd });
  }

  /**
   * Aborts the call if its budget is spent. Adapters call this between requests if the harness has no budget option.
   */
  checkBudget(): void {
    const { budgetUsd } = this.#request;
    const { costUsd } = this.usage;
    if (budgetUsd !== undefined && costUsd !== null && costUsd >= budgetUsd) this.abort(overBudget(this.#request));
  }

  /**
   * Records that the model has answered, which clears any earlier error and shows that an earlier result was not final.
   */
  markActive(): void {
    this.#settle(false, null);
  }

  /** Records a failed request that the harness may retry. */
  recordError(failure: AgentFailure): void {
    this.log(`! ${oneLine(failure.message, 500)}`);
    this.#show(failure.message);
    // One rejection may be an expired token that the harness is about to renew. A second one needs the user.
    if (failure.kind === 'blocked' && this.failure?.kind === 'blocked') this.abort(failure);
    else this.#settle(false, failure);
  }

  /**
   * Ends the turn. Only the first call counts, because a harness that is killed afterwards may report that as an error.
   */
  end(failure: AgentFailure | null = null): void {
    if (!this.ended) this.#settle(true, failure);
  }

  /** Kills the process now. Nothing that it prints while it exits changes the outcome. */
  abort(failure: AgentFailure): void {
    this.#settle(true, failure);
    this.#aborted = true;
    this.#agentProcess.kill();
  }

  close(): void {
    this.#endLine();
  }

  #settle(ended: boolean, failure: AgentFailure | null): void {
    if (this.#aborted) return;
    this.ended = ended;
    this.failure = failure;
    if (ended) this.#agentProcess.killAfterLinger();
    else this.#agentProcess.cancelLinger();
  }

  #subjectOf(input: unknown): string {
    return subjectOf(input).replaceAll(`${this.#request.cwd}/`, '');
  }

  #show(activity: string): void {
    const text = oneLine(activity);
    if (text) this.#request.onEvent?.({ type: 'activity', text });
  }

  #endLine(): void {
    if (this.#midLine) this.#write('\n');
    this.#midLine = false;
  }
}

export function overBudget({ agent, budgetUsd }: AgentRequest): AgentFailure {
  const budget = budgetUsd === undefined ? 'its budget' : `the ${formatCost(budgetUsd)} that this call was given`;
  return { kind: 'budget', message: `${agent.name} spent ${budget}` };
}

function subjectOf(input: unknown): string {
  if (typeof input === 'string') return input;
  const fields = new Map(Object.entries(input ?? {}));
  return SUBJECTS.map((key) => fields.get(key)).find((value) => typeof value === 'string') ?? '';
}

/** Collects a response that arrives in pieces. Beyond about 1 MB, the middle is dropped to bound memory. */
export class ResponseText {
  #start = '';
  #end = '';
  #length = 0;

  static of(whole: string): string {
    const text = new ResponseText();
    text.add(whole);
    return text.toString();
  }

  add(piece: string): void {
    const room = HEAD_LENGTH - this.#start.length;
    this.#length += piece.length;
    this.#start += piece.slice(0, room);
    this.#end += piece.slice(room);
    if (this.#end.length > 2 * TAIL_LENGTH) this.#end = this.#end.slice(-TAIL_LENGTH);
  }

  toString(): string {
    const lost = this.#length - this.#start.length - this.#end.length;
    return `${this.#start}${lost ? `\n[… ${lost} characters left out …]\n` : ''}${this.#end}`.trim();
  }
}
