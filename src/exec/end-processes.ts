import { setTimeout as sleep } from 'node:timers/promises';
import { awakeNow } from '../support/timer.ts';
import { markerName } from './environment.ts';
import { ProcessTree } from './family.ts';
import { hasVariable, listProcesses } from './platform.ts';
import type { ProcessId } from './types.ts';

/** The time to clean up after SIGTERM, in which agents save their conversation and git removes its lock files. */
const GRACE_MS = 2000;
/** SIGKILL cannot end a process that is stuck in the kernel or belongs to another user. */
const GIVE_UP_MS = GRACE_MS + 3000;
const MAX_PAUSE_MS = 100;

/** Kills the processes that a dead Laneway process left running, and returns how many there were. */
export function endLeftovers(token: string, recorded: readonly ProcessId[]): Promise<number> {
  return killProcessTree(new ProcessTree(token, recorded));
}

/** Kills the processes with this token that belong to one task, and leaves those of other tasks running. */
export async function endProcessesOfTask(token: string, task: string): Promise<void> {
  const own = listProcesses().filter(
    (live) => hasVariable(live, markerName(token)) && `${live.environment}\0`.includes(`\0LANES_TASK=${task}\0`),
  );
  // No process has this marker, so only the task's processes and their descendants are found.
  await killProcessTree(new ProcessTree(`${token}task`, own));
}

/** Kills a process tree and returns its size. It rescans after each signal, since a dying process can start others. */
export async function killProcessTree(tree: ProcessTree): Promise<number> {
  const began = awakeNow();
  const signalled = new Set<number>();
  for (let pause = 2; ; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
    const members = tree.find();
    const elapsed = awakeNow() - began;
    for (const { pid } of members) {
      if (elapsed >= GRACE_MS) send(pid, 'SIGKILL');
      // A stopped process acts on SIGTERM only once it continues.
      else if (!signalled.has(pid)) send(pid, 'SIGTERM', 'SIGCONT');
      signalled.add(pid);
    }
    if (members.length === 0 || elapsed >= GIVE_UP_MS) return signalled.size;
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
    // It has just exited, or it belongs to another user.
  }
}
