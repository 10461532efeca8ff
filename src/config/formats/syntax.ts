import { extname } from 'node:path';
import { inputError } from '../../support/errors.ts';
import { TASK_KEYS } from '../task-schema.ts';

const DATA_EXTENSIONS = new Set(['.yaml', '.yml', '.json', '.jsonl']);
const MARKDOWN_EXTENSIONS = new Set(['.md', '.markdown']);

/** Matches the first line that is not a YAML comment, a Markdown heading or a document marker. */
const FIRST_LINE = /^(?!---|%YAML)[ \t]*([^\s#].{0,200})/m;
const SURELY_DATA = new RegExp(
  `^(\\{|\\[\\s*(\\{|\\]\\s*$|$)|["']?(tasks|userStories)["']? *:|-\\s+(\\{|["']?(${TASK_KEYS.join('|')})["']? *:))`,
);
const LIKELY_DATA = /^(\/\/|-\s*$|(-\s+)?[a-z$][\w-]*:(\s|$))/;
/** An unindented checkbox is never valid YAML, whereas an indented one may be part of a prompt. */
const OUTER_CHECKBOX = /(^|\n)([-*+]|\d+[.)])[ \t]+\[[ xX]\][ \t]+[^\s#]/;
const OPENS_FRONT_MATTER = new RegExp(`^\\s*---[ \\t]*\n(${TASK_KEYS.join('|')}):`);
const FRONT_MATTER = /^\s*---[ \t]*\n(?:[\s\S]*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)/;

export const isMarkdownName = (file: string): boolean => MARKDOWN_EXTENSIONS.has(extname(file).toLowerCase());

let collator: Intl.Collator | undefined;

/** Puts `2-…` before `10-…`. The collator is slow to make, and most commands never need it. */
export function byNumberAndName(a: string, b: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(a, b);
}

/** Removes the code fence that often surrounds data copied from a chat or a web page. Line numbers are preserved. */
export function withoutFence(text: string): string {
  const opening = /^(\s*)(`{3,})(?:ya?ml|json[lc]?)?[ \t]*(?=\n)/.exec(text);
  const [whole = '', before = '', fence = ''] = opening ?? [];
  const rest = text.slice(whole.length).trimEnd();
  return opening && rest.endsWith(`\n${fence}`) ? before + rest.slice(0, -fence.length) : text;
}

/** Splits front matter from the body. The header keeps its opening line, so that line numbers in errors stay right. */
export function splitFrontMatter(text: string, file: string): { header: string; body: string } | undefined {
  const block = FRONT_MATTER.exec(text)?.[0];
  if (block !== undefined) return { header: block.trimEnd().slice(0, -3), body: text.slice(block.length) };
  if (!OPENS_FRONT_MATTER.test(text)) return undefined;
  throw inputError('The front matter is never closed.', {
    where: `${file}:1`,
    fix: 'Put a "---" line between the keys and the prompt.',
  });
}

/**
 * Tells YAML and JSON from Markdown without parsing, because a task file with a syntax error must be reported and never
 * be run as a prompt. The file's name decides only when the content could be either.
 */
export function isData(text: string, file: string): boolean {
  if (OUTER_CHECKBOX.test(text)) return false;
  const firstLine = FIRST_LINE.exec(text)?.[1] ?? '';
  if (SURELY_DATA.test(firstLine)) return true;
  if (isMarkdownName(file)) return false;
  if (/^(tasks|userStories):/m.test(FRONT_MATTER.exec(text)?.[0] ?? text)) return true;
  if (FRONT_MATTER.test(text)) return false;
  return LIKELY_DATA.test(firstLine) || DATA_EXTENSIONS.has(extname(file).toLowerCase());
}
