import { markerName, UNGUARDED } from './environment.ts';
import { hasVariable, type LiveProcess, listProcesses } from './platform.ts';
import type { ProcessId } from './types.ts';

const WATCH_EVERY_MS = 500;

/** Some processes and all that they started, found by marker, by descent and by process group. */
export class Family {
  readonly #marker: string;
  /** Start times by pid. A member stays one after it loses its parent, its group and its environment. */
  #members: Map<number, string>;
  /** The process that began the family, where it leads a session that is known not to have been reused. */
  readonly founder: ProcessId | undefined;

  constructor(token: string, known: readonly ProcessId[], founder?: ProcessId) {
    this.#marker = markerName(token);
    this.#members = new Map(known.map(({ pid, start }) => [pid, start]));
    this.founder = founder;
  }

  /** The members that are alive now. Never this process or its ancestors. */
  find(table: readonly LiveProcess[] = listProcesses(this.founder)): ProcessId[] {
    const spared = ownAncestry(table);
    const others = table.filter(({ pid }) => !spared.has(pid));
    const found = new Map<number, string>();
    const isKin = (pid: number): boolean => found.has(pid) || pid === this.founder?.pid;
    const belongs = (live: LiveProcess): boolean =>
      hasVariable(live, this.#marker) ||
      // One that is meant to outlive us may have been noted between its fork and its exec, while it had the marker.
      (!hasVariable(live, UNGUARDED) &&
        (this.#members.get(live.pid) === live.start || isKin(live.parent) || live.leaders.some(isKin)));

    for (let before = -1; found.size > before; ) {
      before = found.size;
      for (const live of others) {
        if (!found.has(live.pid) && belongs(live)) found.set(live.pid, live.start);
      }
    }
    this.#members = found;
    return [...found].map(([pid, start]) => ({ pid, start }));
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

const watched = new Set<Family>();
let timer: NodeJS.Timeout | undefined;

/** Notes a running family's members now and then, while descent still shows. Gives the function that stops it. */
export function watchFamily(family: Family): () => void {
  watched.add(family);
  timer ??= setInterval(noteMembers, WATCH_EVERY_MS).unref();
  return () => {
    watched.delete(family);
    if (watched.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

function noteMembers(): void {
  const [oldest] = watched;
  try {
    const table = listProcesses(oldest?.founder);
    for (const family of watched) family.find(table);
  } catch {
    // Out of processes or files for a moment. The sweep at the child's end reports a lasting failure.
  }
}
