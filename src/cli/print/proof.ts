import { short } from '../../git/commits.ts';
import type { Check, Review } from '../../store/types.ts';
import { oneLine } from '../../support/text.ts';
import { indent, type Line, styled } from './output.ts';

export function checkLines(checks: readonly Check[], by = '  '): Line[] {
  return checks.map(({ command, exitCode, tree }) => [
    by,
    exitCode === 0 ? styled('green', 'passed') : styled('red', `failed (${exitCode ?? 'timed out'})`),
    `  ${oneLine(command)}`,
    styled('dim', `  on tree ${short(tree)}`),
  ]);
}

export function reviewLines(review: Review | null, by = '  '): Line[] {
  if (!review) return [];
  return [
    `${by}review by ${review.agent}: ${review.verdict ?? 'no verdict'}`,
    ...review.defects.map((defect) => `${by}- ${oneLine(defect, 400)}`),
  ];
}

/** A titled block of text, or nothing when there is no text. */
export function blockLines(title: string, text: string | null): Line[] {
  return text?.trim() ? ['', styled('bold', title), indent(text.trim())] : [];
}
