import { Box, type BoxProps, type TextProps } from 'ink';
import type { ReactNode } from 'react';
import type { RunSummary } from '../model/summary.ts';
import { line, span, wrap } from '../model/text.ts';
import { colourOrNone, Rows, Text } from './text.tsx';

const PROGRESS_BAR_WIDTH = 12;
/** From this width on, the header has room for the product's name and the progress bar. */
const WIDE = 99;

const RUN_STATES: Record<RunSummary['status'], TextProps> = {
  running: { children: '● running', color: 'green' },
  paused: { children: '‖ paused', color: 'yellow', bold: true },
  stopping: { children: '■ stopping', color: 'yellow', bold: true },
  abandoned: { children: '! no supervisor', color: 'red', bold: true },
  ended: { children: '○ run ended', dimColor: true },
  none: { children: '○ no run', dimColor: true },
};

const CAPTION_BAR: BoxProps['borderStyle'] = {
  left: '▌',
  right: '',
  top: '',
  bottom: '',
  topLeft: '',
  topRight: '',
  bottomLeft: '',
  bottomRight: '',
};

/** Shows the target and the run on as few rows as they fit. On a very small screen its last rows give way. */
export function Header({ run, isDemo, width }: { run: RunSummary; isDemo: boolean; width: number }): ReactNode {
  const isWide = width >= WIDE;
  return (
    <Box flexDirection="column" overflowY="hidden">
      <Box flexShrink={0} flexWrap="wrap" columnGap={isWide ? 3 : 2}>
        {isWide && (
          <Text bold inverse>
            {' Laneway '}
          </Text>
        )}
        {run.target && (
          <Box width={2 + Math.min(span(run.target).width, Math.floor(width / 3))}>
            <Text>
              <Text dimColor>→ </Text>
              <Text bold>{run.target}</Text>
            </Text>
          </Box>
        )}
        <Text {...RUN_STATES[run.status]} />
        <Text>
          width {run.parallel} <Text dimColor>({run.limit})</Text>
        </Text>
        {run.total > 0 && (
          <Text>
            {isWide && <ProgressBar share={run.landed / run.total} />}
            {run.landed}/{run.total} landed
          </Text>
        )}
        {run.elapsed && <Text>{run.elapsed}</Text>}
        {run.spend && (
          <Text color={run.isOverBudget ? 'red' : undefined} bold={run.isOverBudget}>
            {run.spend}
          </Text>
        )}
        {isDemo && <Text color="magenta">scripted agent</Text>}
        {run.quota.map(({ agent, timeLeft }) => (
          <Text key={agent} color="yellow" bold>
            {agent} quota: {timeLeft} left
          </Text>
        ))}
      </Box>
    </Box>
  );
}

function ProgressBar({ share }: { share: number }): ReactNode {
  const filled = Math.floor(share * PROGRESS_BAR_WIDTH);
  return (
    <>
      <Text color="green">{'━'.repeat(filled)}</Text>
      <Text dimColor>{'┄'.repeat(PROGRESS_BAR_WIDTH - filled)} </Text>
    </>
  );
}

interface CaptionsProps {
  captions: readonly string[];
  width: number;
  height: number;
}

/** Shows the demo's newest captions that fit whole. Its height is fixed so that the panels stand still. */
export function Captions({ captions, width, height }: CaptionsProps): ReactNode {
  const wrapped = captions.map((text, index) =>
    wrap(index === captions.length - 1 ? line(text, 'magenta', 'bold') : line(text, 'dim'), width - 3),
  );
  while (wrapped.length > 1 && wrapped.flat().length > height) wrapped.shift();
  return (
    <Box
      flexDirection="column"
      flexShrink={0}
      height={height}
      marginLeft={1}
      paddingLeft={1}
      borderStyle={CAPTION_BAR}
      borderColor={colourOrNone('magenta')}
      borderTop={false}
      borderRight={false}
      borderBottom={false}
    >
      <Rows lines={wrapped.flat().slice(0, height)} />
    </Box>
  );
}
