import { Box } from 'ink';
import type { ReactNode } from 'react';
import { type Line, widthOf } from '../model/text.ts';
import { StyledText, Text } from './text.tsx';

export interface Frame {
  width: number;
  /** A small screen has no room for the side borders, nor for a lower border that has no label. */
  hasSides: boolean;
}

/** The labels at the two ends of a border. The right one gives way first. */
type Labels = [left: Line, right: Line];

interface PanelProps {
  frame: Frame;
  top: Labels;
  bottom?: Labels;
  /** The number of rows inside the borders. Without it, the panel takes the room that is left. */
  height?: number;
  children: ReactNode;
}

const MIN_LABEL_WIDTH = 6;
/** The corners, the spaces around both labels and the shortest rule between them. */
export const LABEL_MARGINS = 9;

export const innerWidth = ({ width, hasSides }: Frame): number => (hasSides ? width - 4 : width);

export const borderRows = ({ hasSides }: Frame, hasBottomLabel = false): number => (hasSides || hasBottomLabel ? 2 : 1);

/** A bordered box with labels in its upper and lower borders. */
export function Panel({ frame, top, bottom = [[], []], height, children }: PanelProps): ReactNode {
  const { hasSides } = frame;
  const hasBottom = borderRows(frame, widthOf(bottom[0]) > 0) === 2;
  return (
    <Box
      // Ink does not lay a box out again when only its set of borders changes, so the key makes it a new box.
      key={`${hasSides} ${hasBottom}`}
      flexDirection="column"
      flexGrow={height === undefined ? 1 : 0}
      flexShrink={0}
      borderStyle="round"
      borderDimColor
      borderLeft={hasSides}
      borderRight={hasSides}
      borderBottom={hasBottom}
    >
      <Box marginTop={-1}>
        <BorderLabels frame={frame} labels={top} />
      </Box>
      <Box flexDirection="column" height={height ?? 0} flexGrow={1} paddingX={hasSides ? 1 : 0} overflowY="hidden">
        <Box flexDirection="column" flexShrink={0}>
          {children}
        </Box>
      </Box>
      {hasBottom && (
        <Box marginBottom={-1}>
          <BorderLabels frame={frame} labels={bottom} />
        </Box>
      )}
    </Box>
  );
}

function BorderLabels({ frame, labels: [left, right] }: { frame: Frame; labels: Labels }): ReactNode {
  const roomOnRight = frame.width - LABEL_MARGINS - widthOf(left);
  const showsRight = roomOnRight >= Math.min(MIN_LABEL_WIDTH, widthOf(right));
  return (
    <Box height={1} width={frame.width - 4} marginLeft={frame.hasSides ? 1 : 2} justifyContent="space-between">
      <Label line={left} maxWidth={frame.width - 6} />
      {showsRight && <Label line={right} maxWidth={roomOnRight} />}
    </Box>
  );
}

/** The spaces on both sides are text and not padding, because they must cover the border. */
function Label({ line, maxWidth }: { line: Line; maxWidth: number }): ReactNode {
  if (widthOf(line) === 0) return <Box />;
  return (
    <Box flexShrink={0}>
      <Text> </Text>
      <Box width={Math.min(widthOf(line), maxWidth)}>
        <StyledText line={line} />
      </Box>
      <Text> </Text>
    </Box>
  );
}
