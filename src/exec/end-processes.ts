import { setTimeout as sleep } from 'node:timers/promises';
import { awakeNow } from '../support/timer.ts';
import { markerName } from './environment.ts';
import { Family } from './family.ts';
import { hasVariable, listProcesses } from './platform.ts';
import type { ProcessId } from './types.ts';

/** Time to tidy up after SIGTERM: agents save their conversation, git removes its lock files. */
const GRACE_MS = 2000;
/** SIGKILL cannot end a process that is stuck in the kernel or belongs to another user. */
const GIVE_UP_MS = GRACE_MS + 3000;
const LONGEST_PAUSE_MS = 100;

/** Ends all that a dead guardian left running, and gives the count. */
export function endLeftovers(token: string, recorded: readonly ProcessId[]): Promise<number> {
  return endFamily(new Family(token, recorded));
}

/** Ends what a guardian has started for one task, and nothing else of its. */
export async function endProcessesOfTask(token: string, task: string): Promise<void> {
  const own = listProcesses().filter(
    (live) => hasVariable(live, markerName(token)) && `${live.environment}\0`.includes(`\0LANES_TASK=${task}\0`),
  );
  // No process has this mark, so only those and their descendants are found.
  await endFamily(new Family(`${token}task`, own));
}

/** Looks again after each signal, because a dying process can still start others. Gives the count. */
export async function endFamily(family: Family): Promise<number> {
  const began = awakeNow();
  const asked = new Set<number>();
  for (let pause = 2; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const members = family.find();
    const elapsed = awakeNow() - began;
    for (const { pid } of members) {
      if (elapsed >= GRACE_MS) send(pid, 'SIGKILL');
      // A stopped process acts on SIGTERM only once it continues.
      else if (!asked.has(pid)) send(pid, 'SIGTERM', 'SIGCONT');
      asked.add(pid);
    }
    if (members.length === 0 || elapsed >= GIVE_UP_MS) return asked.size;
    await sleep(pause);
  }
}

export function signalAll(processes: readonly ProcessId[], signal: NodeJS.Signals): void {
  for (const { pid } of processes) send(pid, signal);
}

function send(pid: number, ...signals: NodeJS.Signals[]): void {
  try {
    for (const signal of signals) process.kill(pid, signal);
  } catch {
    // It has just ended, or it is not ours to end.
  }
}
