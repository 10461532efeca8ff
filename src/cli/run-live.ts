import { preflightOfRun } from '../api/plan.ts';
import { ensureSupervisor } from '../api/run.ts';
import { stopRun } from '../api/stop.ts';
import { outcomeOf } from '../api/wait.ts';
import type { Project } from '../engine/project/project.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { latestRun } from '../store/runs.ts';
import { EXIT, type ExitCode } from '../support/errors.ts';
import { narrated } from './acting.ts';
import type { Context } from './command.ts';
import { openView, printParting, showView } from './live.ts';
import { note, print, styled } from './print/output.ts';

/** Leaves the run to a supervisor of its own, and shows it live. Gives its exit code, or null if it goes on. */
export async function runLive(project: Project, context: Context): Promise<ExitCode | null> {
  const { board } = project;
  const hasEnded = (): boolean => {
    const run = latestRun(board);
    // Its last hook and its files are part of a run, and the supervisor sees to those after the end.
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
    await narrated(context, stopRun, { project });
    return EXIT.stopped;
  }
  if (ending === 'over') {
    // The supervisor has no terminal to say this on.
    const error = latestRun(board)?.error;
    if (error) note([styled('red', 'error: '), error]);
    return outcomeOf(project, null) ?? EXIT.waiting;
  }
  printParting(project);
  return null;
}
