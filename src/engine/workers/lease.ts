import { randomBytes } from 'node:crypto';
import type { Board } from '../../store/board.ts';
import { warnOnce } from '../../store/runs.ts';
import type { Batch, JobCalls, PassFacts, Reply } from './protocol.ts';

/** What one kind of job does with its worker's calls. */
export interface Handlers<Calls extends JobCalls> {
  calls: Omit<Calls, 'tell' | 'warnOnce'>;
  facts?(): PassFacts;
}

/** A worker makes these calls before it has started any command. */
const PRELIMINARY = new Set<string>(['begin', 'tell', 'warnOnce'] satisfies (keyof JobCalls)[]);

/** One attempt's right to change the board. Once it has ended, its worker's calls are refused. */
export class Lease {
  readonly name = randomBytes(6).toString('hex');
  /** The worker that has taken the job. */
  worker: string | undefined;
  /** False until the worker has got as far as a command. Until then, sending the job again costs nothing. */
  isAtWork = false;
  /** Aborts, with the error, when a call fails. */
  readonly failure = new AbortController();
  readonly ended = new AbortController();
  private readonly pending = new Set<Promise<unknown>>();
  private calls: Record<string, (...args: unknown[]) => unknown> = {};
  private facts: (() => PassFacts) | undefined;
  private serial = 0;

  serve<Calls extends JobCalls>(board: Board, task: string, { calls, facts }: Handlers<Calls>): void {
    const common: Pick<JobCalls, 'begin' | 'tell' | 'warnOnce'> = {
      begin: (worker) => {
        this.worker = worker;
        calls.begin(worker);
      },
      tell: ({ type, text }) => board.emit({ type, task, text }),
      warnOnce: ({ text }) => warnOnce(board, text),
    };
    this.calls = { ...calls, ...common } as Lease['calls'];
    this.facts = facts;
  }

  answer({ calls }: Batch): Promise<Reply> {
    const handle = async (): Promise<Reply> => {
      let answer: unknown;
      for (const [name, ...args] of calls) {
        if (this.ended.signal.aborted) return null;
        this.isAtWork ||= !PRELIMINARY.has(name);
        answer = await this.calls[name]?.(...args);
      }
      return { answer, serial: ++this.serial, facts: this.facts?.() };
    };
    const handling = handle().catch((error: unknown) => {
      this.failure.abort(error);
      return null;
    });
    this.pending.add(handling);
    return handling.finally(() => this.pending.delete(handling));
  }

  /** Resolves once no call is being carried out. */
  async end(): Promise<void> {
    this.ended.abort();
    await Promise.all(this.pending);
  }
}
