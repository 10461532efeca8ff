// The block structure of a Markdown file: its headings, its code and its items with a checkbox.
import MarkdownIt from 'markdown-it';
import { inputError } from '../../support/errors.ts';
import { MAX_MARKDOWN_TOKENS } from '../limits.ts';

/** Other tools put more kinds of mark in the box than a plain checklist has, and Kiro may add a star after it. */
const ANY_CHECKBOX = /^\[([\sxX~/!?>-]?)\](?:\\?(\*))?(?:\s+|$)/;
const MALFORMED_CHECKBOX = /^\s*(?:[-*+•–]\s*)?\[ ?\]\s+\S/;

// Only the block structure is needed. `html` is on so that items inside HTML comments are ignored.
const parser = new MarkdownIt({ html: true });
parser.core.ruler.enableOnly(['block']);
parser.block.ruler.before('table', 'limit', ({ tokens, env }) => {
  if (tokens.length <= MAX_MARKDOWN_TOKENS) return false;
  const message = `This has more than ${MAX_MARKDOWN_TOKENS.toLocaleString('en')} Markdown tokens, which is the limit.`;
  throw inputError(message, { where: String(env.file), fix: 'Split the list, and add one part at a time.' });
});

/** Lines are counted from 0, and `end` is exclusive. */
export interface LineRange {
  start: number;
  end: number;
}

export interface ChecklistItem extends LineRange {
  title: string;
  /** The character in the box. */
  mark: string;
  isOpen: boolean;
  isStarred: boolean;
  /** The lines of plain text after the title, excluding code, quotations and nested items. */
  textLines: number[];
  /** The lines of indented code. After a blank line, Markdown reads text that is aligned with the title as code. */
  indentedLines: number[];
  parent: ChecklistItem | undefined;
  heading: string;
}

export interface Heading {
  title: string;
  level: number;
  start: number;
}

interface Outline {
  items: ChecklistItem[];
  /** Lines that look like an open item but that Markdown does not read as one. */
  malformed: number[];
}

export interface MarkdownFile extends Outline {
  file: string;
  lines: string[];
  tokens: ReturnType<typeof parser.parse>;
  headings: Heading[];
  /** The lines of fenced code and HTML comments. */
  codeLines: ReadonlySet<number>;
}

export function parseMarkdown(text: string, file: string): MarkdownFile {
  const tokens = parser.parse(text, { file });
  const headings: Heading[] = [];
  const codeLines = new Set<number>();
  for (const [index, { type, tag, level, map, content }] of tokens.entries()) {
    if (!map) continue;
    if (type === 'heading_open' && level === 0) {
      headings.push({ title: tokens[index + 1]?.content ?? '', level: Number(tag.slice(1)), start: map[0] });
    } else if (type === 'fence' || (type === 'html_block' && content.trimStart().startsWith('<!--'))) {
      for (let line = map[0]; line < map[1]; line += 1) codeLines.add(line);
    }
  }
  return { file, lines: text.split('\n'), tokens, headings, codeLines, ...outlineOf({ tokens }, ANY_CHECKBOX) };
}

/** Finds the list items that start with a checkbox, at any depth. */
export function outlineOf({ tokens }: Pick<MarkdownFile, 'tokens'>, checkbox: RegExp): Outline {
  const outline: Outline = { items: [], malformed: [] };
  // For each enclosing list item, this has the nearest item with a checkbox.
  const owners: (ChecklistItem | undefined)[] = [];
  let heading = '';
  let quoteDepth = 0;
  for (const [index, token] of tokens.entries()) {
    if (token.tag === 'blockquote') quoteDepth += token.nesting;
    if (token.type === 'list_item_open') owners.push(owners.at(-1));
    if (token.type === 'list_item_close') owners.pop();
    if (token.type === 'code_block' && token.map) {
      for (let line = token.map[0]; line < token.map[1]; line += 1) owners.at(-1)?.indentedLines.push(line);
    }
    if (token.type !== 'inline' || !token.map) continue;
    if (tokens[index - 1]?.type === 'heading_open' && owners.length === 0) heading = token.content;

    const [start] = token.map;
    const listItem = tokens[index - 2];
    for (const [offset, line] of token.content.split('\n').entries()) {
      const box = offset === 0 && quoteDepth === 0 && listItem?.type === 'list_item_open' ? checkbox.exec(line) : null;
      if (box) {
        const mark = box[1]?.trim() ?? '';
        const item = {
          title: line.slice(box[0].length).trim(),
          mark,
          isOpen: mark === '',
          isStarred: box[2] !== undefined,
          start,
          end: listItem?.map?.[1] ?? start + 1,
          textLines: [],
          indentedLines: [],
          parent: owners.pop(),
          heading,
        };
        outline.items.push(item);
        owners.push(item);
      } else if (MALFORMED_CHECKBOX.test(line)) outline.malformed.push(start + offset);
      else if (quoteDepth === 0) owners.at(-1)?.textLines.push(start + offset);
    }
  }
  return outline;
}

export const isTicked = ({ mark }: ChecklistItem): boolean => mark.toLowerCase() === 'x';

/** Joins lines without the indentation that they share. */
export function dedent(lines: readonly string[]): string {
  const margin = lines.reduce((min, line) => (line.trim() ? Math.min(min, line.search(/\S/)) : min), Infinity);
  const text = lines.map((line) => line.slice(margin).trimEnd()).join('\n');
  return text.replace(/^\n+/, '').trimEnd();
}

/** Returns the lines of a range, with blank lines in place of code. */
export function proseIn({ lines, codeLines }: MarkdownFile, { start, end }: LineRange): string[] {
  return lines.slice(start, end).map((line, offset) => (codeLines.has(start + offset) ? '' : line));
}
