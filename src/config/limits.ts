import { inputError } from '../support/errors.ts';

export const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** The parsers use far more memory for each line and token than the text itself takes, so these have limits too. */
export const MAX_LINES = 500_000;
export const MAX_YAML_TOKENS = 2_000_000;
export const MAX_MARKDOWN_TOKENS = 500_000;
const MAX_TASKS = 10_000;
/** This applies to every list in a task or in the settings, such as `paths`, `verify` and `after`. */
export const MAX_LIST_LENGTH = 1000;
export const MAX_ID_LENGTH = 100;

export function checkTaskCount(count: number, where: string | undefined): void {
  if (count <= MAX_TASKS) return;
  throw inputError(`There are more than ${MAX_TASKS.toLocaleString('en')} tasks, which is the limit.`, {
    where,
    fix: 'Split the list, and add one part at a time.',
  });
}
