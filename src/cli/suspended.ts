import type { Board } from '../store/board.ts';
import { suspendedOwners } from '../store/owners.ts';
import { note } from './print/output.ts';

const LOOK_EVERY_MS = 2000;

/** Runs `action`, and meanwhile names each suspended process, since what it holds would be awaited in silence. */
export async function namingSuspended<T>(board: Board, action: () => Promise<T>): Promise<T> {
  const named = new Set<number>();
  const looking = setInterval(() => {
    try {
      for (const { pid } of suspendedOwners(board)) {
        if (!named.has(pid))
          note(`Process ${pid} is suspended, and its work waits. Resume it with \`fg\` or \`kill -CONT ${pid}\`.`);
        named.add(pid);
      }
    } catch {
      // The action meets the same trouble, and reports it.
    }
  }, LOOK_EVERY_MS).unref();
  try {
    return await action();
  } finally {
    clearInterval(looking);
  }
}
