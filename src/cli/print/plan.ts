import type { Plan, Preflight } from '../../api/index.ts';
import { describeWait } from '../../api/index.ts';
import { groupedBy } from '../../support/collections.ts';
import { formatList, plural, shellQuote } from '../../support/text.ts';
import { type Line, styled, table, warningLine } from './output.ts';

const MAX_ROWS = 30;
const MAX_BAR_WIDTH = 16;
const MAX_IDS = 12;

type Rows = Parameters<typeof table>[0];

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

/** Names each group once, with the number of its members that are among `ids`. */
function folded(ids: readonly string[], groupOf: ReadonlyMap<string, string>): string[] {
  return [...groupedBy(ids, (id) => groupOf.get(id) ?? id)].map(([name, members]) =>
    members.length > 1 ? `${name} (${plural(members.length, 'task')})` : members[0],
  );
}

/** Joins the waves that follow one another and have only members of the same groups. */
function joinedWaves(
  waves: Plan['waves'],
  groupOf: ReadonlyMap<string, string>,
): { label: string; waves: Plan['waves'] }[] {
  const keys = waves.map((wave) => String([...new Set(wave.map((id) => groupOf.get(id) ?? id))]));
  const starts = keys.flatMap((key, index) => (key === keys[index - 1] ? [] : index));
  return starts.map((start, at) => {
    const end = starts[at + 1] ?? waves.length;
    return { label: end - start > 1 ? `${start + 1}-${end}` : String(end), waves: waves.slice(start, end) };
  });
}

function waveRows({ waves, parallel, alone }: Plan, groupOf: ReadonlyMap<string, string>, maxIds: number): Rows {
  const marked = new Map(alone.map(({ id, question }) => [id, `${id} (alone: ${question})`]));
  const slots = Math.min(parallel, MAX_BAR_WIDTH);
  return joinedWaves(waves, groupOf).map(({ label, waves: joined }) => {
    const bar = '#'.repeat(Math.ceil(((joined[0]?.length ?? 0) / parallel) * slots)).padEnd(slots, '.');
    const names = folded(joined.flat(), groupOf).map((id) => marked.get(id) ?? id);
    return [`  ${label}`, styled('cyan', `[${bar}]`), formatList(names, maxIds)];
  });
}

/** The members of a group that wait for the same share a row. */
function heldRows({ blocked }: Plan, groupOf: ReadonlyMap<string, string>): Rows {
  const held = blocked.map(({ id, waitingOn }) => ({ id, waits: formatList(waitingOn.map(describeWait), 3) }));
  return [...groupedBy(held, ({ id, waits }) => `${groupOf.get(id) ?? id} ${waits}`).values()].map((alike) => {
    const ids = alike.map(({ id }) => id);
    return [`  ${folded(ids, groupOf)}`, `waits for ${alike[0].waits}`];
  });
}

export function planLines(plan: Plan, { file, expand }: { file?: string; expand?: boolean }): Line[] {
  const { waves, parallel, target, overlaps, moreOverlaps, blocked, costliest, recovery } = plan;
  const tasks = waves.flat().length;
  if (tasks === 0 && blocked.length === 0) return ['No task is waiting to run. Add one with `lanes add`.'];
  const groups = expand ? [] : plan.groups.filter((group) => group.tasks.length > 1);
  const groupOf = new Map(groups.flatMap((group) => group.tasks.map((id) => [id, group.id])));
  const maxRows = expand ? Infinity : MAX_ROWS;
  const section = (title: string, rows: Rows, more = ''): Line[] => {
    const left =
      rows.length > maxRows ? [`  and ${more}${rows.length - maxRows} more: add \`--expand\` to see them`] : [];
    return rows.length > 0 ? [styled('bold', title), ...table(rows.slice(0, maxRows)), ...left, ''] : [];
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
    ...section(
      'Waves (a forecast: a free slot is filled at once)',
      waveRows(plan, groupOf, expand ? Infinity : MAX_IDS),
    ),
    ...section(
      'Overlaps',
      overlaps.map(({ a, b, path }) => [`  ${b}`, `waits for ${a}`, `on ${path}`]),
      moreOverlaps && 'over ',
    ),
    ...section('Held up', heldRows(plan, groupOf)),
    ...(groups.length > 0 ? [styled('dim', 'Add `--expand` to list the tasks of each group.'), ''] : []),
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
