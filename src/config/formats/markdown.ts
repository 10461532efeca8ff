import { readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { BraceLimit } from '../../domain/paths/syntax.ts';
import { inputError } from '../../support/errors.ts';
import { formatList, oneLine } from '../../support/text.ts';
import { type FileDocument, isRecord } from '../document.ts';
import { idFrom, slugOf } from '../ids.ts';
import { checkTaskCount } from '../limits.ts';
import { readKiro } from '../plans/kiro.ts';
import { readPlanFile } from '../plans/plan-folder.ts';
import { readSpecKit } from '../plans/spec-kit.ts';
import { readSuperpowers } from '../plans/superpowers.ts';
import { readText, withFileErrors } from '../read-text.ts';
import type { TaskList } from '../task-list.ts';
import { TASK_KEYS } from '../task-schema.ts';
import { buildSpec, derivedTitle } from '../task-spec.ts';
import { intendedKey } from '../validate.ts';
import { booleanOf } from '../values.ts';
import { parseYaml } from '../yaml-document.ts';
import { fieldsIn, readChecklist } from './checklist.ts';
import type { Source } from './importer.ts';
import { noteOn } from './notes.ts';
import { type MarkdownFile, parseMarkdown } from './outline.ts';
import { byNumberAndName, isMarkdownName, splitFrontMatter } from './syntax.ts';

export const STDIN = 'stdin';
/** Editors and site generators put these keys in front matter, so they are not treated as misspelt task keys. */
const PAGE_KEYS = ['name', 'description', 'tags', 'date', 'type'];
const STATE_KEYS = ['status', 'done', 'completed'];

/** Reads one task with front matter, another tool's plan, a checklist, or a plain prompt. */
export function readMarkdown(text: string, source: Source): TaskList {
  const { file, root } = source;
  const planFile = readPlanFile(text, source);
  if (planFile) return planFile;
  const split = splitFrontMatter(text, file);
  const front = split && parseFrontMatter(split.header, file);
  const body = split?.body ?? text;
  const { name, ext } = parse(file);
  // The checkboxes in a task's own text, or in a loop's PROMPT.md, are steps of that one task.
  const hasTaskKeys = Object.keys(front?.data ?? {}).some((key) => key !== 'title' && isTaskKey(key));
  if (hasTaskKeys || (name.toUpperCase() === 'PROMPT' && body.trim())) return readMarkdownTask(front, body, file, root);

  const blankedHeader = text.slice(0, text.length - body.length).replace(/[^\n]/g, '');
  const markdown = parseMarkdown(blankedHeader + body, file);
  const list = readPlan(markdown, source) ?? readChecklist(markdown, root);
  if (list) return list;

  // Any text could be a prompt, but a spreadsheet or program that was passed by mistake must not start an agent.
  const mayBePrompt = isMarkdownName(file) || ['', '.txt'].includes(ext.toLowerCase());
  if (front || (mayBePrompt && /^[ \t]*[^\s#]/m.test(body))) return readMarkdownTask(front, body, file, root);
  throw inputError('There are no tasks here in any format that Laneway reads.', {
    where: file,
    fix: 'Write YAML or JSON with "tasks", a Markdown checklist of "- [ ]" items, or one prompt in a .md file.',
  });
}

/** A list in which someone has written Laneway's own fields is a checklist, whichever tool it came from. */
function readPlan(markdown: MarkdownFile, source: Source): TaskList | undefined {
  const fields = fieldsIn(markdown);
  if (source.asChecklist || fields.some(({ isOwn }) => isOwn)) return undefined;
  const plan = readSuperpowers(markdown, source) ?? readSpecKit(markdown, source) ?? readKiro(markdown, source);
  const lines = fields.map(({ line }) => line);
  const notes = noteOn(
    lines,
    source.file,
    (places) => `Kept ${places} as prompt text: a plan sets no check or other field.`,
  );
  return plan && { ...plan, skipped: [...plan.skipped, ...notes] };
}

/** Reads a folder of Markdown files with front matter. Each file is one task, and they are ordered by name. */
export function readFolder(folder: string, shownAs: string, root: string): TaskList {
  const entries = withFileErrors(shownAs, () => readdirSync(folder, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith('.'))
    .map((entry) => ({ name: entry.name, isMarkdown: !entry.isDirectory() && isMarkdownName(entry.name) }));
  checkTaskCount(entries.filter(({ isMarkdown }) => isMarkdown).length, shownAs);
  entries.sort((a, b) => byNumberAndName(a.name, b.name));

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
    throw inputError('This folder contains no Markdown file with front matter.', {
      where: shownAs,
      fix: 'Name a task file, or start each task\'s .md file with its keys between two "---" lines.',
    });
  }
  const skipped = parts.flatMap((part) => part.skipped);
  if (others.length > 0) skipped.push(`Skipped ${formatList(others)}: not Markdown with front matter.`);
  return {
    format: 'folder',
    tasks: parts.flatMap((part) => part.tasks),
    finished: parts.flatMap((part) => part.finished),
    skipped,
  };
}

interface FrontMatter extends FileDocument {
  data: Record<string, unknown>;
}

function parseFrontMatter(header: string, file: string): FrontMatter {
  const { data, where } = parseYaml(header, file);
  if (data === null || isRecord(data)) return { data: data ?? {}, where };
  throw inputError('The front matter between the "---" lines is not a set of keys.', {
    where: where([]),
    fix: 'Write one "key: value" per line, such as "paths: src/".',
  });
}

/** Reads a whole file as one task. The body is the prompt, and the front matter has the other keys. */
function readMarkdownTask(
  front: FrontMatter | undefined,
  body: string,
  file: string,
  root: string,
  braces?: BraceLimit,
): TaskList {
  const format = front ? 'front matter' : 'prompt';
  const written = Object.entries(front?.data ?? {});
  const own = Object.fromEntries(written.filter(([key]) => isTaskKey(key)));
  const prompt = body.trim();
  const id = own.id ?? idOf(file, prompt);
  if (front && isFinished(front.data)) return { format, tasks: [], finished: [idFrom(String(id))], skipped: [] };

  const where = front?.where ?? (() => `${file}:1`);
  if (prompt && own.prompt) {
    throw inputError('This task has a "prompt" key and also text below its front matter.', {
      where: where(['prompt']),
      fix: 'Keep one of them: the text below is the prompt.',
    });
  }
  const skipped: string[] = [];
  const others = written.map(([key]) => key).filter((key) => !isTaskKey(key) && !STATE_KEYS.includes(key));
  if (others.length > 0) skipped.push(`Ignored ${oneLine(formatList(others))} in ${file}: not keys of a task.`);
  // If the task runs a command, the body is only a note for people.
  const data = prompt && !own.run ? { ...own, id, prompt } : { ...own, id };
  return {
    format,
    tasks: [{ spec: buildSpec({ data, where }, root, braces), where: `${file}:1` }],
    finished: [],
    skipped,
  };
}

/** A misspelt task key counts too, so that it is reported instead of silently ignored. */
function isTaskKey(key: string): boolean {
  return !PAGE_KEYS.includes(key) && intendedKey(key, TASK_KEYS) !== undefined;
}

function idOf(file: string, prompt: string): string {
  if (file === STDIN) return slugOf(derivedTitle({ id: 'prompt', prompt }));
  const { name } = parse(file);
  return name === 'PROMPT' ? 'prompt' : idFrom(name);
}

function isFinished({ status, done, completed }: Record<string, unknown>): boolean {
  return /^(done|closed|completed?)$/i.test(String(status)) || booleanOf(String(done ?? completed)) === true;
}
