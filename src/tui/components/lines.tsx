import { Box, Transform } from 'ink';
import { createContext, type ReactNode, useContext } from 'react';
import { type Line, paint } from '../text/line.ts';

/** Gives what goes onto Ink's canvas for a finished row. */
export const RowSink = createContext((row: string): string => row);

/**
 * Rows that already fit their width. They go in through `Transform` and not `Text`, because Ink keeps the measure of
 * every text that it has ever laid out, and a noisy log would fill the memory.
 */
export function Lines({ lines }: { lines: readonly Line[] }): ReactNode {
  const sink = useContext(RowSink);
  if (lines.length === 0) return null;
  return (
    <Box flexShrink={0}>
      <Transform transform={(_, row) => sink(paint(lines[row] ?? []))}>{lines.map(() => '.').join('\n')}</Transform>
    </Box>
  );
}
