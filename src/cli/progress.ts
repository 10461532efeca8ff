import { Laneway } from '../api/index.ts';
import type { Context } from './command.ts';
import { formatEvent } from './print/events.ts';
import { note, print } from './print/output.ts';

interface ProgressOptions {
  /** Keeps stdout for the command's own result, as `--json` does. */
  toStderr?: boolean;
  lanes?: Laneway;
}

/** Runs an operation, and prints the events that this process adds to the board while it runs. */
export async function withProgress<T>(
  context: Context,
  action: (lanes: Laneway) => Promise<T>,
  options: ProgressOptions = {},
): Promise<T> {
  const lanes = options.lanes ?? (await Laneway.open(context.cwd));
  const write = context.json || options.toStderr ? note : print;
  const stop = lanes.followEvents((event) => event.pid === process.pid && write(formatEvent(event)));
  try {
    return await reportingSuspended(lanes, () => action(lanes));
  } finally {
    stop();
  }
}

const CHECK_INTERVAL_MS = 2000;

/** Runs `action` and reports each suspended Laneway process, which would otherwise block it with no explanation. */
export async function reportingSuspended<T>(lanes: Laneway, action: () => Promise<T>): Promise<T> {
  const reported = new Set<number>();
  const timer = setInterval(() => {
    try {
      for (const pid of lanes.suspendedProcesses()) {
        if (!reported.has(pid))
          note(`Process ${pid} is suspended, and its work waits. Resume it with \`fg\` or \`kill -CONT ${pid}\`.`);
        reported.add(pid);
      }
    } catch {
      // The action will hit the same error, and report it.
    }
  }, CHECK_INTERVAL_MS).unref();
  try {
    return await action();
  } finally {
    clearInterval(timer);
  }
}
