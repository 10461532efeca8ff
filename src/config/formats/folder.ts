import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { BraceLimit } from '../../domain/paths/brace-limit.ts';
import { LanesError } from '../../support/errors.ts';
import { listSome, oneLine } from '../../support/text.ts';
import { checkTaskCount } from '../limits.ts';
import { readText, withFileErrors } from '../read-text.ts';
import type { TaskList } from '../task-list.ts';
import { parseFrontMatter, readMarkdownTask } from './markdown-task.ts';
import { isMarkdownName, splitFrontMatter } from './syntax.ts';

/** Reads a folder of Markdown files with front matter. Each file is one task, and they are ordered by name. */
export function readFolder(folder: string, shownAs: string, root: string): TaskList {
  const entries = withFileErrors(shownAs, () => readdirSync(folder, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith('.'))
    .map((entry) => ({ name: entry.name, isMarkdown: !entry.isDirectory() && isMarkdownName(entry.name) }));
  checkTaskCount(entries.filter(({ isMarkdown }) => isMarkdown).length, shownAs);
  const byNumberAndName = new Intl.Collator('en', { numeric: true });
  entries.sort((a, b) => byNumberAndName.compare(a.name, b.name));

  const braces = new BraceLimit('all tasks together');
  const parts: TaskList[] = [];
  const others: string[] = [];
  for (const { name, isMarkdown } of entries) {
    const file = join(shownAs, name);
    const split = isMarkdown ? splitFrontMatter(readText(join(folder, name), file), file) : undefined;
    if (split) parts.push(readMarkdownTask(parseFrontMatter(split.header, file), split.body, file, root, braces));
    else others.push(oneLine(name, 60));
  }
  if (parts.length === 0) {
    throw new LanesError('This folder contains no Markdown file with front matter.', {
      where: shownAs,
      fix: 'Name a task file, or start each task\'s .md file with its keys between two "---" lines.',
    });
  }
  const skipped = parts.flatMap((part) => part.skipped);
  if (others.length > 0) skipped.push(`Skipped ${listSome(others)}: not Markdown with front matter.`);
  return {
    format: 'folder',
    tasks: parts.flatMap((part) => part.tasks),
    finished: parts.flatMap((part) => part.finished),
    skipped,
  };
}
