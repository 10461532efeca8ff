import MarkdownIt from 'markdown-it';
import { LanesError } from '../../support/errors.ts';
import { MAX_MARKDOWN_TOKENS } from '../limits.ts';

const CHECKBOX = /^\[([\sxX~-]?)\](?:\s+|$)/;
const MALFORMED_CHECKBOX = /^\s*(?:[-*+•–]\s*)?\[ ?\]\s+\S/;

// Only the block structure is needed. `html` is on so that items inside HTML comments are ignored.
const markdown = new MarkdownIt({ html: true });
markdown.core.ruler.enableOnly(['block']);
markdown.block.ruler.before('table', 'limit', ({ tokens, env }) => {
  if (tokens.length <= MAX_MARKDOWN_TOKENS) return false;
  const message = `This has more than ${MAX_MARKDOWN_TOKENS.toLocaleString('en')} Markdown tokens, which is the limit.`;
  throw new LanesError(message, { where: String(env.file), fix: 'Split the list, and add one part at a time.' });
});

export interface ChecklistItem {
  title: string;
  isOpen: boolean;
  /** The item's lines are counted from 0, and `end` is exclusive. */
  start: number;
  end: number;
  /** The lines of plain text after the title, excluding code, quotations and nested items. */
  textLines: number[];
  /** The lines of indented code. After a blank line, Markdown reads text that is aligned with the title as code. */
  indentedLines: number[];
  parent: ChecklistItem | undefined;
  heading: string;
}

interface Outline {
  items: ChecklistItem[];
  /** Lines that look like an open item but that Markdown does not read as one. */
  malformed: number[];
}

/** Finds the list items that start with a checkbox, at any depth. */
export function outlineOf(text: string, file: string): Outline {
  const outline: Outline = { items: [], malformed: [] };
  const tokens = markdown.parse(text, { file });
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
      const box = offset === 0 && quoteDepth === 0 && listItem?.type === 'list_item_open' ? CHECKBOX.exec(line) : null;
      if (box) {
        const title = line.slice(box[0].length).trim();
        const end = listItem?.map?.[1] ?? start + 1;
        const item = {
          title,
          isOpen: !box[1]?.trim(),
          start,
          end,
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
