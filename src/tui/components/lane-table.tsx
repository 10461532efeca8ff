import { isDeepStrictEqual } from 'node:util';
import { Box } from 'ink';
import { memo, type ReactNode } from 'react';
import type { Lane } from '../model/lane.ts';
import { join, type Line, line, type Span, span, widthOf } from '../model/text.ts';
import { StyledText } from './text.tsx';

/** From this width on, a row spells its figures out. */
const WIDE = 109;
/** Below this width, the only figure in a row is the time. */
const NARROW = 71;
const MAX_ID_WIDTH = 24;

/** A cell, with the width of its column. */
interface Cell {
  content: Line;
  width: number;
}

interface RowProps {
  isSelected: boolean;
  labels: Cell[];
  note: Line;
  figures: Cell[];
  gap: number;
}

interface LaneTableProps {
  lanes: Lane[];
  selectedId: string | undefined;
  width: number;
}

/** Shows a row for each lane: labels on the left, figures on the right, and a note that takes the room between. */
export function LaneTable({ lanes, selectedId, width }: LaneTableProps): ReactNode {
  const gap = width >= WIDE ? 2 : 1;
  const maxLabelWidths = [Math.min(MAX_ID_WIDTH, Math.floor(width / 4)) + 2];
  const labelRows = inColumns(
    lanes.map((lane) => labelsOf(lane, lane.id === selectedId, width)),
    maxLabelWidths,
  );
  const figureRows = inColumns(lanes.map((lane) => figuresOf(lane, width)));
  const roomFor = (cells: Cell[]): number => cells.reduce((sum, cell) => sum + cell.width + gap, 0);

  return lanes.map((lane, index) => {
    const [labels = [], figures = []] = [labelRows[index], figureRows[index]];
    const room = width - 1 - roomFor(labels);
    const { note, hasFigures } = chooseNote(lane, { room, besideFigures: room - roomFor(figures), width });
    return (
      <LaneRow
        key={lane.id}
        isSelected={lane.id === selectedId}
        labels={labels}
        note={note}
        figures={hasFigures ? figures : []}
        gap={gap}
      />
    );
  });
}

// Each read of the board makes new objects, so the props are compared by value.
const LaneRow = memo(function LaneRow({ isSelected, labels, note, figures, gap }: RowProps): ReactNode {
  return (
    <Box height={1}>
      <Box width={1} flexShrink={0}>
        {isSelected && <StyledText line={line('▸', 'bold')} />}
      </Box>
      <Box flexGrow={1} flexBasis={0} columnGap={gap}>
        <Cells cells={labels} align="flex-start" />
        <Box flexGrow={1} flexBasis={0}>
          <StyledText line={note} />
        </Box>
        <Cells cells={figures} align="flex-end" />
      </Box>
    </Box>
  );
}, isDeepStrictEqual);

const Cells = ({ cells, align }: { cells: Cell[]; align: 'flex-start' | 'flex-end' }): ReactNode =>
  cells.map(({ content, width }, column) => (
    <Box key={column} width={width} flexShrink={0} justifyContent={align}>
      {widthOf(content) > 0 && <StyledText line={content} />}
    </Box>
  ));

/** Makes each column as wide as its widest cell, and leaves out the columns that are empty in every row. */
function inColumns(rows: Span[][], maxWidths: number[] = []): Cell[][] {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.min(maxWidths[column] ?? Infinity, Math.max(...rows.map((cells) => cells[column]?.width ?? 0))),
  );
  return rows.map((cells) =>
    cells.map((cell, column) => ({ content: [cell], width: widths[column] ?? 0 })).filter(({ width }) => width > 0),
  );
}

/** An alert must be read whole, so it takes the room of the figures when even its shortest wording needs that. */
function chooseNote(
  { alert, note, failure, elapsed }: Lane,
  { room, besideFigures, width }: { room: number; besideFigures: number; width: number },
): { note: Line; hasFigures: boolean } {
  const hasStarted = elapsed !== '';
  const fitting = (columns: number): Line | undefined => alert.find((wording) => widthOf(wording) <= columns);
  const shortest = alert.at(-1);
  if (!shortest) {
    // A narrow row has no column for the reason of a failure.
    const reason = failure && width < NARROW ? line(`${failure}: `, 'red') : [];
    return { note: [...reason, ...note], hasFigures: hasStarted };
  }
  const beside = hasStarted ? fitting(besideFigures) : undefined;
  return { note: beside ?? fitting(room) ?? shortest, hasFigures: beside !== undefined };
}

function labelsOf(
  { label, state, phase, failure, pass, isFinished }: Lane,
  isSelected: boolean,
  width: number,
): Span[] {
  const name = isSelected ? span(` ${label} `, 'bold', 'inverse') : span(` ${label} `, isFinished ? 'dim' : 'bold');
  if (width < NARROW) return [name, span(`${state.sign} ${phase || state.name}`, state.style)];
  return [
    name,
    span(`${state.sign} ${state.name}`, state.style),
    failure ? span(failure, 'red') : span(phase),
    span(pass && !isFinished ? `${width >= WIDE ? 'pass ' : ''}${pass}` : '', 'dim'),
  ];
}

function figuresOf(lane: Lane, width: number): Span[] {
  const time = span(lane.elapsed.padStart(3), 'dim');
  return width < NARROW ? [time] : [...sizeAndCost(lane, width >= WIDE), time];
}

function sizeAndCost({ changes, cost }: Lane, isSpelledOut: boolean): Span[] {
  if (!changes) return [span(''), span(''), span(''), span(cost)];
  const { files, added, removed } = changes;
  const count = isSpelledOut ? `${files} ${files === 1 ? 'file ' : 'files'}` : `${files}f`;
  return [span(count, 'dim'), span(`+${added}`, 'green'), span(`-${removed}`, 'red'), span(cost)];
}

/** Returns the figures that a narrow row has no room for. The pane's border shows them for the selected lane. */
export function compactFigures(lane: Lane): Line {
  const figures = [span(lane.pass, 'dim'), ...sizeAndCost(lane, false)];
  return join(
    figures.map((figure) => [figure]),
    span(' '),
  );
}
