import type { RunStatus } from '../../api/status.ts';
import { formatCost } from '../../support/text.ts';
import type { Cockpit } from '../model/cockpit.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { cut, flow } from '../text/fit.ts';
import { type Line, line, span } from '../text/line.ts';
import { clockTime } from './states.ts';

const BAR_WIDTH = 12;
const ROOMY = 100;
const MOST_ROWS = 3;

/** The target, the run, its width, progress, time and spend, on as few rows as they fit. */
export function headerLines(
  { snapshot, host }: Pick<Cockpit, 'snapshot' | 'host'>,
  width: number,
  now: number,
): Line[] {
  const { target, parallel, limit, run, quota } = snapshot;
  const isRoomy = width >= ROOMY;
  const parts: Line[] = [
    isRoomy ? line(' Laneway ', 'bold', 'inverse') : [],
    target === null ? [] : [span('→ ', 'dim'), ...cut(line(target, 'bold'), Math.floor(width / 3))],
    runState(run),
    [span(`width ${parallel}`), span(` (${limit})`, 'dim')],
    progress(snapshot, isRoomy),
    run ? line(clockTime((run.endedAt ?? now) - run.startedAt)) : [],
    run ? spend(run) : [],
    host === 'demo' ? line('scripted agent', 'magenta') : [],
    ...quota.map(({ agent, until }) => line(`${agent} quota: ${clockTime(until - now)} left`, 'yellow', 'bold')),
  ];
  return flow(parts, span(isRoomy ? '   ' : '  '), width).slice(0, MOST_ROWS);
}

function runState(run: RunStatus | null): Line {
  switch (run?.status) {
    case 'running':
      return line('● running', 'green');
    case 'paused':
      return line('‖ paused', 'yellow', 'bold');
    case 'stopping':
      return line('■ stopping', 'yellow', 'bold');
    case 'abandoned':
      return line('! no supervisor', 'red', 'bold');
    default:
      return line(run ? '○ run ended' : '○ no run', 'dim');
  }
}

function progress({ tasks }: Snapshot, withBar: boolean): Line {
  const count = (...states: string[]): number => tasks.filter(({ state }) => states.includes(state)).length;
  const total = tasks.length - count('dropped', 'reverted');
  if (total === 0) return [];
  const landed = count('merged');
  const filled = Math.floor((landed / total) * BAR_WIDTH);
  const bar = [span('━'.repeat(filled), 'green'), span(`${'┄'.repeat(BAR_WIDTH - filled)} `, 'dim')];
  return [...(withBar ? bar : []), span(`${landed}/${total} landed`)];
}

function spend({ costUsd, budget }: RunStatus): Line {
  if (budget === null) return costUsd === null ? [] : line(formatCost(costUsd));
  const text = `${costUsd === null ? '$?' : formatCost(costUsd)} of ${formatCost(budget)}`;
  return (costUsd ?? 0) >= budget ? line(text, 'red', 'bold') : line(text);
}
