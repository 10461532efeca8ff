import type { Report, ReportEntry } from '../../api/index.ts';
import { describePullRequest, failureExcerpt } from '../../api/index.ts';
import { formatCost, formatDuration, oneLine, plural, printable, trimMiddle } from '../../support/text.ts';
import { ASKS, describeReason } from '../../tui/colours.ts';
import { indent, type Line, nextStepLine, styled, warningLine } from './output.ts';

const MAX_DETAIL_LENGTH = 900;
const LIMITS = { budget: 'its budget', passes: '--max-passes', quota: "a provider's limit" };

/** The first line says what went wrong, and what follows is output. */
function shorten(detail: string): string {
  const [summary = '', ...output] = detail.split('\n');
  return `${oneLine(summary, MAX_DETAIL_LENGTH)}\n${failureExcerpt(output.join('\n'), MAX_DETAIL_LENGTH)}`.trimEnd();
}

function splitFailed({ failed }: Report): Record<'asking' | 'failed', ReportEntry[]> {
  return { asking: failed.filter(({ question }) => question), failed: failed.filter(({ question }) => !question) };
}

function textOf({ state, question, result, detail, pullRequest }: ReportEntry): string | null {
  if (state === 'submitted' && pullRequest) return [pullRequest.url, detail].filter(Boolean).join('\n');
  return question ?? (result ? trimMiddle(result.trim(), MAX_DETAIL_LENGTH) : detail && shorten(detail));
}

const describeFlake = ({ command, count }: Report['flaky'][number]): string =>
  `${oneLine(command, 120)} failed and then passed ${plural(count, 'time')}`;

function headline(report: Report): string {
  const { run, total, landed, submitted, ready, done, unfinished, reverted, dropped, costUsd, wallSeconds, limit } =
    report;
  const counts = Object.entries({
    landed,
    submitted,
    ready,
    done,
    ...splitFailed(report),
    unfinished,
    reverted,
    dropped,
  }).flatMap(([what, entries]) => (entries.length > 0 ? `${entries.length} ${what}` : []));
  const cost = costUsd === null ? '' : `, ${formatCost(costUsd)}`;
  const ending = limit ? ` It stopped at ${LIMITS[limit]}.` : '';
  return `${run === null ? 'The board' : `Run ${run}`}: ${[plural(total, 'task'), ...counts].join(', ')}; ${formatDuration(wallSeconds * 1000)}${cost}.${ending}`;
}

function sectionsOf(report: Report): [string, ReportEntry[]][] {
  const { landed, submitted, ready, done, unfinished, reverted, dropped } = report;
  const { asking, failed } = splitFailed(report);
  const sections = Object.entries({
    Landed: landed,
    Done: done,
    Questions: asking,
    'Pull requests': submitted,
    'Ready for review': ready,
    Failed: failed,
    Unfinished: unfinished,
    Reverted: reverted,
    Dropped: dropped,
  });
  return sections.filter(([, entries]) => entries.length > 0);
}

function factsOf(entry: ReportEntry): string {
  const { state, question, commit, passes, costUsd, session, pullRequest } = entry;
  const facts = [
    question ? ASKS : state === 'failed' ? describeReason(entry) : state === 'merged' ? commit?.slice(0, 8) : state,
    pullRequest && describePullRequest(pullRequest),
    passes > 0 && plural(passes, 'pass', 'passes'),
    costUsd !== null && formatCost(costUsd),
    state === 'failed' && session && `session ${session}`,
  ];
  return facts.filter(Boolean).join(', ');
}

function entryLines(entry: ReportEntry): Line[] {
  const { id, title, next } = entry;
  const text = textOf(entry);
  return [
    ['  ', styled('bold', id), title === id ? '' : `  ${oneLine(title, 80)}`, styled('dim', `  (${factsOf(entry)})`)],
    ...(text === null ? [] : [indent(text, '      ')]),
    ...(next ? [['    ', nextStepLine(next)]] : []),
  ];
}

/** `brief` leaves out what has landed, which a run has just shown. */
export function reportLines(report: Report, { brief = false } = {}): Line[] {
  const sections = sectionsOf(brief ? { ...report, landed: [] } : report).flatMap(([title, entries]): Line[] => [
    '',
    styled('bold', title),
    ...entries.flatMap(entryLines),
  ]);
  const warnings = brief ? [] : report.warnings.flatMap((warning) => ['', warningLine(warning)]);
  const flakes = report.flaky.map((flake) => `  ${describeFlake(flake)}`);
  return [
    headline(report),
    ...sections,
    ...(flakes.length > 0 ? ['', styled('bold', 'Flaky checks'), ...flakes] : []),
    ...warnings,
  ];
}

export function reportMarkdown(report: Report): string {
  const text = (raw: string): string => oneLine(raw, 400).replace(/[\\`*_[\]<>|~&#@!]/g, '\\$&');
  const block = (raw: string | null): string | null => raw && `\n${indent(printable(raw), '      ')}\n`;
  const entry = (each: ReportEntry): string =>
    [
      `- **${text(each.id)}**: ${text(each.title)} (${text(factsOf(each))})`,
      block(textOf(each)),
      each.next && `\n  Next:\n${block(each.next)}`,
    ]
      .filter(Boolean)
      .join('\n');
  const sections = sectionsOf(report).map(([title, entries]) =>
    `## ${title}\n\n${entries.map(entry).join('\n')}`.trimEnd(),
  );
  const list = (title: string, items: string[]): string[] =>
    items.length > 0 ? [`## ${title}\n\n${items.map((item) => `- ${text(item)}`).join('\n')}`] : [];
  const lists = [...list('Flaky checks', report.flaky.map(describeFlake)), ...list('Warnings', report.warnings)];
  return ['# Laneway report', headline(report), ...sections, ...lists].join('\n\n');
}
