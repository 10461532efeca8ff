import type { ReactNode } from 'react';
import type { Lane } from '../model/lane.ts';
import type { Page } from '../model/pager.ts';
import { TABS, type Tab } from '../model/tabs.ts';
import { join, type Line, line, span, widthOf } from '../model/text.ts';
import { compactFigures } from './lane-table.tsx';
import { type Frame, Panel } from './panel.tsx';
import { Rows } from './text.tsx';

interface DetailPanelProps {
  frame: Frame;
  tab: Tab | 'help';
  lane: Lane | undefined;
  page: Page;
}

const GAP = span('  ');
/** The tabs are all listed only if this many columns are left for the corners and the lane's id. */
const ROOM_BESIDE_TABS = 18;

/** Shows the open tab of the selected lane, or the help. */
export function DetailPanel({ frame, tab, lane, page }: DetailPanelProps): ReactNode {
  const title = tab === 'help' ? line('Keys', 'bold') : tabsLabel(tab, frame.width);
  const about = lane && tab !== 'help' ? laneLabel(lane, frame) : [];
  const position = line(page.isFollowing && lane?.phase ? 'following' : page.position, 'dim');
  const query = line(page.query && `/${page.query}`, 'cyan');
  // A small screen has no lower border, so the position moves to the upper one.
  const corner = !frame.hasSides && page.position ? position : about;
  return (
    <Panel frame={frame} top={[title, corner]} bottom={frame.hasSides ? [query, position] : undefined}>
      <Rows lines={page.rows} />
    </Panel>
  );
}

function laneLabel(lane: Lane, { hasSides }: Frame): Line {
  return join([line(lane.id, 'bold'), hasSides ? line(lane.title) : compactFigures(lane)], GAP);
}

/** The open tab is in brackets as well as in colour, so that it stands out under `NO_COLOR` too. */
function tabsLabel(open: Tab, width: number): Line {
  const marked = span(`[${open}]`, 'cyan', 'bold');
  const all = join(
    TABS.map((tab) => (tab === open ? [marked] : line(tab))),
    GAP,
  );
  if (widthOf(all) + ROOM_BESIDE_TABS <= width) return all;
  return [marked, span(` ${TABS.indexOf(open) + 1}/${TABS.length} ←→`, 'dim')];
}
