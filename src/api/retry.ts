import { requeueTask } from '../engine/lane/endings.ts';
import { isHandWork } from '../engine/lane/next-step.ts';
import { type Project, taskNamed } from '../engine/project/project.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { currentRun, updateRun } from '../store/runs.ts';
import type { Task } from '../store/types.ts';
import { LanesError } from '../support/errors.ts';
import { shellQuote } from '../support/text.ts';
import { wrongState } from './act.ts';

interface RetryOptions {
  fresh?: boolean;
  note?: string;
}

/** Queues tasks again, all or none. `isTakenUp` when a live run will start them all. */
export function retryTasks(
  project: Project,
  ids: readonly string[] | 'failed',
  options: RetryOptions,
): { tasks: Task[]; isTakenUp: boolean } {
  const { board } = project;
  return board.transact(() => {
    const chosen =
      ids === 'failed'
        ? board.tasks().filter((task) => task.state === 'failed' && (options.note || !isHandWork(task)))
        : [...new Set(ids.map((id) => taskNamed(project, id)))];
    const tasks = chosen.map((task) => {
      // Sending a ready lane back throws its proof away, so that needs a stated wish.
      const isSentBack =
        (task.state === 'ready' || task.state === 'open') && !task.owner && (options.fresh || options.note);
      if (task.state !== 'failed' && task.state !== 'cancelled' && !isSentBack) {
        throw wrongState(
          task,
          'only a failed or cancelled task is retried, or with --note or --fresh a ready or open one',
        );
      }
      if (isHandWork(task) && !options.note) {
        const id = shellQuote(task.id);
        throw new LanesError(`${task.id} was opened by hand, and has no prompt for an agent.`, {
          fix: `Go on with \`lanes open ${id}\`, or hand it over with \`lanes retry ${id} --note <what to do>\`.`,
        });
      }
      board.update(task.key, { retries: {} });
      return requeueTask(
        board,
        task.key,
        options.fresh ? 'Queued to start over.' : 'Queued again, with its work.',
        options,
      );
    });
    const run = currentRun(board);
    updateRun(board, ({ requests }) => ({ requests: requests + 1 }));
    const isLive = run !== undefined && isOwnerAlive(board, run.supervisor);
    return { tasks, isTakenUp: isLive && tasks.every(({ selection }) => selection ?? run.adopt) };
  });
}
