import { Box } from 'ink';
import type { ReactNode } from 'react';
import type { Lane } from '../model/lane.ts';
import type { MergeQueue, TaskCounts } from '../model/summary.ts';
import { join, type Line, line, type Style, span, widthOf } from '../model/text.ts';
import { LaneTable } from './lane-table.tsx';
import { type Frame, innerWidth, LABEL_MARGINS, Panel } from './panel.tsx';
import { Text } from './text.tsx';

interface LanesPanelProps {
  frame: Frame;
  height: number;
  /** Only the lanes that are in sight. */
  lanes: Lane[];
  selectedId: string | undefined;
  /** The place of the selected lane among those that match the filter. */
  position: { index: number; total: number };
  filter: string;
  counts: TaskCounts;
  queue: MergeQueue;
}

const GAP = span('  ');

/** The list of tasks, with their counts in its upper border and the merge queue in its lower one. */
export function LanesPanel(props: LanesPanelProps): ReactNode {
  const { frame, height, lanes, selectedId, position, filter, counts, queue } = props;
  const name = join([line('Lanes', 'bold'), line(filter && `filter: ${filter}`, 'yellow', 'bold')], GAP);
  const place = position.total > height ? line(`${position.index + 1} of ${position.total}`, 'dim') : [];
  const room = frame.width - LABEL_MARGINS - widthOf([...name, GAP, ...place]);
  const title = join([name, countsLabel(counts, room)], GAP);
  return (
    <Panel frame={frame} top={[title, place]} bottom={[queueLabel(queue), []]} height={height}>
      {lanes.length > 0 ? (
        <LaneTable lanes={lanes} selectedId={selectedId} width={innerWidth(frame)} />
      ) : (
        <Text dimColor>No task matches the filter. Esc clears it.</Text>
      )}
    </Panel>
  );
}

/** Takes the place of both panels while the board has no task. */
export function WelcomePanel({ frame }: { frame: Frame }): ReactNode {
  return (
    <Panel frame={frame} top={[line('Lanes', 'bold'), []]}>
      <Text bold>The board is empty.</Text>
      <Box flexDirection="column" marginY={1}>
        <Text wrap="wrap">
          Press{' '}
          <Text color="cyan" bold>
            a
          </Text>{' '}
          to add a task, or from a shell:
        </Text>
        <Box flexDirection="column" paddingLeft={2}>
          <Text color="cyan" wrap="wrap">
            lanes add login --paths src/auth/ --prompt "Rate-limit failed logins"
          </Text>
          <Text color="cyan">lanes add --file TODO.md</Text>
        </Box>
      </Box>
      <Text dimColor wrap="wrap">
        `lanes demo` shows a run on a scratch repository.
      </Text>
    </Panel>
  );
}

/** Lists the counts that fit in the width, with the lanes that need a person first. */
function countsLabel({ needAttention, outsidePaths, running, waiting }: TaskCounts, width: number): Line {
  const count = (number: number, words: string, ...styles: Style[]): Line[] =>
    number > 0 ? [line(`${number} ${words}`, ...styles)] : [];
  const parts = [
    ...count(needAttention, needAttention === 1 ? 'needs you' : 'need you', 'magenta', 'bold'),
    ...count(outsidePaths, 'trespassing', 'red'),
    ...count(running, 'running', 'cyan'),
    ...count(waiting, 'waiting'),
  ];
  const labels = parts.map((_, last) => join(parts.slice(0, last + 1), span(' · ', 'dim')));
  return labels.findLast((label) => widthOf(label) <= width) ?? [];
}

function queueLabel({ entries, length }: MergeQueue): Line {
  if (length === 0) return [];
  const lanes = entries.map(
    ({ id, check }, index): Line => [
      span(`${index + 1} `, 'dim'),
      span(id, 'green'),
      span(check === null ? '' : ` (verifying${check && `: ${check}`})`, 'cyan'),
    ],
  );
  const more = length > entries.length ? line(`and ${length - entries.length} more`, 'dim') : [];
  return join([line('Merge queue', 'bold'), ...lanes, more], GAP);
}
