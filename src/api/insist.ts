// What `stop` does about a process that does not answer it.

import { gitTokenOf } from '../engine/project/workspace.ts';
import { signalAll } from '../exec/end-processes.ts';
import { processesMarked, statusOf } from '../exec/platform.ts';
import type { Board, Owner } from '../store/board.ts';
import { liveOwner, suspendedOwners } from '../store/owners.ts';
import { currentRun } from '../store/runs.ts';
import { formatDuration } from '../support/text.ts';
import { awakeNow } from '../support/timer.ts';

const TELL_AFTER_MS = 3000;
/** Ending a lane's processes takes five seconds at most. The rest is for git to store its work. */
export const PATIENCE_MS = 20_000;

type Say = (text: string) => void;

/** The wait for one process to do what the board asks of it. */
export class Insistence {
  private heardAt = awakeNow();
  private seen: number;
  private readonly said = new Set<string>();

  /** With `task`, only progress on that task counts. */
  constructor(
    private readonly board: Board,
    private readonly task: string | null,
  ) {
    this.seen = board.lastEvent();
  }

  /** Resumes `owner` if need be, and says what is awaited. True once it has recorded nothing for `patienceMs`. */
  isInVain(owner: Owner, awaited: string, patienceMs = PATIENCE_MS): boolean {
    if (statusOf(owner.pid)?.suspended) resume(owner, this.say);
    for (const { seq, pid, task } of this.board.eventsAfter(this.seen)) {
      this.seen = seq;
      if (pid === owner.pid && (this.task === null || task === this.task)) this.heardAt = awakeNow();
    }
    const quietMs = awakeNow() - this.heardAt;
    if (quietMs > TELL_AFTER_MS)
      this.say(`Waiting up to ${formatDuration(patienceMs)} for process ${owner.pid} to ${awaited}.`);
    return quietMs > patienceMs;
  }

  /** Leaves the rest to the recovery that follows any crash. */
  kill(owner: Owner): void {
    kill(owner, this.say);
    this.heardAt = awakeNow();
  }

  private readonly say: Say = (text) => {
    if (!this.said.has(text)) this.board.emit({ type: 'note', task: this.task, text });
    this.said.add(text);
  };
}

/** A process that was halted in the middle of a write shuts out every other, and so the request to stop. */
export function freeBoard(board: Board, { endsRun }: { endsRun: boolean }, say: Say): void {
  if (!board.store.isLockedFor(1000)) return;
  say('Waiting for another process to finish writing to the board.');
  for (const owner of suspendedOwners(board)) resume(owner, say);
  if (!endsRun || !board.store.isLockedFor(PATIENCE_MS)) return;
  const supervisor = liveOwner(board, currentRun(board)?.supervisor);
  if (supervisor) kill(supervisor, say);
}

function resume(owner: Owner, say: Say): void {
  signalAll([owner, ...processesMarked(gitTokenOf(owner.token))], 'SIGCONT');
  say(`Process ${owner.pid} was suspended, and has been resumed so that it can stop.`);
}

function kill(owner: Owner, say: Say): void {
  signalAll([owner], 'SIGKILL');
  say(`Process ${owner.pid} did not answer, and has been killed. Its lanes keep their work.`);
}
