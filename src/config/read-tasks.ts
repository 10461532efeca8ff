import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { inputError } from '../support/errors.ts';
import { readData } from './formats/data.ts';
import type { Source } from './formats/importer.ts';
import { readFolder, readMarkdown, STDIN } from './formats/markdown.ts';
import { isData, withoutFence } from './formats/syntax.ts';
import { readPlanFolder, readSummarised } from './plans/plan-folder.ts';
import { readStream, readText, withFileErrors } from './read-text.ts';
import { type TaskList, taskListOf } from './task-list.ts';

/** A folder stands for one of these files, if that file is in one of these formats. */
const PLANS_IN_FOLDER = ['tasks.md', 'tasks.json', 'tasks/tasks.json', 'issues.jsonl'];
const FOLDER_FORMATS = ['spec-kit', 'kiro', 'task-master', 'beads'];

/** Reads tasks from a file, a folder, or stdin for `-`. Patterns are relative to `root`, wherever the file is. */
export async function readTasks(
  source: string,
  { cwd, root, asChecklist }: { cwd: string; root: string; asChecklist?: boolean },
): Promise<TaskList> {
  if (source === '-') return parseTasks(await readStdin(), STDIN, root);
  const path = resolve(cwd, source);
  if (withFileErrors(source, () => statSync(path)).isDirectory()) return readFolderOrPlan(path, source, root);
  // Spec Kitty's tasks.md only summarises the files in the folder beside it.
  const summarised =
    basename(path) === 'tasks.md' && readSummarised({ file: dirname(source), root, path: dirname(path) });
  return summarised ? taskListOf(summarised) : parseTasks(readText(path, source), source, root, { path, asChecklist });
}

function readFolderOrPlan(path: string, file: string, root: string): TaskList {
  const plan = readPlanFolder({ file, root, path });
  if (plan) return taskListOf(plan);
  for (const name of PLANS_IN_FOLDER.filter((name) => existsSync(join(path, name)))) {
    const [inside, shown] = [join(path, name), join(file, name)];
    const list = parseTasks(readText(inside, shown), shown, root, { path: inside });
    if (FOLDER_FORMATS.includes(list.format)) return { ...list, file: inside };
  }
  return taskListOf(readFolder(path, file, root));
}

/** Parses text in any supported format. `file` is the name to use in errors, and `path` is where the text is stored. */
export function parseTasks(
  text: string,
  file: string,
  root: string,
  more: Omit<Source, 'file' | 'root'> = {},
): TaskList {
  if (text.trim() === '') {
    throw inputError('This is empty.', {
      where: file,
      fix: 'Write a task in it, or use: lanes add <id> --prompt …',
    });
  }
  const bare = withoutFence(text);
  if (isData(bare, file)) return taskListOf(readData(bare, { file, root, ...more }));
  return taskListOf(readMarkdown(text, { file, root, ...more }));
}

function readStdin(): Promise<string> {
  if (!process.stdin.isTTY) return readStream(process.stdin, STDIN);
  throw inputError('"-" reads tasks from a pipe, but the input is a terminal.', {
    fix: 'Pipe the tasks in, or name a file.',
  });
}
