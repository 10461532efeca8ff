import { setTimeout as sleep } from 'node:timers/promises';
import { awakeNow } from '../support/timer.ts';
import { markerName, UNGUARDED } from './environment.ts';
import { hasVariable, type LiveProcess, listProcesses } from './platform.ts';
import type { ProcessId, TrackedProcess } from './types.ts';

/** The time to clean up after SIGTERM, in which agents save their conversation and git removes its lock files. */
const GRACE_MS = 2000;
/** SIGKILL cannot end a process that is stuck in the kernel or belongs to another user. */
const GIVE_UP_MS = GRACE_MS + 3000;
const MAX_PAUSE_MS = 100;

const WATCH_EVERY_MS = 500;

/** Kills the processes that a dead Laneway process left running, and returns how many there were. */
export function killOrphans(token: string, recorded: readonly ProcessId[]): Promise<number> {
  return killProcessTree(new ProcessTree(token, recorded));
}

/** Kills the processes with this token that belong to one task, and leaves those of other tasks running. */
export async function killTaskProcesses(
  token: string,
  task: string,
  recorded: readonly TrackedProcess[],
): Promise<void> {
  const marked = listProcesses().filter(
    (live) => hasVariable(live, markerName(token)) && `${live.environment}\0`.includes(`\0LANES_TASK=${task}\0`),
  );
  const own = [...marked, ...recorded.filter((child) => child.task === task)];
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

/** A group of processes and their descendants, found by environment marker, by parent and by process group. */
export class ProcessTree {
  readonly #marker: string;
  /** Maps pids to start times. A process stays a member even if it later changes its parent, group and environment. */
  #members: Map<number, string>;
  /** The first process of the tree. It is set only if it leads a session whose id cannot have been reused. */
  readonly leader: ProcessId | undefined;

  constructor(token: string, known: readonly ProcessId[], leader?: ProcessId) {
    this.#marker = markerName(token);
    this.#members = new Map(known.map(({ pid, start }) => [pid, start]));
    this.leader = leader;
  }

  /** Returns the members that are alive now. This process and its ancestors are never included. */
  find(table: readonly LiveProcess[] = listProcesses(this.leader)): ProcessId[] {
    const excluded = ownAncestry(table);
    const others = table.filter(({ pid }) => !excluded.has(pid));
    const found = new Map<number, string>();
    const isMember = (pid: number): boolean => found.has(pid) || pid === this.leader?.pid;
    const belongs = (live: LiveProcess): boolean =>
      hasVariable(live, this.#marker) ||
      // A process that must outlive us may have been recorded between fork and exec, while it still had the marker.
      (!hasVariable(live, UNGUARDED) &&
        (this.#members.get(live.pid) === live.start || isMember(live.parent) || live.leaders.some(isMember)));

    for (let before = -1; found.size > before; ) {
      before = found.size;
      for (const live of others) {
        if (!found.has(live.pid) && belongs(live)) found.set(live.pid, live.start);
      }
    }
    this.#members = found;
    return [...found].map(([pid, start]) => ({ pid, start }));
  }

  /** Returns the members whose marker is cleared or hidden. After a crash, only a record could lead to them. */
  findUnmarked(table: readonly LiveProcess[]): ProcessId[] {
    const marked = new Set(table.filter((live) => hasVariable(live, this.#marker)).map(({ pid }) => pid));
    return this.find(table).filter(({ pid }) => !marked.has(pid));
  }
}

function ownAncestry(table: readonly LiveProcess[]): Set<number> {
  const parents = new Map(table.map(({ pid, parent }) => [pid, parent]));
  const ancestry = new Set([process.pid]);
  for (let pid: number | undefined = process.ppid; pid && !ancestry.has(pid); pid = parents.get(pid)) {
    ancestry.add(pid);
  }
  return ancestry;
}

const watched = new Map<ProcessTree, (unmarked: ProcessId[]) => void>();
let timer: NodeJS.Timeout | undefined;

/**
 * Records a tree's members periodically, before they can lose their parents. Returns a function that stops watching.
 */
export function watchProcessTree(tree: ProcessTree, onScan: (unmarked: ProcessId[]) => void): () => void {
  watched.set(tree, onScan);
  timer ??= setInterval(recordMembers, WATCH_EVERY_MS).unref();
  return () => {
    watched.delete(tree);
    if (watched.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

function recordMembers(): void {
  const [oldest] = watched.keys();
  try {
    const table = listProcesses(oldest?.leader);
    for (const [tree, onScan] of watched) onScan(tree.findUnmarked(table));
  } catch {
    // The system is briefly out of processes or files. If that lasts, the final scan after the child exits reports it.
  }
}
