import type { Report, ReportEntry } from '../../api/index.ts';
import { failureExcerpt } from '../../api/index.ts';
import { formatList, oneLine, trimMiddle } from '../../support/text.ts';
import { indent, type Line, nextStepLine, styled, warningLine } from './output.ts';
import { type Item, type OutlineOptions, outlineOf, type Section } from './report-outline.ts';

const MAX_DETAIL_LENGTH = 900;
const MAX_IDS = 12;

/** `brief` leaves out what a run has just shown: its landings and warnings. */
export function reportLines(report: Report, options: OutlineOptions): Line[] {
  const { brief } = options;
  const { needs, outcome, flakes, isFolded } = outlineOf(report, options);
  const needLines = [styled('bold', needs.headline), ...needs.sections.flatMap(sectionLines), ''];
  return [
    ...(brief && report.needsYou.length === 0 ? [] : needLines),
    styled('bold', outcome.headline),
    ...outcome.sections.flatMap(sectionLines),
    ...(isFolded ? ['', styled('dim', '`lanes report --expand` lists the tasks of each group.')] : []),
    ...(flakes.length > 0 ? ['', styled('bold', 'Flaky checks'), ...flakes.map((flake) => `  ${flake}`)] : []),
    ...(brief ? [] : report.warnings.flatMap((warning) => ['', warningLine(warning)])),
  ];
}

function sectionLines({ title, items }: Section): Line[] {
  return ['', styled('bold', title), ...items.flatMap(itemLines)];
}

function itemLines({ ids, first, title, facts, commands }: Item): Line[] {
  const session = ids.length === 1 && first.state === 'failed' && first.session ? [`session ${first.session}`] : [];
  const text = textOf(first);
  return [
    [
      '  ',
      styled('bold', formatList(ids, MAX_IDS)),
      title && `  ${title}`,
      styled('dim', `  (${[...facts, ...session].join(', ')})`),
    ],
    ...(text === null ? [] : [indent(text, '      ')]),
    ...commands.map((command): Line => ['    ', nextStepLine(command)]),
  ];
}

function textOf({ state, question, result, detail, pullRequest }: ReportEntry): string | null {
  if (state === 'submitted' && pullRequest) return [pullRequest.url, detail].filter(Boolean).join('\n');
  return question ?? (result ? trimMiddle(result.trim(), MAX_DETAIL_LENGTH) : detail && shorten(detail));
}

/** The first line says what went wrong, and what follows is output, which that line may have quoted already. */
function shorten(detail: string): string {
  const [summary = '', ...output] = detail.split('\n');
  const excerpt = failureExcerpt(output.join('\n'), MAX_DETAIL_LENGTH);
  return `${oneLine(summary, MAX_DETAIL_LENGTH)}\n${summary.includes(excerpt.trim()) ? '' : excerpt}`.trimEnd();
}
