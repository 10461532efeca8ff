import { waitsForPerson } from '../domain/merge-queue.ts';
import { failureOf, questionOf, refusalOf, stateOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { evidenceFile } from '../store/board.ts';
import { withLock } from '../store/locks.ts';
import { commandOptionsFor, notifyHook } from './environment/commands.ts';
import type { Project } from './project.ts';
import type { Workspace } from './workspace.ts';

/** Returns the next lane that has come to need a person, and that the `attention` hook has not heard of. */
export function nextToAnnounce({ board, settings }: Project): { task: Task; serial: number } | undefined {
  for (const task of settings.hooks.attention?.length ? board.tasks() : []) {
    const serial = 'unannounced' in task.status ? task.status.unannounced : undefined;
    if (serial !== undefined && waitsForPerson(task, settings)) return { task, serial };
  }
  return undefined;
}

/** A lane is marked only after its hook has run, so a crash may repeat a message but cannot lose one. */
export async function announceLanes(ws: Workspace, signal: AbortSignal): Promise<void> {
  const announceAll = async (): Promise<void> => {
    for (let next = nextToAnnounce(ws); next; next = nextToAnnounce(ws)) {
      const { task, serial } = next;
      await announce(ws, task, failureOf(task)?.reason ?? (refusalOf(task) ? 'refused' : stateOf(task)), signal);
      ws.board.dispatch(task.key, { type: 'announced', serial });
    }
  };
  if (nextToAnnounce(ws)) await withLock(ws.board.dir, 'attention', announceAll, { signal });
}

/** Runs the `attention` hook in the checkout. The board is up to date by then, so the hook may act on the task. */
export async function announce(ws: Workspace, task: Task, reason: string, signal: AbortSignal): Promise<void> {
  if (!ws.settings.hooks.attention?.length) return;
  const options = commandOptionsFor(ws, task, { cwd: ws.repo.checkout, pass: task.progress.passes, signal });
  const env = { LANES_STATE: stateOf(task), LANES_REASON: reason, LANES_QUESTION: questionOf(task) ?? '' };
  await notifyHook(ws, options, 'attention', evidenceFile(ws.board, task, 'hooks.log'), env);
}
