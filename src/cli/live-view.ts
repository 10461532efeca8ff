import type { Project } from '../engine/project/project.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { currentRun } from '../store/runs.ts';
import type { Ending, LiveView } from '../tui/live-view.ts';
import type { Host } from '../tui/model/cockpit.ts';
import type { Context } from './command.ts';
import { print } from './print/output.ts';

/** Whether a person is there to see the live view and press its keys. */
export function hasTerminal({ json }: Context): boolean {
  return !json && Boolean(process.stdout.isTTY && process.stdin.isTTY) && process.env.TERM !== 'dumb';
}

/** Ink and React are loaded only here. */
export async function openView(project: Project, host: Host): Promise<LiveView> {
  const { LiveView } = await import('../tui/live-view.ts');
  return new LiveView(project, host);
}

/** Shows the view, then waits for the operations started from it, so that quitting never interrupts a merge. */
export async function showView(view: LiveView, context: Context, isOver?: () => boolean): Promise<Ending> {
  const { operations, cockpit } = view;
  // From here on, a signal lets this process clean up before it exits.
  context.interruption();
  const abort = (): void => operations.abort();
  try {
    const ending = await view.show(isOver);
    if (ending === 'interrupted') abort();
    return ending;
  } finally {
    if (operations.pending.size > 0) {
      print(`${[...operations.pending.values()].join(', ')}… Ctrl-C stops that, and keeps the work.`);
      process.once('SIGINT', abort).once('SIGTERM', abort);
      await operations.settled();
      if (cockpit.message) print(cockpit.message.text);
    }
  }
}

export function printRunNotice({ board }: Project): void {
  const run = currentRun(board);
  if (!run) return;
  print(
    isOwnerAlive(board, run.supervisor)
      ? 'The run goes on. See it with `lanes watch`, end it with `lanes stop --all`.'
      : 'The run has no supervisor. `lanes run` resumes it.',
  );
}
