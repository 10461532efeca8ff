import type { Preflight } from '../../api/plan.ts';
import { type Line, styled, warningLine } from './output.ts';

export function preflightLines({ preflight, warnings }: Preflight, { withFixes }: { withFixes: boolean }): Line[] {
  const answers = preflight.flatMap(({ question, answer, fix }): Line[] => {
    const label = `  ${question[0]?.toUpperCase()}${question.slice(1)}`.padEnd(13);
    // A default width or retry table is a fair answer. A task that must run alone always gets its advice.
    const isShown = fix !== null && (withFixes || question === 'isolation' || question === 'evidence');
    return [[label, answer], ...(isShown ? [[' '.repeat(13), styled('dim', fix)]] : [])];
  });
  return [styled('bold', 'Pre-flight'), ...answers, ...warnings.map(warningLine)];
}
