import { markerName } from '../exec/environment.ts';
import { isAlive, listProcesses, statusOf } from '../exec/platform.ts';
import { LanesError } from '../support/errors.ts';
import type { Board } from './board.ts';

/**
 * The id of the task whose agent, check or `setup` started this command. Undefined for a person, also in a lane's
 * folder, and for the user's `hooks`. This stops mistakes: an agent that means to can still write to the board.
 */
export function callingTask(board: Board): string | undefined {
  const { LANES_HOOK, LANES_TASK } = process.env;
  if (!LANES_HOOK && LANES_TASK && board.owners.all().some(({ token }) => process.env[markerName(token)]))
    return LANES_TASK;

  // Some agents give their commands an environment of their own.
  const children = board.children.all().filter(isAlive);
  for (let pid = process.ppid; children.length > 0 && pid > 1; pid = statusOf(pid)?.parent ?? 0) {
    if (!children.some((child) => child.pid === pid)) continue;
    const { environment = '' } = listProcesses().find((live) => live.pid === pid) ?? {};
    return environment.includes('\0LANES_HOOK=') ? undefined : /\0LANES_TASK=([^\0]*)/.exec(environment)?.[1];
  }
  return undefined;
}

/** Refuses what only the user may do. `action` finishes the sentence "A lane cannot …". */
export function requirePerson(board: Board, action: string): void {
  const task = callingTask(board);
  if (task === undefined) return;
  throw new LanesError(`This command comes from the lane ${task}, and a lane cannot ${action}.`, {
    fix: 'Go on with the task, and say in your answer what the user needs to do.',
  });
}
