import type { Plan, Preflight } from '../../api/index.ts';
import { describeWait } from '../../api/index.ts';
import { formatList, plural, shellQuote } from '../../support/text.ts';
import { type Line, styled, table, warningLine } from './output.ts';

const MAX_ROWS = 30;
const MAX_BAR_WIDTH = 16;

export function preflightLines({ preflight, warnings }: Preflight, { withFixes }: { withFixes: boolean }): Line[] {
  const answers = preflight.flatMap(({ question, answer, fix }): Line[] => {
    const label = `  ${question[0]?.toUpperCase()}${question.slice(1)}`.padEnd(13);
    // The default width and retry rules need no advice. A task that must run alone always gets it.
    const isShown = fix !== null && (withFixes || question === 'isolation' || question === 'evidence');
    return [[label, answer], ...(isShown ? [[' '.repeat(13), styled('dim', fix)]] : [])];
  });
  return [styled('bold', 'Pre-flight'), ...answers, ...warnings.map(warningLine)];
}

/** The advice names `lanes edit`, which does not know a file's tasks until they are added. */
function nextLines(file: string | undefined): Line[] {
  if (file === undefined) return ['Next: `lanes run`.'];
  const source = shellQuote(file);
  return [
    `Nothing was added. To use \`lanes edit\` on these tasks, first run \`lanes add --file ${source}\`.`,
    `Next: \`lanes run ${source}\`.`,
  ];
}

export function planLines(plan: Plan, file: string | undefined): Line[] {
  const { waves, parallel, target, overlaps, moreOverlaps, blocked, costliest, recovery } = plan;
  const tasks = waves.flat().length;
  if (tasks === 0 && blocked.length === 0) return ['No task is waiting to run. Add one with `lanes add`.'];
  const alone = new Map(plan.alone.map(({ id, question }) => [id, `${id} (alone: ${question})`]));
  const slots = Math.min(parallel, MAX_BAR_WIDTH);
  const waveRows = waves.map((wave, index) => {
    const bar = '#'.repeat(Math.ceil((wave.length / parallel) * slots)).padEnd(slots, '.');
    return [
      `  ${index + 1}`,
      styled('cyan', `[${bar}]`),
      formatList(
        wave.map((id) => alone.get(id) ?? id),
        12,
      ),
    ];
  });
  const section = (title: string, rows: Parameters<typeof table>[0], more = ''): Line[] => {
    const left =
      rows.length > MAX_ROWS ? [`  and ${more}${rows.length - MAX_ROWS} more: see \`lanes plan --json\``] : [];
    return rows.length > 0 ? [styled('bold', title), ...table(rows.slice(0, MAX_ROWS)), ...left, ''] : [];
  };
  const advice = costliest && [
    `The pattern that costs the most is ${costliest.pattern} of ${costliest.task}: it overlaps ${plural(costliest.blocks, 'other task')}.`,
    `Narrow it (\`lanes edit ${shellQuote(costliest.task)} --paths …\`), or list the file under \`shared\` if all need it.`,
    '',
  ];
  return [
    tasks > 0
      ? `${plural(tasks, 'task')} in ${plural(waves.length, 'wave')} on ${target}, up to ${parallel} at once.`
      : 'No task can start yet.',
    '',
    ...section('Waves (a forecast: a free slot is filled at once)', waveRows),
    ...section(
      'Overlaps',
      overlaps.map(({ a, b, path }) => [`  ${b}`, `waits for ${a}`, `on ${path}`]),
      moreOverlaps && 'over ',
    ),
    ...section(
      'Held up',
      blocked.map(({ id, waitingOn }) => [`  ${id}`, `waits for ${formatList(waitingOn.map(describeWait), 3)}`]),
    ),
    ...(advice ?? []),
    ...section(
      'After a failure',
      recovery.map(({ failure, retry }) => [`  ${failure}`, retry]),
    ),
    ...preflightLines(plan, { withFixes: true }),
    '',
    ...(tasks > 0 ? nextLines(file) : ['`lanes status` gives the next command for what they wait on.']),
  ];
}
