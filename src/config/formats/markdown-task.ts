import { parse } from 'node:path';
import type { BraceLimit } from '../../domain/paths/brace-limit.ts';
import { LanesError } from '../../support/errors.ts';
import { listSome, oneLine } from '../../support/text.ts';
import { buildSpec, derivedTitle } from '../build-spec.ts';
import { type FileDocument, isRecord } from '../document.ts';
import { intendedKey } from '../intended-key.ts';
import { idFrom, slugOf } from '../slugs.ts';
import type { TaskList } from '../task-list.ts';
import { TASK_KEYS } from '../task-schema.ts';
import { booleanOf } from '../values.ts';
import { parseYaml } from '../yaml-document.ts';

export const STDIN = 'stdin';
/** Editors and site generators put these keys in front matter, so they are not treated as misspelt task keys. */
const PAGE_KEYS = ['name', 'description', 'tags', 'date', 'type'];
const STATE_KEYS = ['status', 'done', 'completed'];

interface FrontMatter extends FileDocument {
  data: Record<string, unknown>;
}

export function parseFrontMatter(header: string, file: string): FrontMatter {
  const { data, where } = parseYaml(header, file);
  if (data === null || isRecord(data)) return { data: data ?? {}, where };
  throw new LanesError('The front matter between the "---" lines is not a set of keys.', {
    where: where([]),
    fix: 'Write one "key: value" per line, such as "paths: src/".',
  });
}

/** A misspelt task key counts too, so that it is reported instead of silently ignored. */
export function isTaskKey(key: string): boolean {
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

/** Reads a whole file as one task. The body is the prompt, and the front matter has the other keys. */
export function readMarkdownTask(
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
    throw new LanesError('This task has a "prompt" key and also text below its front matter.', {
      where: where(['prompt']),
      fix: 'Keep one of them: the text below is the prompt.',
    });
  }
  const skipped: string[] = [];
  const others = written.map(([key]) => key).filter((key) => !isTaskKey(key) && !STATE_KEYS.includes(key));
  if (others.length > 0) skipped.push(`Ignored ${oneLine(listSome(others))} in ${file}: not keys of a task.`);
  // If the task runs a command, the body is only a note for people.
  const data = prompt && !own.run ? { ...own, id, prompt } : { ...own, id };
  return {
    format,
    tasks: [{ spec: buildSpec({ data, where }, root, braces), where: `${file}:1` }],
    finished: [],
    skipped,
  };
}
