// How a command carries out a run: in the background, in this process, or under the live view.
import { preflightOfRun } from '../api/plan.ts';
import { ensureSupervisor, type Requested, supervise } from '../api/run.ts';
import { stopRun } from '../api/stop.ts';
import { outcomeOf } from '../api/wait.ts';
import type { Project } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { exitCodeFor } from '../engine/run/outlook.ts';
import { recover } from '../engine/run/recover.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { currentRun, latestRun } from '../store/runs.ts';
import { untilBoard } from '../store/watch.ts';
import { EXIT, type ExitCode } from '../support/errors.ts';
import { listSome } from '../support/text.ts';
import type { Context } from './command.ts';
import { openView, printRunNotice, showView } from './live-view.ts';
import { note, print, printAll, printJson, styled } from './print/output.ts';
import { preflightLines } from './print/plan.ts';
import { addedLines } from './print/tasks.ts';
import { reportingSuspended, withProgress } from './progress.ts';

export const LANDING_FLAGS = {
  merge: { type: 'boolean', default: false, describe: 'Land lanes as they become ready' },
  'allow-unverified': { type: 'boolean', default: false, describe: 'With --merge, also land lanes that have no check' },
} as const;

/** Prints the added tasks and the pre-flight summary, before any agent starts. */
export function announceRun(project: Project, { run, added }: Requested, { json }: Context): void {
  const answers = run && preflightOfRun(project);
  if (json)
    printJson(
      {
        type: 'preflight',
        run: run?.id ?? null,
        ...added,
        ...answers,
        warnings: [...(added?.warnings ?? []), ...(answers?.warnings ?? [])],
      },
      { oneLine: true },
    );
  else
    printAll([...(added ? addedLines(added) : []), ...(answers ? preflightLines(answers, { withFixes: false }) : [])]);
}

/** Starts a background supervisor for the run, unless it has one. */
export async function detach(project: Project, { tasks }: Requested, { json }: Context): Promise<void> {
  await ensureSupervisor(project);
  const ids = tasks.map(({ id }) => id);
  if (json) printJson({ type: 'detached', run: latestRun(project.board)?.id, tasks: ids }, { oneLine: true });
  else
    print(
      `Running in the background: ${listSome(ids)}.`,
      'See it with `lanes watch`, wait with `lanes wait`, end it with `lanes stop --all`.',
    );
}

/** Supervises the run in this process. If another process supervises it, follows it and takes over if it dies. */
export function superviseOrFollow(ws: Workspace, { run, tasks }: Requested, signal: AbortSignal): Promise<ExitCode> {
  const { board } = ws;
  const keys = tasks.map(({ key }) => key);
  const check = async (): Promise<ExitCode | undefined> => {
    await recover(ws);
    if (currentRun(board)?.id === run?.id && (await supervise(ws, { resident: false, signal }))) {
      const ended = board.runs.get(String(run?.id));
      const own = board.tasks().filter((task) => keys.includes(task.key) || (ended?.adopt && task.run === ended.id));
      return ended?.stopRequested ? EXIT.stopped : exitCodeFor(own, ended);
    }
    if (signal.aborted) return stopRun(ws).then(() => EXIT.stopped);
    const current = currentRun(board);
    return current && !isOwnerAlive(board, current.supervisor) ? undefined : outcomeOf(ws, keys);
  };
  return reportingSuspended(board, () => untilBoard(board, check));
}

/** Shows a background run in the live view. Returns its exit code, or null if the user quits before it ends. */
export async function runLive(project: Project, context: Context): Promise<ExitCode | null> {
  const { board } = project;
  const hasEnded = (): boolean => {
    const run = latestRun(board);
    // The supervisor still runs the last hook and writes the run's files after the run has ended.
    return run?.endedAt !== null && !isOwnerAlive(board, run?.supervisor ?? null);
  };
  // The view hides the pre-flight at once, so it repeats the warnings.
  const { warnings } = preflightOfRun(project);
  const [view] = await Promise.all([openView(project, 'run'), ensureSupervisor(project)]);
  view.cockpit.refresh();
  if (warnings.length > 0) view.cockpit.say(warnings.join(' '));

  const ending = context.interruption().aborted ? 'interrupted' : await showView(view, context, hasEnded);
  if (ending === 'interrupted') {
    print("Stopping the run. Every lane's work is kept.");
    await withProgress(context, stopRun, { project });
    return EXIT.stopped;
  }
  if (ending === 'over') {
    // The supervisor has no terminal, so its error is printed here.
    const error = latestRun(board)?.error;
    if (error) note([styled('red', 'error: '), error]);
    return outcomeOf(project, null) ?? EXIT.waiting;
  }
  printRunNotice(project);
  return null;
}
