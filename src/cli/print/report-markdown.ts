// Chats share only a little of Markdown, so this uses bold text, flat lists and code spans, and nothing else.
// It has a line for each item, and no output of checks or commands, which is long and may hold secrets.
import type { Report } from '../../api/index.ts';
import { formatList, oneLine } from '../../support/text.ts';
import { type Item, type OutlineOptions, outlineOf, type Section } from './report-outline.ts';

const MAX_ITEMS = 8;
const MAX_TEXT_LENGTH = 200;
const MAX_COMMAND_LENGTH = 400;

export function reportMarkdown(report: Report, options: OutlineOptions): string {
  const section = ({ title, items }: Section): string => list(title, items.map(itemLine));
  const { needs, outcome, flakes } = outlineOf(report, options);
  return [
    ...[needs, outcome].flatMap(({ headline, sections }) => [`**${headline}**`, ...sections.map(section)]),
    list('Flaky checks', flakes.map(asText)),
    list('Warnings', report.warnings.map(asText)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function list(title: string, items: string[]): string {
  const shown =
    items.length > MAX_ITEMS ? [...items.slice(0, MAX_ITEMS), `and ${items.length - MAX_ITEMS} more`] : items;
  return items.length > 0 ? [`**${title}**`, ...shown.map((item) => `- ${item}`)].join('\n') : '';
}

function itemLine({ ids, first, title, facts, commands }: Item): string {
  const { state, question, detail, pullRequest } = first;
  const text = question ?? detail?.split('\n', 1)[0];
  const [command] = commands;
  // A command that has been shortened must not be offered.
  const next = commands.length > 1 || (command ?? '').length > MAX_COMMAND_LENGTH ? 'lanes report' : command;
  // In a chat, `#12` may become a link to a channel or to another repository's issue.
  const about = facts.join(', ').replace(/#(?=\d)/, 'PR ');
  return [
    formatList(ids.map(asCode)),
    asText(title),
    `(${about})${text ? `: ${asText(text)}` : ''}`,
    state === 'submitted' && pullRequest && asLink(pullRequest.url),
    next && `→ ${asCode(next)}`,
  ]
    .filter(Boolean)
    .join(' ');
}

function asCode(raw: string): string {
  const text = oneLine(raw, MAX_COMMAND_LENGTH);
  const fence = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : `\`${text}\``;
}

/**
 * Puts each word that could be markup, a mention or a link into a code span. Backslashes would not do: some chats show
 * them, and still notify an escaped `@everyone`.
 */
function asText(raw: string): string {
  return oneLine(raw, MAX_TEXT_LENGTH).replace(/`[^`]+`(?=[.,:;)]*(?: |$))|\S+/g, (word) => {
    if (/^`[^`]+`$/.test(word)) return word;
    return /[\\`*_[\]<>|~&#@]|:\S|\/\/|\w\.[a-z]{2}/i.test(word) ? asCode(word) : word;
  });
}

/** Chats make a link of a bare address. */
const asLink = (url: string): string => (/^https?:\/\/[\w.:/%+-]+$/.test(url) ? url : asCode(url));
