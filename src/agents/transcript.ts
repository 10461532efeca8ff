import { formatCost, oneLine, printable, trimMiddle } from '../support/text.ts';
import { addUsage, UNKNOWN_USAGE, type Usage } from '../support/usage.ts';
import type { Cutoff } from './cutoff.ts';
import { ResponseText } from './response-text.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

/** The inputs that best say what a tool call is about, in the spellings of all harnesses. */
const SUBJECTS = ['command', 'pattern', 'file_path', 'filePath', 'path', 'dir_path', 'url', 'query', 'description'];

/** One call, in terms common to all harnesses. Adapters tell it what happened; it logs, reports and ends the call. */
export class Transcript {
  sessionId: string | undefined;
  usage: Usage = UNKNOWN_USAGE;
  /** The agent's turn is over, well or badly. */
  ended = false;
  /** Before the turn is over, this is an error that the harness may yet get past. */
  failure: AgentFailure | null = null;

  readonly #request: AgentRequest;
  readonly #cutoff: Cutoff;
  readonly #write: (text: string) => void;
  #response = new ResponseText();
  #midLine = false;
  #cutShort = false;

  constructor(request: AgentRequest, cutoff: Cutoff, write: (text: string) => void) {
    this.#request = request;
    this.#cutoff = cutoff;
    this.#write = write;
  }

  /** What the agent said after its last tool call. */
  get response(): string {
    return this.#response.toString();
  }

  opened(id: string): void {
    if (!id || id === this.sessionId) return;
    this.sessionId = id;
    this.#request.onEvent?.({ type: 'session', id });
  }

  said(message: string): void {
    if (!message.trim()) return;
    this.#endLine();
    this.#response = new ResponseText();
    this.saying(message);
    this.#endLine();
  }

  /** A further piece of the current message. */
  saying(piece: string): void {
    if (!piece) return;
    this.working();
    this.#response.add(piece);
    if (!this.#midLine) this.#show(piece);
    this.#write(printable(piece));
    this.#midLine = !piece.endsWith('\n');
  }

  usedTool(name: string, input: unknown): void {
    this.working();
    this.#response = new ResponseText();
    const subject = subjectOf(input).replaceAll(`${this.#request.cwd}/`, '');
    this.note(`> ${name} ${oneLine(subject, 1000)}`);
    this.#show(`${name} ${subject}`);
  }

  toolAnswered(output: string): void {
    this.note(trimMiddle(output.trimEnd(), 1200).replace(/^(?=.)/gm, '  '));
  }

  /** A line for the log only. */
  note(line: string): void {
    if (!line.trim()) return;
    this.#endLine();
    this.#write(`${printable(line).trimEnd()}\n`);
  }

  spent(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
    const { costUsd } = this.usage;
    if (costUsd !== null) this.#request.onEvent?.({ type: 'cost', costUsd });
  }

  /** For a harness with no budget of its own, before each further request to the model. */
  checkBudget(): void {
    const { budgetUsd } = this.#request;
    const { costUsd } = this.usage;
    if (budgetUsd !== undefined && costUsd !== null && costUsd >= budgetUsd) this.cutShort(overBudget(this.#request));
  }

  /** The model answered, so earlier errors are behind it, and an earlier result was not the last. */
  working(): void {
    this.#settle(false, null);
  }

  /** A request failed and the harness may try it again. */
  stumbled(failure: AgentFailure): void {
    this.note(`! ${oneLine(failure.message, 500)}`);
    this.#show(failure.message);
    // One refusal can be a token that the harness is about to renew. A second will not mend itself.
    if (failure.kind === 'blocked' && this.failure?.kind === 'blocked') this.cutShort(failure);
    else this.#settle(false, failure);
  }

  /** The first ending stands: a harness that lingers after it may report being ended as an error. */
  end(failure: AgentFailure | null = null): void {
    if (!this.ended) this.#settle(true, failure);
  }

  /** Ends the process now. Nothing that it prints while dying changes the outcome. */
  cutShort(failure: AgentFailure): void {
    this.#settle(true, failure);
    this.#cutShort = true;
    this.#cutoff.now();
  }

  close(): void {
    this.#endLine();
  }

  #settle(ended: boolean, failure: AgentFailure | null): void {
    if (this.#cutShort) return;
    this.ended = ended;
    this.failure = failure;
    if (ended) this.#cutoff.afterLinger();
    else this.#cutoff.keepGoing();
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
