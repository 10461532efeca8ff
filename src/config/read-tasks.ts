import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { inputError } from '../support/errors.ts';
import { readData } from './formats/data.ts';
import { readFolder, readMarkdown, STDIN } from './formats/markdown.ts';
import { isData, withoutFence } from './formats/syntax.ts';
import { readStream, readText, withFileErrors } from './read-text.ts';
import { type TaskList, taskListOf } from './task-list.ts';

/** Reads tasks from a file, a folder, or stdin for `-`. Patterns are relative to `root`, wherever the file is. */
export async function readTasks(source: string, { cwd, root }: { cwd: string; root: string }): Promise<TaskList> {
  if (source === '-') return parseTasks(await readStdin(), STDIN, root);
  const path = resolve(cwd, source);
  if (withFileErrors(source, () => statSync(path)).isDirectory()) return taskListOf(readFolder(path, source, root));
  return parseTasks(readText(path, source), source, root);
}

/** Parses text in any supported format. `file` is the name to use in errors and locations. */
export function parseTasks(text: string, file: string, root: string): TaskList {
  if (text.trim() === '') {
    throw inputError('This is empty.', {
      where: file,
      fix: 'Write a task in it, or use: lanes add <id> --prompt …',
    });
  }
  const bare = withoutFence(text);
  if (isData(bare, file)) return taskListOf(readData(bare, file, root));
  return taskListOf(readMarkdown(text, file, root));
}

function readStdin(): Promise<string> {
  if (!process.stdin.isTTY) return readStream(process.stdin, STDIN);
  throw inputError('"-" reads tasks from a pipe, but the input is a terminal.', {
    fix: 'Pipe the tasks in, or name a file.',
  });
}
