import { Box } from 'ink';
import type { ReactNode } from 'react';
import { cut, fit } from '../text/fit.ts';
import { type Line, span, widthOf } from '../text/line.ts';
import { Lines } from './lines.tsx';

/** What stands in a border, at its two ends. The right one gives way first. */
export type Captions = [left: Line, right: Line];

export interface Frame {
  width: number;
  /** A small screen has no room for the sides, nor for a lower border with nothing on its left. */
  hasSides: boolean;
}

interface PanelProps {
  frame: Frame;
  top: Captions;
  bottom: Captions;
  lines: readonly Line[];
  height: number;
}

const SIDES = [span('│ ', 'dim'), span(' │', 'dim')] as const;
const SHORTEST_CAPTION = 6;

export const innerWidth = ({ width, hasSides }: Frame): number => (hasSides ? width - 4 : width);

export const borderRows = ({ hasSides }: Frame, bottomLeft: Line): number =>
  hasSides || widthOf(bottomLeft) > 0 ? 2 : 1;

export function Panel({ frame, top, bottom, lines, height }: PanelProps): ReactNode {
  const { width, hasSides } = frame;
  const room = innerWidth(frame);
  const framed = (row: Line): Line => (hasSides ? [SIDES[0], ...fit(row, room), SIDES[1]] : cut(row, room));
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Lines lines={[border(top, hasSides ? '╭╮' : '──', width)]} />
      <Lines lines={Array.from({ length: height }, (_, row) => framed(lines[row] ?? []))} />
      {borderRows(frame, bottom[0]) === 2 && <Lines lines={[border(bottom, hasSides ? '╰╯' : '──', width)]} />}
    </Box>
  );
}

function border([left, right]: Captions, [start, end]: string, width: number): Line {
  const padded = (caption: Line, room: number): Line =>
    widthOf(caption) > 0 && room >= Math.min(SHORTEST_CAPTION, widthOf(caption)) + 2
      ? [span(' '), ...cut(caption, room - 2), span(' ')]
      : [];
  const first = padded(left, width - 4);
  const last = padded(right, width - 5 - widthOf(first));
  const rule = '─'.repeat(Math.max(0, width - 4 - widthOf(first) - widthOf(last)));
  return [span(`${start}─`, 'dim'), ...first, span(rule, 'dim'), ...last, span(`─${end}`, 'dim')];
}
