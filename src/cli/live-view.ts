import type { Laneway } from '../api/index.ts';
import type { Ending, LiveView } from '../tui/live-view.ts';
import type { Host } from '../tui/model/cockpit.ts';
import type { Context } from './command.ts';
import { print } from './print/output.ts';

/** Whether a person is there to see the live view and press its keys. */
export function hasTerminal({ json }: Context): boolean {
  return !json && Boolean(process.stdout.isTTY && process.stdin.isTTY) && process.env.TERM !== 'dumb';
}

/** Ink and React are loaded only here. */
export async function openView(lanes: Laneway, host: Host): Promise<LiveView> {
  const { LiveView } = await import('../tui/live-view.ts');
  return new LiveView(lanes, host);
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

export function printRunNotice(lanes: Laneway): void {
  const run = lanes.runStatus();
  if (!run || run.status === 'ended') return;
  print(
    run.status !== 'abandoned'
      ? 'The run goes on. See it with `lanes watch`, end it with `lanes stop --all`.'
      : 'The run has no supervisor. `lanes run` resumes it.',
  );
}
