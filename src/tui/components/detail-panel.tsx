import type { ReactNode } from 'react';
import type { Cockpit } from '../model/cockpit.ts';
import { TABS, type Tab } from '../model/detail.ts';
import { joined } from '../text/fit.ts';
import { type Line, line, span, widthOf } from '../text/line.ts';
import { type Captions, type Frame, innerWidth, Panel } from './panel.tsx';

/** The selected lane under its tabs, or the help. */
export function DetailPanel({ cockpit, frame, height }: { cockpit: Cockpit; frame: Frame; height: number }): ReactNode {
  const { pager, list, isHelping, tab } = cockpit;
  pager.viewport = { width: innerWidth(frame), height };
  const task = list.selected;
  const isLive = pager.isFollowing && Boolean(task?.phase);
  const position = line(isLive ? 'following' : pager.position(), 'dim');
  const name = task && !isHelping ? [span(task.id, 'bold'), span(task.title === task.id ? '' : `  ${task.title}`)] : [];
  const title = isHelping ? line('Keys', 'bold') : tabsLine(tab, frame.width - 6);
  const search = pager.query ? line(`/${pager.query}`, 'cyan') : [];
  const [top, bottom]: [Captions, Captions] = frame.hasSides
    ? [
        [title, name],
        [search, position],
      ]
    : [
        [title, isLive || widthOf(position) === 0 ? name.slice(0, 1) : position],
        [[], []],
      ];
  return <Panel frame={frame} top={top} bottom={bottom} lines={pager.visible()} height={height} />;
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
