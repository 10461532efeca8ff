import { commandLine, failedOnScope, nextCommands, stopWaitingCommand } from '../domain/actions.ts';
import { isFinished, isIn, lostOf, stateOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import type { Board } from '../store/board.ts';
import { callingTask } from '../store/owners.ts';
import { type Project, targetFailure } from './project.ts';

/** Returns a function that suggests the next command for a task that needs a person. */
export function nextStepsOn({ board, settings }: Project): (task: Task) => string | null {
  // These commands are for the user, so an agent that reads the board is not told to run them.
  if (callingTask(board) !== undefined) return () => null;
  const tasks = board.tasks();
  const gone = new Set(tasks.filter((task) => isIn(task, 'dropped', 'reverted')).map(({ id }) => id));
  const isWaitedFor = ({ id }: Task): boolean =>
    tasks.some((other) => !isFinished(other) && other.spec.after.includes(id));

  return (task) => {
    const lost = lostOf(task);
    if (lost) return isWaitedFor(task) ? lost.restore : null;
    const neverLanding = isIn(task, 'todo') ? task.spec.after.filter((id) => gone.has(id)) : [];
    if (neverLanding.length > 0) return stopWaitingCommand(task, neverLanding);
    const submitsFirst = settings.land === 'pr' && !isIn(task, 'submitted');
    const commands = nextCommands(task, hasFailedOnScope(board, task)).map((command) =>
      submitsFirst && command.action === 'merge' ? { ...command, action: 'submit' as const } : command,
    );
    return commandLine(task, commands);
  };
}

export function hasFailedOnScope(board: Board, task: Task): boolean {
  return isIn(task, 'failed') && failedOnScope(task, board.history(task).at(-1));
}

/** Says how the target fails its checks and what can end that, while tasks wait for it. */
export function redTargetAdvice(project: Project): string | null {
  const failure = targetFailure(project);
  if (!failure) return null;
  const fixer = project.board.tasks().find((task) => task.spec.fixesTarget && !task.spec.readOnly && !isFinished(task));
  const advice = fixer
    ? `${fixer.id} is to fix that, and is ${stateOf(fixer)}.`
    : 'Fix that, or add a task with --fixes-target, and run again.';
  return `${failure.summary} ${advice}`;
}
