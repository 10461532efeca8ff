import type { TaskStatus } from '../../api/status.ts';
import { describeWait } from '../../domain/plan/describe-wait.ts';
import { describeCollision, straysOf } from '../../store/collisions.ts';
import { isFinished } from '../../store/transitions.ts';
import { formatCost, listSome, oneLine, plural } from '../../support/text.ts';
import { fit, joined } from '../text/fit.ts';
import { type Line, line, span, widthOf } from '../text/line.ts';
import { STATE_SIGNS, styleOf, timeTaken } from './states.ts';

interface RowOptions {
  width: number;
  now: number;
  selected: string | undefined;
}

/** The widths from which a row spells its figures out, and below which it shows only the time. */
const ROOMY = 110;
const NARROW = 72;
const WIDEST_ID = 24;

/** One row for each task, in columns. What a row has to say gets the room of the figures when it needs it. */
export function laneRows(tasks: readonly TaskStatus[], options: RowOptions): Line[] {
  const { width } = options;
  const gap = span(width >= ROOMY ? '  ' : ' ');
  const labels = aligned(
    tasks.map((task) => labelCells(task, options)),
    'left',
  );
  const figures = aligned(
    tasks.map((task) => figureCells(task, options)),
    'right',
  );

  return tasks.map((task, index) => {
    const marker = span(task.id === options.selected ? '▸' : ' ', 'bold');
    const left = [marker, ...joined(labels[index] ?? [], gap), gap];
    const room = width - widthOf(left);
    const right = [gap, ...joined(figures[index] ?? [], gap)];
    const roomForNote = room - widthOf(right);
    const wordings = urgentNote(task, width);
    const note = wordings ? wordings.find((each) => widthOf(each) <= roomForNote) : calmNote(task, width);
    if (note && task.startedAt !== null) return [...left, ...fit(note, roomForNote), ...right];
    const longer = wordings?.find((each) => widthOf(each) <= room) ?? wordings?.at(-1);
    return [...left, ...fit(longer ?? note ?? [], room)];
  });
}

function labelCells(task: TaskStatus, { width, selected }: RowOptions): Line[] {
  const { id, state, phase, reason, allowance } = task;
  const name = fit(line(id), Math.min(span(id).width, WIDEST_ID, Math.floor(width / 4)))
    .map(({ text }) => text)
    .join('');
  const idCell =
    id === selected ? line(` ${name} `, 'bold', 'inverse') : line(` ${name} `, isFinished(task) ? 'dim' : 'bold');
  const stateCell = (word: string): Line => line(`${STATE_SIGNS[state]} ${word}`, styleOf(state));
  if (width < NARROW) return [idCell, stateCell(phase ?? state)];
  const pass = `${width >= ROOMY ? 'pass ' : ''}${allowance.pass}/${allowance.of}`;
  return [
    idCell,
    stateCell(state),
    state === 'failed' ? line(reason ?? '', 'red') : line(phase ?? ''),
    line(allowance.pass > 0 && !isFinished(task) ? pass : '', 'dim'),
  ];
}

/** The figures that a narrow row has no room for. */
export function figuresLine(task: TaskStatus): Line {
  const { pass, of } = task.allowance;
  return joined([line(pass > 0 ? `${pass}/${of}` : '', 'dim'), ...sizeAndCost(task, false)], span(' '));
}

function figureCells(task: TaskStatus, { width, now }: RowOptions): Line[] {
  const time = line(timeTaken(task, now).padStart(3), 'dim');
  return width < NARROW ? [time] : [...sizeAndCost(task, width >= ROOMY), time];
}

function sizeAndCost({ changes, costUsd }: TaskStatus, isSpelledOut: boolean): Line[] {
  const cost = line(costUsd === null ? '' : formatCost(costUsd));
  if (!changes?.files) return [[], [], [], cost];
  const files = isSpelledOut ? plural(changes.files, 'file').padEnd(7) : `${changes.files}f`;
  return [line(files, 'dim'), line(`+${changes.added}`, 'green'), line(`-${changes.removed}`, 'red'), cost];
}

function aligned(rows: Line[][], align: 'left' | 'right'): Line[][] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((cells) => widthOf(cells[column] ?? []))));
  return rows.map((cells) => cells.map((cell, column) => fit(cell, widths[column] ?? 0, align)));
}

const firstLine = (text: string, width: number): string => oneLine(text.split('\n', 1)[0] ?? '', width);

/** What a person must be able to read whole: first in full, then in fewer words. */
function urgentNote(task: TaskStatus, width: number): Line[] | undefined {
  const { state, waitingOn, refusal } = task;
  const strays = state === 'failed' || isFinished(task) ? [] : straysOf(task);
  // A path that another lane holds is the worse trespass.
  const worst = strays.find(({ kind }) => kind === 'claimed') ?? strays[0];
  if (worst) {
    const more = strays.length > 1 ? ` and ${strays.length - 1} more` : '';
    const what = (worst.kind === 'claimed' ? describeCollision(worst) : worst.path) + more;
    return ['! outside its paths: ', '! outside: ', '! '].map((lead) => line(lead + what, 'red', 'bold'));
  }
  if (waitingOn.length > 0) {
    const waits = span(listSome(waitingOn.map(describeWait), 2));
    return ['waits for ', '← '].map((lead) => [span(lead, 'dim'), waits]);
  }
  return refusal ? [line(`! ${firstLine(refusal.message, width)}`, 'red')] : undefined;
}

function calmNote({ id, title, state, reason, detail, activity, unverified }: TaskStatus, width: number): Line {
  if (state === 'failed')
    return [span(width < NARROW ? `${reason}: ` : '', 'red'), span(firstLine(detail ?? '', width))];
  if (activity) return line(firstLine(activity, width));
  const caveat = state === 'ready' && unverified ? line('unverified ', 'yellow') : [];
  return [...caveat, span(title === id ? '' : firstLine(title, width), 'dim')];
}
