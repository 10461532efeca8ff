// The text of each tab, as lines that the pager can scroll and search. Histories put the newest entry first.
import type { Check, Pass, Settings, Snapshot, TaskDetail, TaskStatus } from '../../api/index.ts';
import {
  commandsOf,
  describeCheck,
  describeCollision,
  describePullRequest,
  describeWait,
  hasFailed,
  outsidePaths,
  readLogTail,
  short,
} from '../../api/index.ts';
import { formatCost, formatDuration, formatList, oneLine } from '../../support/text.ts';
import { checkColour, describeReason } from '../colours.ts';
import { elapsedTime, formatSeconds, stateLabel } from './lane.ts';
import { logLine } from './log.ts';
import { type Line, line, span } from './text.ts';

export const TABS = ['Log', 'Diff', 'Checks', 'Review', 'Paths', 'Passes', 'Timeline'] as const;
export type Tab = (typeof TABS)[number];

const FAILED_CHECK_BYTES = 4000;
/** Lanes that ended longer than this before the last run began would only squeeze the others in the timeline. */
const TIMELINE_HISTORY_MS = 60 * 60 * 1000;
const TIMELINE_STATE_WIDTH = 12;
const TIMELINE_TIME_WIDTH = 7;

/** Returns what follows the log: how the task ended or what it waits for. A task with no log shows its prompt. */
export function outcomeLines(task: TaskDetail): Line[] {
  if (task.logs.length === 0) {
    const paths =
      formatList(task.paths, 12) || (task.readOnly ? 'None, as it is read-only' : 'None declared, so it runs alone');
    const brief = task.run === null ? section('Prompt', indented(task.prompt)) : section('Command', indented(task.run));
    return paragraphs(brief, section('Paths', indented(paths)), statusLines(task));
  }
  const lines = statusLines(task);
  return lines.length > 0 ? [[], ...lines] : [];
}

function statusLines(task: TaskDetail): Line[] {
  const { state, phase, question, detail, refusal, waitingOn, next, commit, worktree, pullRequest } = task;
  if (state === 'done') return section('Result', indented(task.response));
  if (phase !== null || state === 'running') return [];
  if (state === 'todo')
    return section('Waits for', waitingOn.length > 0 ? indented(formatList(waitingOn.map(describeWait), 12)) : []);
  const about =
    state === 'merged'
      ? `as ${commit?.slice(0, 8)}`
      : state === 'open'
        ? `in ${worktree}`
        : (question ?? detail?.split('\n', 1)[0]);
  const { sign, name, style } = stateLabel(task);
  const label = `${sign} ${name}${name === 'failed' ? ` (${describeReason(task)})` : ''} `;
  return [
    [span(label, style, 'bold'), span(about ?? '')],
    ...(pullRequest ? [line(`  ${describePullRequest(pullRequest)}: ${pullRequest.url}`)] : []),
    ...(refusal ? [line(`! ${refusal.message}`, 'red'), line(`  ${refusal.fix}`)] : []),
    ...(next && !refusal ? [line(`→ ${next}`, 'dim')] : []),
  ];
}

export function checksLines(task: TaskDetail, settings: Settings): Line[] {
  const { history, landing, phase, activity, reason, detail, unverified } = task;
  const passes = history.toReversed().map(({ pass, checks }) => section(`Pass ${pass}`, checks.flatMap(checkLines)));
  const lines = paragraphs(
    phase === 'verify' || phase === 'merge' ? section('Now', [line(`  ● ${activity ?? phase}`, 'cyan')]) : [],
    section(
      'On the merged result',
      reason === 'integration' ? indented(`✗ ${detail}`) : (landing?.checks.flatMap(checkLines) ?? []),
    ),
    ...passes,
  );
  if (lines.length > 0) return lines;
  if (task.readOnly) return [line('It is read-only, so nothing is checked.', 'dim')];
  if (unverified) return [line('It has no check. Set `verify` for the task, or in lanes.yaml.', 'yellow')];
  return section(
    'Not run yet',
    commandsOf([...settings.verify, ...task.verify]).flatMap((command) => indented(command)),
  );
}

function checkLines(check: Check): Line[] {
  const { command, tree, log, skipped } = check;
  const verdict = span(
    `  ${skipped ? '-' : hasFailed(check) ? '✗' : '✓'} ${describeCheck(check)} `,
    checkColour(check),
  );
  const heading = [verdict, span(command), span(`  tree ${short(tree)}`, 'dim')];
  if (!log || !hasFailed(check)) return [heading];
  return [heading, ...indented(readLogTail(log, FAILED_CHECK_BYTES).replace(`$ ${command}\n`, ''), '    ')];
}

/** Puts on one page all that a person needs beside the diff: what was asked, what was said, and what proves it. */
export function reviewLines(task: TaskDetail, settings: Settings): Line[] {
  const { history, phase, response, question, prompt, run, notes, answers, landing } = task;
  const reviews = history.toReversed().map(({ pass, review }): Line[] => {
    if (!review) return [];
    const { verdict, agent, defects } = review;
    const result =
      verdict === 'approve' ? span('✓ approved', 'green') : span(verdict ? '✗ rejected' : '✗ no verdict', 'red');
    return [
      [span(`Pass ${pass}  `, 'bold'), result, span(` by ${agent}`)],
      ...defects.flatMap((defect) => indented(`- ${defect}`)),
    ];
  });
  const verdicts = paragraphs(phase === 'review' ? [line('● Under review now', 'cyan')] : [], ...reviews);
  const checks = landing?.checks ?? history.findLast((pass) => pass.checks.length > 0)?.checks;
  const guidance = [...answers.map((each) => `${each.question}\nAnswer: ${each.answer ?? 'none'}`), ...notes];
  return paragraphs(
    section('It asks', indented(question)),
    section(run === null ? 'Prompt' : 'Command', indented(run ?? prompt)),
    section('What its agent said', indented(response)),
    checks ? section('Checks', checks.flatMap(checkLines)) : checksLines(task, settings),
    verdicts.length > 0 ? verdicts : [line('No agent has reviewed it.', 'dim')],
    section('What you told it', indented(guidance.join('\n\n'))),
  );
}

export function passesLines({ history, state, phase, passes, notes, prompt, run }: TaskDetail): Line[] {
  const current = state === 'running' ? [[span(`Pass ${passes + 1}  `, 'bold'), span(`● ${phase}`, 'cyan')]] : [];
  return paragraphs(
    current,
    ...history.toReversed().map(passLines),
    section(
      'Notes',
      notes.flatMap((note) => indented(note)),
    ),
    section(run === null ? 'Prompt' : 'Command', indented(run ?? prompt)),
  );
}

function passLines({ pass, agent, wallSeconds, costUsd, denied, fault, response }: Pass): Line[] {
  const facts = [agent, formatDuration(wallSeconds * 1000), costUsd !== null && formatCost(costUsd)].filter(Boolean);
  const result = fault ? span(`✗ ${fault.reason}`, 'red') : span('✓ done', 'green');
  return [
    [span(`Pass ${pass}  `, 'bold'), result, span(`  ${facts.join(' · ')}`, 'dim')],
    ...denied.map((call) => line(`  ! refused: ${call}`, 'yellow')),
    ...indented(fault?.summary ?? response),
  ];
}

/** Lists what a task may touch, what it wrote outside its paths, and the tasks that wait for it. */
export function pathsLines(task: TaskDetail, all: readonly TaskStatus[]): Line[] {
  const { id, paths, collisions, waitingOn, branch, worktree } = task;
  const blocked = all.flatMap((other) =>
    other.waitingOn.flatMap(({ task: blocker, path }) =>
      blocker === id ? indented(path === null ? other.id : `${other.id} on ${path}`) : [],
    ),
  );
  const onTarget = collisions.filter(({ kind }) => kind === 'target-changed');
  return paragraphs(
    section(
      'Outside its paths',
      outsidePaths(task.collisions).map((each) => line(`  ! ${describeCollision(each)}`, 'red')),
    ),
    section(
      'Changed on the target meanwhile',
      onTarget.flatMap((each) => indented(describeCollision(each))),
    ),
    section(
      'May touch',
      paths.length > 0 ? paths.flatMap((path) => indented(path)) : indented('Everything, so it runs alone'),
    ),
    section(
      'Waits for',
      waitingOn.flatMap((wait) => indented(describeWait(wait))),
    ),
    section('Holds up', blocked),
    section('Lane', [...indented(branch), ...indented(worktree)]),
  );
}

/** Draws a bar for each lane, from its first start to its last end, on one scale. */
export function timelineLines(
  { tasks, run }: Snapshot,
  selected: string | undefined,
  width: number,
  now: number,
): Line[] {
  const since = run ? run.startedAt - TIMELINE_HISTORY_MS : 0;
  const bars = tasks
    .flatMap((task) => (task.startedAt === null ? [] : { task, from: task.startedAt, to: task.endedAt ?? now }))
    .filter(({ to }) => to >= since)
    .sort((a, b) => a.from - b.from);
  const start = bars[0]?.from;
  if (start === undefined) return [line('No lane has started yet.', 'dim')];

  const length = Math.max(1, ...bars.map(({ to }) => to - start));
  const idWidth = Math.min(Math.floor(width / 4), Math.max(...bars.map(({ task }) => span(task.id).width))) + 2;
  const room = Math.max(1, width - idWidth - TIMELINE_STATE_WIDTH - TIMELINE_TIME_WIDTH);
  const column = (time: number): number => Math.round(((time - start) / length) * room);
  const origin = new Date(start).toTimeString().slice(0, 8);
  const axis = ' '.repeat(idWidth) + origin + `+${formatSeconds(length)}`.padStart(room - origin.length);
  return [
    line(axis, 'dim'),
    ...bars.map(({ task, from, to }): Line => {
      const { sign, name, style } = stateLabel(task);
      const label = oneLine(task.id, idWidth);
      const id = task.id === selected ? span(label, 'bold', 'inverse') : span(label);
      const left = Math.min(column(from), room - 1);
      return [
        id,
        span(' '.repeat(Math.max(0, idWidth - id.width) + left)),
        span('━'.repeat(Math.max(1, column(to) - left)).padEnd(room - left), style),
        span(` ${sign} ${name}`.padEnd(TIMELINE_STATE_WIDTH), style),
        span(elapsedTime(task, now).padStart(TIMELINE_TIME_WIDTH), 'dim'),
      ];
    }),
  ];
}

function indented(text: string | null, indent = '  '): Line[] {
  return text?.trim()
    ? text
        .trimEnd()
        .split('\n')
        .map((each) => [span(indent), ...logLine(each)])
    : [];
}

/** Puts a title over the lines, or returns nothing when there are none. */
function section(title: string, lines: Line[]): Line[] {
  return lines.length > 0 ? [line(title, 'bold'), ...lines] : [];
}

/** Joins the blocks that are not empty, with a blank line between them. */
function paragraphs(...blocks: Line[][]): Line[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? [[], ...block] : block));
}
