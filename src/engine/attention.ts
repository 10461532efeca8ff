import { waitsForPerson } from '../domain/merge-queue.ts';
import { targetFixers } from '../domain/plan/queue.ts';
import { failureOf, isIn, questionOf, refusalOf, stateOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { evidenceFile } from '../store/board.ts';
import { withLock } from '../store/locks.ts';
import { currentRun, updateRun } from '../store/runs.ts';
import { commandOptionsFor, notifyHook } from './environment/commands.ts';
import { type Project, targetFailure } from './project.ts';
import type { Workspace } from './workspace.ts';

/** A task that needs a person, and that the `attention` hook has not heard of. */
interface Notice {
  task: Task;
  reason: string;
  markAnnounced(): void;
}

export function nextNotice(project: Project): Notice | undefined {
  return project.settings.hooks.attention?.length ? (laneNotice(project) ?? targetNotice(project)) : undefined;
}

function laneNotice({ board, settings }: Project): Notice | undefined {
  for (const task of board.tasks()) {
    const serial = 'unannounced' in task.status ? task.status.unannounced : undefined;
    if (serial === undefined || !waitsForPerson(task, settings)) continue;
    return {
      task,
      reason: failureOf(task)?.reason ?? (refusalOf(task) ? 'refused' : stateOf(task)),
      markAnnounced: () => void board.dispatch(task.key, { type: 'announced', serial }),
    };
  }
  return undefined;
}

/** A red target that no task of the run can fix is announced once, for the first task that waits. */
function targetNotice(project: Project): Notice | undefined {
  const { board } = project;
  const verdict = currentRun(board)?.target;
  if (!verdict || verdict.isAnnounced || !targetFailure(project)) return undefined;
  const selected = board.tasks().filter(({ selection }) => selection);
  const task = selected.find((each) => isIn(each, 'todo'));
  if (!task || targetFixers(selected).size > 0) return undefined;
  const markAnnounced = (): void =>
    void updateRun(board, ({ target }) =>
      target?.commit === verdict.commit ? { target: { ...target, isAnnounced: true } } : {},
    );
  return { task, reason: 'target', markAnnounced };
}

/**
 * Runs the `attention` hook for each notice, in the checkout. The board is up to date by then, so the hook may act on
 * the task. A notice is marked only afterwards, so a crash may repeat one but cannot lose one.
 */
export async function announceAll(ws: Workspace, signal: AbortSignal): Promise<void> {
  const announce = async (): Promise<void> => {
    for (let notice = nextNotice(ws); notice; notice = nextNotice(ws)) {
      const { task, reason } = notice;
      const options = commandOptionsFor(ws, task, { cwd: ws.repo.checkout, pass: task.progress.passes, signal });
      const env = { LANES_STATE: stateOf(task), LANES_REASON: reason, LANES_QUESTION: questionOf(task) ?? '' };
      await notifyHook(ws, options, 'attention', evidenceFile(ws.board, task, 'hooks.log'), env);
      notice.markAnnounced();
    }
  };
  if (nextNotice(ws)) await withLock(ws.board.dir, 'attention', announce, { signal });
}
