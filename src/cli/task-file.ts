import { resolve } from 'node:path';
import type { Incoming } from '../api/add-steps.ts';
import type { Project } from '../engine/project/project.ts';
import type { Context } from './command.ts';
import { note } from './print/output.ts';

export const TASK_FILE = { type: 'string', describe: 'A task file or folder, or - for stdin' } as const;

/** Reads a file in any format that Laneway knows, and says on stderr what it left out. */
export async function incomingFromFile(
  { repo }: Project,
  file: string,
  { cwd }: Context,
): Promise<Incoming & { skipped: string[] }> {
  const { readTasks } = await import('../config/read-tasks.ts');
  const { tasks, skipped, finished } = await readTasks(file, { cwd, root: repo.checkout });
  for (const sentence of skipped) note(sentence);
  return { tasks, skipped, finished, file: file === '-' ? file : resolve(cwd, file) };
}
