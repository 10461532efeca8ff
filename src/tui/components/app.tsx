// This file connects the components to the store. The other components take only plain data.
import { Box, type DOMElement, type Key, measureElement, useInput } from 'ink';
import {
  type ReactNode,
  useCallback,
  useEffect,
  useLayoutEffect,
  useReducer,
  useRef,
  useState,
  useSyncExternalStore,
} from 'react';
import { type Controls, handleInput, hintsFor } from '../input/keys.ts';
import type { Cockpit } from '../model/cockpit.ts';
import { hasRunningClock, mergeQueue, runSummary, taskCounts } from '../model/summary.ts';
import { line } from '../model/text.ts';
import { DetailPanel } from './detail-panel.tsx';
import { Footer } from './footer.tsx';
import { Captions, Header } from './header.tsx';
import { LanesPanel, WelcomePanel } from './lanes-panel.tsx';
import { borderRows, type Frame, innerWidth } from './panel.tsx';
import { ReviewPanes, reviewPage } from './review-panes.tsx';
import { Rows, Text } from './text.tsx';

interface Size {
  columns: number;
  rows: number;
}

interface AppProps {
  controls: Controls;
  /** The size of the terminal. */
  size: Size;
}

const MIN_SIZE: Size = { columns: 30, rows: 9 };
const MIN_SIZE_WITH_SIDES: Size = { columns: 80, rows: 20 };
/** Three borders and one row of the list. */
const MIN_PANELS_HEIGHT = 4;
/** The list takes at most this share of the rows that it divides with the pane. */
const MAX_LIST_SHARE = 0.55;
/** Below this width, the keys of the review screen take two rows. */
const ONE_ROW_OF_HINTS = 170;
const TICK_MS = 1000;
/** A busy board renders more often than this, and then its clocks need no frames of their own. */
const MIN_TICK_DELAY_MS = 750;

const isAtLeast = (size: Size, minimum: Size): boolean => size.columns >= minimum.columns && size.rows >= minimum.rows;

export function App({ controls, size }: AppProps): ReactNode {
  useInput(useCallback((input: string, key: Key) => handleInput(controls, input, key), [controls]));
  // Ink ends a frame with a line break, which needs the last row. It also erases to the end of each row that it
  // writes, and many terminals then erase a character in the last column. The frame therefore uses neither.
  const [width, height] = [size.columns - 1, size.rows - 1];
  return (
    <Box flexDirection="column" width={width} height={height} overflowY="hidden">
      {isAtLeast(size, MIN_SIZE) ? (
        <Screen controls={controls} frame={{ width, hasSides: isAtLeast(size, MIN_SIZE_WITH_SIDES) }} height={height} />
      ) : (
        <Text wrap="wrap">The window is too small. q quits.</Text>
      )}
    </Box>
  );
}

function Screen({ controls, frame, height }: { controls: Controls; frame: Frame; height: number }): ReactNode {
  const { cockpit, operations } = controls;
  useSyncExternalStore(cockpit.subscribe, cockpit.getVersion);
  const now = useClock(hasRunningClock(cockpit.snapshot));

  // The header and the footer wrap, so only the layout knows how many rows they leave. Each usually takes one.
  const panels = useRef<DOMElement>(null);
  const [panelsHeight, setPanelsHeight] = useState(height - 2);
  useLayoutEffect(() => {
    if (panels.current) setPanelsHeight(measureElement(panels.current).height);
  });

  const { width } = frame;
  return (
    <>
      <Header run={runSummary(cockpit.snapshot, now)} isDemo={cockpit.host === 'demo'} width={width} />
      {cockpit.captions.length > 0 && (
        <Captions captions={cockpit.captions} width={width} height={height >= 27 ? 3 : 2} />
      )}
      <Box
        ref={panels}
        flexDirection="column"
        height={MIN_PANELS_HEIGHT}
        flexGrow={1}
        flexShrink={0}
        overflowY="hidden"
      >
        <Panels cockpit={cockpit} frame={frame} height={panelsHeight} now={now} />
      </Box>
      <Footer
        message={cockpit.message}
        pending={[...operations.pending.values()]}
        prompt={cockpit.prompt}
        hints={hintsFor(cockpit)}
        hintRows={cockpit.isReviewing && frame.hasSides && width < ONE_ROW_OF_HINTS ? 2 : 1}
        isHelpOpen={cockpit.isHelpOpen}
        width={width}
      />
    </>
  );
}

interface PanelsProps {
  cockpit: Cockpit;
  frame: Frame;
  height: number;
  now: number;
}

function Panels({ cockpit, frame, height, now }: PanelsProps): ReactNode {
  const { snapshot, list, isHelpOpen, isZoomed, selectedLane } = cockpit;
  const [counts, queue] = [taskCounts(snapshot), mergeQueue(snapshot)];
  if (counts.all === 0 && !isHelpOpen) return <WelcomePanel frame={frame} />;

  const showsList = !isHelpOpen && !(isZoomed && selectedLane);
  const listBorders = showsList ? borderRows(frame, queue.length > 0) : 0;
  const rows = Math.max(1, height - borderRows(frame) - listBorders);
  const listHeight = showsList
    ? Math.min(list.filter ? counts.all : list.rows.length, Math.max(1, Math.floor(rows * MAX_LIST_SHARE)))
    : 0;
  return (
    <>
      {showsList && (
        <LanesPanel
          frame={frame}
          height={listHeight}
          lanes={list.visible(listHeight, now)}
          selectedId={list.rows[list.index]?.id}
          position={{ index: list.index, total: list.rows.length }}
          filter={list.filter}
          counts={counts}
          queue={queue}
        />
      )}
      <OpenTab cockpit={cockpit} frame={frame} height={rows - listHeight} isAlone={!showsList} />
    </>
  );
}

function OpenTab({ cockpit, frame, height, isAlone }: Omit<PanelsProps, 'now'> & { isAlone: boolean }): ReactNode {
  const { review, selectedLane: lane } = cockpit;
  const title = cockpit.isHelpOpen ? 'Keys' : cockpit.list.selectedGroup?.id;
  const panel = { frame, lane: title ? undefined : lane, isAlone, tab: cockpit.tab, title };
  const viewport = { width: innerWidth(frame), height };
  if (review) {
    const page = reviewPage(review.pane, viewport);
    return (
      <DetailPanel {...panel} status={review.status} position={review.pane.position}>
        <ReviewPanes page={page} height={height} />
      </DetailPanel>
    );
  }
  const { rows, query, position, isFollowing } = cockpit.pager.pageFor(viewport);
  const isLive = isFollowing && lane?.phase && frame.hasSides;
  return (
    <DetailPanel {...panel} status={line(query && `/${query}`, 'cyan')} position={isLive ? 'following' : position}>
      <Rows lines={rows} />
    </DetailPanel>
  );
}

/** Returns the time. While `isRunning`, it renders the component again at the start of each second. */
function useClock(isRunning: boolean): number {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    if (!isRunning) return;
    const timer = setTimeout(tick, Math.max(MIN_TICK_DELAY_MS, TICK_MS - (Date.now() % TICK_MS)));
    return () => clearTimeout(timer);
  });
  return Date.now();
}
