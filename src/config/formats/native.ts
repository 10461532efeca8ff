import * as z from 'zod';
import { BraceLimit } from '../../domain/paths/syntax.ts';
import { inputError } from '../../support/errors.ts';
import { type FileDocument, isRecord, type KeyPath, partOf } from '../document.ts';
import { checkTaskCount } from '../limits.ts';
import type { TaskList } from '../task-list.ts';
import { taskFileOf } from '../task-schema.ts';
import { AGENT_KEYS, buildSpec, CHANGE_KEYS } from '../task-spec.ts';
import { validate } from '../validate.ts';
import { booleanOf } from '../values.ts';

const outline = taskFileOf(z.unknown());

/** Reads Laneway's own format: a list of tasks, or an object with `tasks` and perhaps `defaults`. */
export function readNative(document: FileDocument, root: string): TaskList {
  const { data } = document;
  if (!Array.isArray(data) && (!isRecord(data) || 'id' in data)) {
    throw inputError('This is not a list of tasks.', {
      where: document.where([]),
      fix: 'Start the file with "tasks:", and each task below it with "- id: <name>".',
    });
  }
  const file = validate(outline, document);
  const [list, items] = Array.isArray(file) ? [document, file] : [partOf(document, 'tasks'), file.tasks ?? []];
  checkTaskCount(items.length, list.where([]));
  const braces = new BraceLimit('all tasks together');
  const defaults = partOf(document, 'defaults');
  const tasks = items.map((_, index) => ({
    spec: buildSpec(withDefaults(partOf(list, index), defaults), root, braces),
    where: list.where([index]),
  }));
  return { format: 'tasks', tasks, finished: [], skipped: [] };
}

/** A task's own key replaces the default. A default that cannot go with the task's kind is left out. */
function withDefaults(task: FileDocument, defaults: FileDocument): FileDocument {
  if (!isRecord(task.data) || !isRecord(defaults.data)) return task;
  const own = Object.fromEntries(Object.entries(task.data).filter(([, value]) => value !== null));
  const unfit = [
    ...('run' in own ? AGENT_KEYS : []),
    ...(AGENT_KEYS.some((key) => key in own) ? ['run'] : []),
    ...(booleanOf(String(own.readOnly)) ? CHANGE_KEYS : []),
  ];
  const taken = Object.fromEntries(
    Object.entries(defaults.data).filter(([key]) => !(key in own || unfit.includes(key))),
  );
  // The task that all others follow is often in the same file.
  if (taken.after) taken.after = [taken.after].flat().filter((id) => id !== own.id);
  const where = (path: KeyPath): string => (String(path[0]) in taken ? defaults : task).where(path);
  return { data: { ...own, ...taken }, where };
}
