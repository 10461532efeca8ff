import type { Added } from '../../api/add.ts';
import type { TaskStatus } from '../../api/status.ts';
import { STATE_COLOURS } from '../../api/wording.ts';
import { describeWait } from '../../domain/plan/describe-wait.ts';
import { describeCollision } from '../../store/collisions.ts';
import { listSome, oneLine } from '../../support/text.ts';
import { type Line, type Styled, styled, warningLine } from './output.ts';

export function stateLabel({
  state,
  phase,
  reason,
  lost,
}: Pick<TaskStatus, 'state' | 'phase' | 'reason' | 'lost'>): Styled {
  const qualifier = state === 'failed' ? reason : lost ? 'by hand' : phase;
  return styled(STATE_COLOURS[state], qualifier ? `${state} (${qualifier})` : state);
}

/** The one thing most worth knowing about a task now. */
export function situationOf(task: TaskStatus): string {
  const { state, waitingOn, collisions, refusal, detail, activity, unverified } = task;
  if (waitingOn.length > 0) return `waits for ${listSome(waitingOn.map(describeWait), 3)}`;
  if (state === 'running' && collisions.length > 0)
    return `outside its paths: ${listSome(collisions.map(describeCollision), 2)}`;
  if (state === 'ready' && unverified && !refusal) return 'unverified';
  return oneLine((refusal?.message ?? activity ?? (state === 'running' ? '' : detail) ?? '').split('\n')[0] ?? '', 160);
}

export function addedLines({ added, replaced, unchanged, removed, skipped, warnings }: Added): Line[] {
  const counted = (what: string, ids: string[]): string[] => (ids.length > 0 ? [`${what}: ${listSome(ids, 10)}.`] : []);
  return [
    ...counted('Added', added),
    ...counted('Replaced', replaced),
    ...counted('Already on the board', unchanged),
    ...counted('Taken off the board, as finished in the file', removed),
    ...skipped.map(({ id, why }) => `Skipped ${id}: ${why}.`),
    ...warnings.map(warningLine),
  ];
}
