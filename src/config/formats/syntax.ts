import { extname } from 'node:path';
import { LanesError } from '../../support/errors.ts';
import { TASK_KEYS } from '../task-schema.ts';

const DATA_EXTENSIONS = new Set(['.yaml', '.yml', '.json', '.jsonl']);
const MARKDOWN_EXTENSIONS = new Set(['.md', '.markdown']);

/** The first line that is no YAML comment or Markdown heading, and no document marker. */
const FIRST_LINE = /^(?!---|%YAML)[ \t]*([^\s#].{0,200})/m;
const SURELY_DATA = new RegExp(
  `^(\\{|\\[\\s*(\\{|\\]\\s*$|$)|["']?(tasks|userStories)["']? *:|-\\s+(\\{|["']?(${TASK_KEYS.join('|')})["']? *:))`,
);
const LIKELY_DATA = /^(\/\/|-\s*$|(-\s+)?[a-z$][\w-]*:(\s|$))/;
/** Never valid YAML, unlike an indented one, which may be inside a prompt. */
const OUTER_CHECKBOX = /(^|\n)([-*+]|\d+[.)])[ \t]+\[[ xX]\][ \t]+[^\s#]/;
const OPENS_FRONT_MATTER = new RegExp(`^\\s*---[ \\t]*\n(${TASK_KEYS.join('|')}):`);
const FRONT_MATTER = /^\s*---[ \t]*\n(?:[\s\S]*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)/;

export const isMarkdownName = (file: string): boolean => MARKDOWN_EXTENSIONS.has(extname(file).toLowerCase());

/** Data copied from a chat or a web page often comes in a code fence. Its lines keep their numbers. */
export function withoutFence(text: string): string {
  const opening = /^(\s*)(`{3,})(?:ya?ml|json[lc]?)?[ \t]*(?=\n)/.exec(text);
  const [whole = '', before = '', fence = ''] = opening ?? [];
  const rest = text.slice(whole.length).trimEnd();
  return opening && rest.endsWith(`\n${fence}`) ? before + rest.slice(0, -fence.length) : text;
}

/** The header keeps its opening line, and so its line numbers. */
export function splitFrontMatter(text: string, file: string): { header: string; body: string } | undefined {
  const block = FRONT_MATTER.exec(text)?.[0];
  if (block !== undefined) return { header: block.trimEnd().slice(0, -3), body: text.slice(block.length) };
  if (!OPENS_FRONT_MATTER.test(text)) return undefined;
  throw new LanesError('The front matter is never closed.', {
    where: `${file}:1`,
    fix: 'Put a "---" line between the keys and the prompt.',
  });
}

/**
 * Tells YAML and JSON from Markdown without parsing either: a task file with a syntax error must get that
 * error, and never pass for a prompt. The name decides only where the content could be both.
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
