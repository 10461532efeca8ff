import { act } from '../api/act.ts';
import { followEvents } from '../api/events.ts';
import { openProject, type Project } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import type { Context } from './command.ts';
import { formatEvent } from './print/events.ts';
import { note, print } from './print/output.ts';
import { namingSuspended } from './suspended.ts';

interface Narration {
  /** Keeps stdout for the command's own result, as `--json` does. */
  toStderr?: boolean;
  project?: Project;
}

/** Runs an operation, and tells what this process does to the board meanwhile. */
export async function narrated<T>(
  context: Context,
  action: (ws: Workspace) => Promise<T>,
  how: Narration = {},
): Promise<T> {
  const project = how.project ?? (await openProject(context.cwd));
  const say = context.json || how.toStderr ? note : print;
  const stop = followEvents(project.board, (event) => event.pid === process.pid && say(formatEvent(event)));
  try {
    return await namingSuspended(project.board, () => act(project, action));
  } finally {
    stop();
  }
}
