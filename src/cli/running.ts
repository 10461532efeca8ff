import type { Laneway, Requested } from '../api/index.ts';
import type { ExitCode } from '../support/messages.ts';
import { EXIT } from '../support/messages.ts';
import { formatList } from '../support/text.ts';
import type { Context } from './command.ts';
import { openView, printRunNotice, showView } from './live-view.ts';
import { note, print, printAll, printJson, styled } from './print/output.ts';
import { preflightLines } from './print/plan.ts';
import { addedLines } from './print/tasks.ts';
import { reportingSuspended, withProgress } from './progress.ts';

export const LANDING_FLAGS = {
  merge: { type: 'boolean', default: false, describe: 'Land lanes as they become ready' },
  submit: { type: 'boolean', default: false, describe: 'Open a pull request for each lane as it becomes ready' },
  'allow-unverified': {
    type: 'boolean',
    default: false,
    describe: 'With --merge or --submit, also take lanes that have no check',
  },
} as const;

/** Prints the added tasks and the pre-flight summary, before any agent starts. */
export function announceRun(lanes: Laneway, requested: Requested, { json }: Context): void {
  const { run, added } = requested;
  if (json) printJson({ type: 'preflight', ...lanes.announcementOf(requested) }, { oneLine: true });
  else
    printAll([
      ...(added ? addedLines(added) : []),
      ...(run === null ? [] : preflightLines(lanes.preflight(), { withFixes: false })),
    ]);
}

/** Starts a background supervisor for the run, unless it has one. */
export async function detach(lanes: Laneway, { run, tasks }: Requested, { json }: Context): Promise<void> {
  await lanes.ensureSupervisor();
  const ids = tasks.map(({ id }) => id);
  if (json) printJson({ type: 'detached', run, tasks: ids }, { oneLine: true });
  else
    print(
      `Running in the background: ${formatList(ids)}.`,
      'See it with `lanes watch`, wait with `lanes wait`, end it with `lanes stop --all`.',
    );
}

export function runInForeground(lanes: Laneway, requested: Requested, signal: AbortSignal): Promise<ExitCode> {
  return reportingSuspended(lanes, () => lanes.superviseOrFollow(requested, signal));
}

/** Shows a background run in the live view. Returns its exit code, or null if the user quits before it ends. */
export async function runLive(lanes: Laneway, context: Context): Promise<ExitCode | null> {
  const hasEnded = (): boolean => lanes.snapshot().run?.endedAt !== null && !lanes.snapshot().hasSupervisor;
  // The view hides the pre-flight at once, so it repeats the warnings.
  const { warnings } = lanes.preflight();
  const [view] = await Promise.all([openView(lanes, 'run'), lanes.ensureSupervisor()]);
  view.cockpit.refresh();
  if (warnings.length > 0) view.cockpit.say(warnings.join(' '));

  const ending = context.interruption().aborted ? 'interrupted' : await showView(view, context, hasEnded);
  if (ending === 'interrupted') {
    print("Stopping the run. Every lane's work is kept.");
    await withProgress(context, () => lanes.stopRun(), { lanes });
    return EXIT.stopped;
  }
  if (ending === 'over') {
    // The supervisor has no terminal, so its error is printed here.
    const error = lanes.snapshot().runError;
    if (error) note([styled('red', 'error: '), error]);
    return lanes.outcome() ?? EXIT.waiting;
  }
  printRunNotice(lanes);
  return null;
}
