import type { Report, ReportEntry } from '../../api/index.ts';
import { failureExcerpt } from '../../api/index.ts';
import { formatCost, formatDuration, oneLine, plural, printable } from '../../support/text.ts';
import { indent, type Line, nextStepLine, styled, warningLine } from './output.ts';

const MAX_DETAIL_LENGTH = 900;
const LIMITS = { budget: 'its budget', passes: '--max-passes', quota: "a provider's limit" };

/** The first line says what went wrong, and what follows is output. */
function shorten(detail: string): string {
  const [summary = '', ...output] = detail.split('\n');
  return `${oneLine(summary, MAX_DETAIL_LENGTH)}\n${failureExcerpt(output.join('\n'), MAX_DETAIL_LENGTH)}`.trimEnd();
}

function headline(report: Report): string {
  const { run, total, landed, ready, failed, unfinished, reverted, dropped, costUsd, wallSeconds, limit } = report;
  const counts = Object.entries({ landed, ready, failed, unfinished, reverted, dropped }).flatMap(([what, entries]) =>
    entries.length > 0 ? `${entries.length} ${what}` : [],
  );
  const cost = costUsd === null ? '' : `, ${formatCost(costUsd)}`;
  const ending = limit ? ` It stopped at ${LIMITS[limit]}.` : '';
  return `${run === null ? 'The board' : `Run ${run}`}: ${[plural(total, 'task'), ...counts].join(', ')}; ${formatDuration(wallSeconds * 1000)}${cost}.${ending}`;
}

function sectionsOf({ landed, ready, failed, unfinished, reverted, dropped }: Report): [string, ReportEntry[]][] {
  const sections = Object.entries({
    Landed: landed,
    'Ready for review': ready,
    Failed: failed,
    Unfinished: unfinished,
    Reverted: reverted,
    Dropped: dropped,
  });
  return sections.filter(([, entries]) => entries.length > 0);
}

function factsOf({ state, reason, commit, passes, costUsd, session }: ReportEntry): string {
  const facts = [
    state === 'failed' ? reason : state === 'merged' ? commit?.slice(0, 8) : state,
    passes > 0 && plural(passes, 'pass', 'passes'),
    costUsd !== null && formatCost(costUsd),
    state === 'failed' && session && `session ${session}`,
  ];
  return facts.filter(Boolean).join(', ');
}

/** `brief` leaves out what has landed, which a run has just shown. */
export function reportLines(report: Report, { brief = false } = {}): Line[] {
  const sections = sectionsOf(brief ? { ...report, landed: [] } : report).flatMap(([title, entries]): Line[] => [
    '',
    styled('bold', title),
    ...entries.flatMap((entry): Line[] => [
      [
        '  ',
        styled('bold', entry.id),
        entry.title === entry.id ? '' : `  ${oneLine(entry.title, 80)}`,
        styled('dim', `  (${factsOf(entry)})`),
      ],
      ...(entry.detail ? [indent(shorten(entry.detail), '      ')] : []),
      ...(entry.next ? [['    ', nextStepLine(entry.next)]] : []),
    ]),
  ]);
  const warnings = brief ? [] : report.warnings.flatMap((warning) => ['', warningLine(warning)]);
  return [headline(report), ...sections, ...warnings];
}

export function reportMarkdown(report: Report): string {
  const text = (raw: string): string => oneLine(raw, 400).replace(/[\\`*_[\]<>|~&#@!]/g, '\\$&');
  const block = (raw: string): string => `\n${indent(printable(raw), '      ')}\n`;
  const entry = (each: ReportEntry): string =>
    [
      `- **${text(each.id)}**: ${text(each.title)} (${text(factsOf(each))})`,
      each.detail && block(shorten(each.detail)),
      each.next && `\n  Next:\n${block(each.next)}`,
    ]
      .filter(Boolean)
      .join('\n');
  const sections = sectionsOf(report).map(([title, entries]) =>
    `## ${title}\n\n${entries.map(entry).join('\n')}`.trimEnd(),
  );
  const warnings =
    report.warnings.length > 0
      ? [`## Warnings\n\n${report.warnings.map((warning) => `- ${text(warning)}`).join('\n')}`]
      : [];
  return ['# Laneway report', headline(report), ...sections, ...warnings].join('\n\n');
}
