import { LanesError } from '../support/errors.ts';

export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const MAX_TASKS = 10_000;
/** Of any list in a task or in the settings: patterns, checks, `after`. */
export const MAX_LIST_LENGTH = 1000;
export const MAX_ID_LENGTH = 100;

export function checkTaskCount(count: number, where: string | undefined): void {
  if (count <= MAX_TASKS) return;
  throw new LanesError(`There are more than ${MAX_TASKS.toLocaleString('en')} tasks, which is the limit.`, {
    where,
    fix: 'Split the list, and add one part at a time.',
  });
}
