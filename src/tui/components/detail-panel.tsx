import type { ReactNode } from 'react';
import type { Lane } from '../model/lane.ts';
import { TABS, type Tab } from '../model/tabs.ts';
import { join, type Line, line, span, widthOf } from '../model/text.ts';
import { compactFigures } from './lane-table.tsx';
import { type Frame, Panel } from './panel.tsx';

interface DetailPanelProps {
  frame: Frame;
  tab: Tab;
  /** Takes the place of the tabs, for a page that is not about a lane. */
  title: string | undefined;
  lane: Lane | undefined;
  /** What the lower border says: what is shown, and where the reader is in it. */
  status: Line;
  position: string;
  /** Set while the list is out of sight, so that the border gives the lane's state in its place. */
  isAlone: boolean;
  children: ReactNode;
}

const GAP = span('  ');
/** The tabs are all listed only if this many columns are left for the corners and the lane's label. */
const ROOM_BESIDE_TABS = { underList: 18, alone: 54 };

/** Shows the open tab of the selected lane, the help, or a group. */
export function DetailPanel(props: DetailPanelProps): ReactNode {
  const { frame, tab, title, lane, status, position, isAlone, children } = props;
  const about = lane ? laneLabel(lane, frame, isAlone) : [];
  const heading = title ? line(title, 'bold') : tabsLabel(tab, frame.width, isAlone);
  const place = line(position, 'dim');
  // A small screen has no lower border, so its labels move to the upper one.
  const name = line(isAlone && lane ? lane.id : '', 'bold');
  const corner = frame.hasSides || widthOf([...status, ...place]) === 0 ? about : join([name, status, place], GAP);
  return (
    <Panel frame={frame} top={[heading, corner]} bottom={frame.hasSides ? [status, place] : undefined}>
      {children}
    </Panel>
  );
}

function laneLabel(lane: Lane, { hasSides }: Frame, isAlone: boolean): Line {
  const state = line(isAlone ? `${lane.state.sign} ${lane.state.name}` : '', lane.state.style);
  return join([line(lane.id, 'bold'), state, hasSides ? line(lane.title) : compactFigures(lane)], GAP);
}

/** The open tab is in brackets as well as in colour, so that it stands out under `NO_COLOR` too. */
function tabsLabel(open: Tab, width: number, isAlone: boolean): Line {
  const marked = span(`[${open}]`, 'cyan', 'bold');
  const all = join(
    TABS.map((tab) => (tab === open ? [marked] : line(tab))),
    GAP,
  );
  if (widthOf(all) + ROOM_BESIDE_TABS[isAlone ? 'alone' : 'underList'] <= width) return all;
  return [marked, span(` ${TABS.indexOf(open) + 1}/${TABS.length} ←→`, 'dim')];
}
