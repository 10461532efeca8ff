import { extname } from 'node:path';
import { TASK_KEYS } from '../task-schema.ts';

const DATA_EXTENSIONS = new Set(['.yaml', '.yml', '.json', '.jsonl']);
const MARKDOWN_EXTENSIONS = new Set(['.md', '.markdown']);

/** The first line that is no YAML comment or Markdown heading, and no document marker. */
const FIRST_LINE = /^(?!---|%YAML)[ \t]*([^\s#].{0,200})/m;
const SURELY_DATA = new RegExp(
  `^(\\{|\\[\\s*(\\{|\\]\\s*$|$)|["']?(tasks|userStories)["']? *:|-\\s+(\\{|["']?(${TASK_KEYS.join('|')})["']? *:))`,
);
const LIKELY_DATA = /^(\/\/|-\s*$|(-\s+)?[a-z$][\w-]*:(\s|$))/;
const CHECKBOX = /^[ \t]*([-*+]|\d+[.)])[ \t]+\[[ xX]\][ \t]/m;
const FRONT_MATTER = /^\s*---[ \t]*\n(?:[\s\S]*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)/;

export const isMarkdownName = (file: string): boolean => MARKDOWN_EXTENSIONS.has(extname(file).toLowerCase());

/** The header keeps its opening line, and so its line numbers. */
export function splitFrontMatter(text: string): { header: string; body: string } | undefined {
  const block = FRONT_MATTER.exec(text)?.[0];
  if (block === undefined) return undefined;
  return { header: block.trimEnd().slice(0, -3), body: text.slice(block.length) };
}

/**
 * Tells YAML and JSON from Markdown without parsing either: a task file with a syntax error must get that
 * error, and never pass for a prompt. The name decides only where the content could be both.
 */
export function isData(text: string, file: string): boolean {
  const firstLine = FIRST_LINE.exec(text)?.[1] ?? '';
  if (SURELY_DATA.test(firstLine)) return true;
  if (isMarkdownName(file) || splitFrontMatter(text)?.body.trim()) return false;
  if (/^(tasks|userStories):/m.test(text)) return true;
  if (CHECKBOX.test(text)) return false;
  return LIKELY_DATA.test(firstLine) || DATA_EXTENSIONS.has(extname(file).toLowerCase());
}
