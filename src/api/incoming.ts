// Turns tasks as they were written into the tasks that go on the board. This depends on the board and on the target.
import { resolve } from 'node:path';
import type { TargetTree } from '../domain/paths/tree.ts';
import type { WrittenTask } from '../domain/settings.ts';
import { isIn } from '../domain/state.ts';
import type { Project } from '../engine/project.ts';
import { inputError } from '../support/errors.ts';
import { withMembers } from './groups.ts';
import { withPlanIds } from './plan-ids.ts';

/** Tasks to be added, from a file or from the command line. */
export interface Incoming {
  tasks: { spec: WrittenTask; where?: string }[];
  /** The file's full path, or `-` for stdin. */
  file?: string;
  /** The ids that the file marks as done. */
  finished?: readonly string[];
  /** The ids that the file marks as not to be run, such as those that are cancelled. */
  leftOut?: readonly string[];
  /** The title of every item of a plan, by its id. */
  titles?: ReadonlyMap<string, string>;
  /** The name of a plan whose ids other plans use too. */
  plan?: string;
}

/**
 * Reads a task file in any supported format. `skipped` has a message for each item that was left out. A plan and a
 * checklist give an item different ids, so a file that changed from one to the other would have its work done twice.
 */
export async function readIncoming(
  { board, repo }: Project,
  source: string,
  cwd: string,
): Promise<Incoming & { skipped: string[] }> {
  const { readTasks } = await import('../config/read-tasks.ts');
  const list = await readTasks(source, { cwd, root: repo.checkout });
  if (source === '-') return { ...list, file: source };
  const file = list.file ?? resolve(cwd, source);
  const earlier = board.tasks().filter((task) => task.origin.file === file && !isIn(task, 'dropped'));
  const ofPlan = earlier.filter(({ origin }) => origin.plan);

  if (
    list.format === 'checklist' &&
    list.tasks.some(({ spec }) => ofPlan.some((task) => spec.title.endsWith(task.spec.title)))
  ) {
    throw inputError(
      'This was added as a plan, and now reads as a plain checklist, whose items would be added again.',
      {
        where: source,
        fix: 'Take out any line such as "paths:" or "verify:" under an item, and use `lanes edit <id>` instead.',
      },
    );
  }
  if (!list.plan || earlier.length === 0 || ofPlan.length > 0) return { ...list, file };
  const checklist = await readTasks(file, { cwd, root: repo.checkout, asChecklist: true });
  if (checklist.plan) return { ...list, file };
  const note = `Read ${source} as plain Markdown, as it was when its tasks were added. To read it as a plan from ${list.format}, tick what has landed, and add a copy of it.`;
  return { ...checklist, file, skipped: [note, ...checklist.skipped] };
}

/** Returns the tasks with their final ids, and with each group replaced by its members. */
export function resolveIncoming({ board, repo }: Project, written: Incoming, tree: TargetTree): Incoming {
  const onBoard = board.tasks();
  return withMembers(onBoard, withPlanIds(onBoard, written), { tree, root: repo.checkout });
}
