import type { BoardStatus, TaskStatus } from '../../api/index.ts';
import { formatCost, formatDuration, oneLine } from '../../support/text.ts';
import { type Line, nextStepLine, styled, table } from './output.ts';
import { stateLabel, summaryOf } from './tasks.ts';

const MAX_NEXT_STEPS = 8;

const canStart = ({ state, waitingOn }: TaskStatus): boolean =>
  state === 'todo' && waitingOn.every(({ why }) => why === 'quota');

export function statusLines({ tasks, target, parallel, limit, run, quota, redTarget }: BoardStatus): Line[] {
  if (tasks.length === 0) return ['The board is empty. Add a task with `lanes add`, or see `lanes demo`.'];
  const spend = run?.budget ? ` (${formatCost(run.costUsd ?? 0)} of ${formatCost(run.budget)})` : '';
  const isLive = run && run.status !== 'ended';
  const header = [
    `Target ${target}`,
    `width ${parallel} (${limit})`,
    isLive ? `run ${run.id} is ${run.status}${spend}` : 'no run',
    ...quota.map(({ agent, until }) => `${agent} waits ${formatDuration(until - Date.now())} for its quota`),
  ];
  const rows = tasks.map((task) => [
    styled('bold', task.id),
    stateLabel(task),
    task.state === 'running' || task.state === 'failed' ? `pass ${task.allowance.pass}/${task.allowance.of}` : '',
    task.changes?.files ? `+${task.changes.added} -${task.changes.removed}` : '',
    task.costUsd === null ? '' : formatCost(task.costUsd),
    summaryOf(task) || styled('dim', task.title === task.id ? '' : oneLine(task.title, 80)),
  ]);
  const needsRun = (!isLive || run.status === 'abandoned') && tasks.some(canStart);
  const next = [
    ...tasks.flatMap((task) => task.next ?? []).slice(0, MAX_NEXT_STEPS),
    ...(needsRun ? ['lanes run'] : []),
  ];
  const red = redTarget ? [styled('red', `The target is red. ${redTarget}`)] : [];
  return [
    `${header.join(', ')}.`,
    ...red,
    '',
    ...table(rows),
    ...(next.length > 0 ? [''] : []),
    ...next.map(nextStepLine),
  ];
}
