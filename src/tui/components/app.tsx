import { Box, useInput } from 'ink';
import type { ReactNode } from 'react';
import type { Controls } from '../input/binding.ts';
import { takeInput } from '../input/keys.ts';
import { footerLines } from '../lines/footer.ts';
import { headerLines } from '../lines/header.ts';
import { queueLine, WELCOME } from '../lines/summary.ts';
import type { Size } from '../screen.ts';
import { wrap } from '../text/fit.ts';
import { type Line, line, span } from '../text/line.ts';
import { DetailPanel } from './detail-panel.tsx';
import { LanesPanel } from './lanes-panel.tsx';
import { Lines } from './lines.tsx';
import { borderRows, type Frame, innerWidth, Panel } from './panel.tsx';

const SMALLEST: Size = { columns: 30, rows: 9 };
const SMALLEST_WITH_SIDES: Size = { columns: 80, rows: 20 };
/** The most that the list takes of the rows that it shares with the pane. */
const LIST_SHARE = 0.55;

const holds = (size: Size, other: Size): boolean => size.columns >= other.columns && size.rows >= other.rows;

export function App({ controls, size, now }: { controls: Controls; size: Size; now: number }): ReactNode {
  useInput((input, key) => takeInput(controls, input, key));
  const { cockpit, operations } = controls;
  const { columns: width, rows } = size;
  if (!holds(size, SMALLEST)) return <Lines lines={wrap(line('The window is too small. q quits.'), width)} />;

  const frame = { width, hasSides: holds(size, SMALLEST_WITH_SIDES) };
  const header = [...headerLines(cockpit, width, now), ...captionLines(cockpit.captions, size)];
  const footer = footerLines(cockpit, [...operations.pending.values()], width);
  return (
    <Box flexDirection="column" height={rows}>
      <Lines lines={header} />
      <Panels controls={controls} frame={frame} rows={rows - header.length - footer.length} now={now} />
      <Lines lines={footer} />
    </Box>
  );
}

function Panels({
  controls: { cockpit },
  frame,
  rows,
  now,
}: {
  controls: Controls;
  frame: Frame;
  rows: number;
  now: number;
}): ReactNode {
  const { snapshot, list, isHelping, isZoomed } = cockpit;
  const inOnePanel = Math.max(1, rows - borderRows(frame, []));
  if (isHelping || (isZoomed && list.selected))
    return <DetailPanel cockpit={cockpit} frame={frame} height={inOnePanel} />;
  if (snapshot.tasks.length === 0) {
    const lines = WELCOME.flatMap((each) => wrap(each, innerWidth(frame)));
    return (
      <Panel frame={frame} top={[line('Lanes', 'bold'), []]} bottom={[[], []]} lines={lines} height={inOnePanel} />
    );
  }
  const shared = Math.max(1, inOnePanel - borderRows(frame, queueLine(snapshot)));
  const listHeight = Math.min(snapshot.tasks.length, Math.max(1, Math.floor(shared * LIST_SHARE)));
  return (
    <>
      <LanesPanel cockpit={cockpit} frame={frame} height={listHeight} now={now} />
      <DetailPanel cockpit={cockpit} frame={frame} height={shared - listHeight} />
    </>
  );
}

/** The newest captions, on a fixed number of rows so that the panels stand still. */
function captionLines(captions: readonly string[], { columns, rows }: Size): Line[] {
  if (captions.length === 0) return [];
  const height = rows >= 28 ? 3 : 2;
  const wrapped = captions.map((text, index) => {
    const isNewest = index === captions.length - 1;
    return wrap([isNewest ? span(text, 'magenta', 'bold') : span(text, 'dim')], columns - 3);
  });
  while (wrapped.length > 1 && wrapped.flat().length > height) wrapped.shift();
  const shown = wrapped.flat();
  return Array.from({ length: height }, (_, row) => [span(' ▌ ', 'magenta'), ...(shown[row] ?? [])]);
}
