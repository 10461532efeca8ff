import { openToLook } from '../../api/look.ts';
import { makePlan, type Plan } from '../../api/plan.ts';
import { describeWait } from '../../domain/plan/describe-wait.ts';
import { openWorkspace } from '../../engine/project/workspace.ts';
import { listSome, plural, shellQuote } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { count } from '../flags.ts';
import { type Line, printAll, printJson, styled } from '../print/output.ts';
import { preflightLines } from '../print/preflight.ts';
import { table } from '../print/table.ts';
import { incomingFromFile, TASK_FILE } from '../task-file.ts';

const MOST_ROWS = 30;
const WIDEST_BAR = 16;

export default defineCommand({
  positionals: { file: TASK_FILE },
  flags: { parallel: count('parallel', 'Plan for this width') },
  examples: [
    ['plan', 'The plan for the board'],
    ['plan tasks.yaml --parallel 6', 'As if this file had been added, and six lanes ran at once'],
  ],
  async run({ file, parallel }, context) {
    const project = await openToLook(context.cwd);
    const incoming = file === undefined ? null : await incomingFromFile(project, file, context);
    const plan = await makePlan(openWorkspace(project), incoming, parallel);
    if (context.json) printJson(plan);
    else printAll(planLines(plan, file));
  },
});

/** The advice names `lanes edit`, which does not know a file's tasks until they are added. */
function nextLines(file: string | undefined): Line[] {
  if (file === undefined) return ['Next: `lanes run`.'];
  const source = shellQuote(file);
  return [
    `Nothing was added. To use \`lanes edit\` on these tasks, first run \`lanes add --file ${source}\`.`,
    `Next: \`lanes run ${source}\`.`,
  ];
}

function planLines(plan: Plan, file: string | undefined): Line[] {
  const { waves, parallel, target, overlaps, moreOverlaps, blocked, costliest, recovery } = plan;
  const tasks = waves.flat().length;
  if (tasks === 0 && blocked.length === 0) return ['No task is waiting to run. Add one with `lanes add`.'];
  const alone = new Map(plan.alone.map(({ id, question }) => [id, `${id} (alone: ${question})`]));
  const slots = Math.min(parallel, WIDEST_BAR);
  const waveRows = waves.map((wave, index) => {
    const bar = '#'.repeat(Math.ceil((wave.length / parallel) * slots)).padEnd(slots, '.');
    return [
      `  ${index + 1}`,
      styled('cyan', `[${bar}]`),
      listSome(
        wave.map((id) => alone.get(id) ?? id),
        12,
      ),
    ];
  });
  const section = (title: string, rows: Parameters<typeof table>[0], more = ''): Line[] => {
    const left =
      rows.length > MOST_ROWS ? [`  and ${more}${rows.length - MOST_ROWS} more: see \`lanes plan --json\``] : [];
    return rows.length > 0 ? [styled('bold', title), ...table(rows.slice(0, MOST_ROWS)), ...left, ''] : [];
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
      blocked.map(({ id, waitingOn }) => [`  ${id}`, `waits for ${listSome(waitingOn.map(describeWait), 3)}`]),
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
