import { Box, Transform } from 'ink';
import type { ReactNode } from 'react';
import { type Line, paint } from '../text/line.ts';

/**
 * Rows that already fit their width. They go in through `Transform` and not `Text`, because Ink keeps the measure of
 * every text that it has ever laid out, and a noisy log would fill the memory.
 */
export function Lines({ lines, height = lines.length }: { lines: readonly Line[]; height?: number }): ReactNode {
  if (height <= 0) return null;
  const placeholder = Array.from({ length: height }, () => '.').join('\n');
  return (
    <Box height={height} flexShrink={0}>
      <Transform transform={(_, row) => paint(lines[row] ?? []).trimEnd()}>{placeholder}</Transform>
    </Box>
  );
}
