import { taskDetail } from '../../api/status.ts';
import type { Project } from '../../engine/project/project.ts';
import type { Context } from '../command.ts';
import { indent, nextStepLine, print, printJson } from './output.ts';

/** Ends a command on one task: the task as `show --json` gives it, or the command that comes next. */
export function printOutcome(project: Project, id: string, { json }: Context): void {
  const task = taskDetail(project, id);
  if (json) {
    printJson(task);
    return;
  }
  // Its first line has been told as an event.
  const evidence = task.detail?.split('\n').slice(1).join('\n');
  if (evidence) print(indent(evidence));
  if (task.next && !task.refusal) print(nextStepLine(task.next));
}
