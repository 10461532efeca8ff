import type { ReactNode } from 'react';
import type { TaskStatus } from '../../api/status.ts';
import { figuresLine } from '../lines/rows.ts';
import type { Cockpit } from '../model/cockpit.ts';
import { TABS, type Tab } from '../model/detail.ts';
import { joined } from '../text/fit.ts';
import { type Line, line, span, widthOf } from '../text/line.ts';
import { type Captions, type Frame, innerWidth, Panel } from './panel.tsx';

/** The selected lane under its tabs, or the help. */
export function DetailPanel({ cockpit, frame, height }: { cockpit: Cockpit; frame: Frame; height: number }): ReactNode {
  const { pager, list, isHelping, tab } = cockpit;
  pager.viewport = { width: innerWidth(frame), height };
  const task = isHelping ? undefined : list.selected;
  const title = isHelping ? line('Keys', 'bold') : tabsLine(tab, frame.width - 6);
  const position = line(pager.position(), 'dim');
  const about = task ? aboutLine(task, frame) : [];
  const isLive = pager.isFollowing && Boolean(task?.phase);
  // With no lower border, the place in the text goes in the upper one.
  const top: Captions = [title, frame.hasSides || widthOf(position) === 0 ? about : position];
  const bottom: Captions = frame.hasSides
    ? [line(pager.query && `/${pager.query}`, 'cyan'), isLive ? line('following', 'dim') : position]
    : [[], []];
  return <Panel frame={frame} top={top} bottom={bottom} lines={pager.visible()} height={height} />;
}

function aboutLine(task: TaskStatus, { hasSides }: Frame): Line {
  const rest = hasSides ? line(task.title === task.id ? '' : task.title) : figuresLine(task);
  return joined([line(task.id, 'bold'), rest], span('  '));
}

/** The open tab is in brackets as well as in colour. Where not all fit, it stands for the others. */
function tabsLine(open: Tab, width: number): Line {
  const marked = span(`[${open}]`, 'cyan', 'bold');
  const all = joined(
    TABS.map((tab) => (tab === open ? [marked] : line(tab))),
    span('  '),
  );
  return widthOf(all) + 12 <= width ? all : [marked, span(` ${TABS.indexOf(open) + 1}/${TABS.length} ←→`, 'dim')];
}
