import { Box } from 'ink';
import type { ReactNode } from 'react';
import type { Viewport } from '../model/pager.ts';
import type { Line } from '../model/text.ts';
import type { DiffPane } from '../review/diff-pane.ts';
import { Rows } from './text.tsx';

/** From this width on, the files are beside the hunks. Below it, they are above them. */
const SIDE_BY_SIDE = 104;
const LIST_SHARE = 0.25;
const LIST_WIDTH = { min: 30, max: 52 };
/** The border between the panes, with a space on each side. */
const DIVIDER_WIDTH = 3;

export interface ReviewPage {
  files: Line[];
  hunks: Line[];
  /** Null when the panes are stacked. */
  listWidth: number | null;
}

/** Divides the room between the list of files and the hunks, and returns the rows of both. */
export function reviewPage(pane: DiffPane, { width, height }: Viewport): ReviewPage {
  const count = pane.document.files.length;
  if (width >= SIDE_BY_SIDE && count > 0) {
    const listWidth = Math.max(LIST_WIDTH.min, Math.min(LIST_WIDTH.max, Math.floor(width * LIST_SHARE)));
    const hunks = pane.rowsFor({ width: width - listWidth - DIVIDER_WIDTH, height });
    return { hunks, files: pane.fileRows(listWidth, height), listWidth };
  }
  const listHeight = Math.min(count, Math.floor((height - 2) * LIST_SHARE));
  const hunks = pane.rowsFor({ width, height: height - (listHeight > 0 ? listHeight + 1 : 0) });
  return { hunks, files: pane.fileRows(width, listHeight), listWidth: null };
}

export function ReviewPanes({ page, height }: { page: ReviewPage; height: number }): ReactNode {
  const { files, hunks, listWidth } = page;
  const isBeside = listWidth !== null;
  return (
    // Ink does not lay a box out again when only its set of borders changes, so the key makes it a new box.
    <Box key={String(isBeside)} flexDirection={isBeside ? 'row' : 'column'} columnGap={1} height={height}>
      {files.length > 0 && (
        <Box
          flexDirection="column"
          flexShrink={0}
          width={isBeside ? listWidth + DIVIDER_WIDTH - 1 : '100%'}
          borderStyle="single"
          borderDimColor
          borderTop={false}
          borderLeft={false}
          borderRight={isBeside}
          borderBottom={!isBeside}
        >
          <Rows lines={files} />
        </Box>
      )}
      <Box flexDirection="column" flexGrow={1}>
        <Rows lines={hunks} />
      </Box>
    </Box>
  );
}
