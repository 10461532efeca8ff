import * as z from 'zod';
import { BraceLimit } from '../../domain/paths/syntax.ts';
import { inputError } from '../../support/errors.ts';
import { type FileDocument, isRecord, partOf } from '../document.ts';
import { checkTaskCount } from '../limits.ts';
import type { TaskList } from '../task-list.ts';
import { taskFileOf } from '../task-schema.ts';
import { buildSpec } from '../task-spec.ts';
import { validate } from '../validate.ts';

const outline = taskFileOf(z.unknown());

/** Reads Laneway's own format: a list of tasks, or an object with `tasks`. */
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
  const tasks = items.map((_, index) => ({
    spec: buildSpec(partOf(list, index), root, braces),
    where: list.where([index]),
  }));
  return { format: 'tasks', tasks, finished: [], skipped: [] };
}
