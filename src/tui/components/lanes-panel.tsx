import type { ReactNode } from 'react';
import { laneRows } from '../lines/rows.ts';
import { countsLine, queueLine } from '../lines/summary.ts';
import type { Cockpit } from '../model/cockpit.ts';
import { joined } from '../text/fit.ts';
import { line, span, widthOf } from '../text/line.ts';
import { type Frame, innerWidth, Panel } from './panel.tsx';

/** The corners, and the gaps around the captions. */
const BORDER_COLUMNS = 11;

interface Props {
  cockpit: Cockpit;
  frame: Frame;
  height: number;
  now: number;
}

/** The list of tasks, with the merge queue in its lower border. Only the rows in sight are drawn. */
export function LanesPanel({ cockpit: { list, snapshot }, frame, height, now }: Props): ReactNode {
  const width = innerWidth(frame);
  const rows = laneRows(list.visible(height), { width, now, selected: list.selected?.id });
  const filter = list.filter ? line(`filter: ${list.filter}`, 'yellow', 'bold') : [];
  const place = list.rows.length > height ? line(`${list.index + 1} of ${list.rows.length}`, 'dim') : [];
  const name = joined([line('Lanes', 'bold'), filter], span('  '));
  const counts = countsLine(snapshot, frame.width - widthOf([...name, ...place]) - BORDER_COLUMNS);
  const title = joined([name, counts], span('  '));
  const lines = rows.length > 0 ? rows : [line('No task matches the filter. Esc clears it.', 'dim')];
  return <Panel frame={frame} top={[title, place]} bottom={[queueLine(snapshot), []]} lines={lines} height={height} />;
}
