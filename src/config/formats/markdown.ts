import { parse } from 'node:path';
import { LanesError } from '../../support/errors.ts';
import type { TaskList } from '../task-list.ts';
import { readChecklist } from './checklist.ts';
import { isTaskKey, parseFrontMatter, readMarkdownTask } from './markdown-task.ts';
import { isMarkdownName, splitFrontMatter } from './syntax.ts';

/** Reads one task with front matter, a checklist, or a plain prompt. */
export function readMarkdown(text: string, file: string, root: string): TaskList {
  const split = splitFrontMatter(text, file);
  const front = split && parseFrontMatter(split.header, file);
  const body = split?.body ?? text;
  const { name, ext } = parse(file);
  // The checkboxes in a task's own text, or in a loop's PROMPT.md, are steps of that one task.
  const hasTaskKeys = Object.keys(front?.data ?? {}).some((key) => key !== 'title' && isTaskKey(key));
  if (hasTaskKeys || (name.toUpperCase() === 'PROMPT' && body.trim())) return readMarkdownTask(front, body, file, root);

  const blankedHeader = text.slice(0, text.length - body.length).replace(/[^\n]/g, '');
  const checklist = readChecklist(blankedHeader + body, file, root);
  if (checklist) return checklist;

  // Any text could be a prompt, but a spreadsheet or program that was passed by mistake must not start an agent.
  const mayBePrompt = isMarkdownName(file) || ['', '.txt'].includes(ext.toLowerCase());
  if (front || (mayBePrompt && /^[ \t]*[^\s#]/m.test(body))) return readMarkdownTask(front, body, file, root);
  throw new LanesError('There are no tasks here in any format that Laneway reads.', {
    where: file,
    fix: 'Write YAML or JSON with "tasks", a Markdown checklist of "- [ ]" items, or one prompt in a .md file.',
  });
}
