import { awaitsChecks, landsByItself } from '../../domain/merge-queue.ts';
import { failureOf, isFinished, isIn } from '../../domain/state.ts';
import { signatureOf } from '../../domain/stop-rules.ts';
import type { Task } from '../../domain/task.ts';
import type { Board } from '../../store/board.ts';
import { callingTask } from '../../store/owners.ts';
import { hasLiveRun } from '../../store/runs.ts';
import { escapeRegExp } from '../../support/text.ts';
import type { Project } from '../project.ts';
import type { ReportEntry } from './report-entry.ts';

/**
 * In the order of the list. `blocked` waits for a task that will never land, `target` for a fix that no task is to
 * make, and `queued` for a run, because the one that had it is over.
 */
const WHYS = [
  'question',
  'failed',
  'ready',
  'pull-request',
  'open',
  'cancelled',
  'blocked',
  'target',
  'queued',
] as const;

const ADD_FIX = 'lanes add fix-target --fixes-target --prompt "Make the checks pass again"';

/** A task to which nothing more happens until a person acts. */
export interface Need extends ReportEntry {
  why: (typeof WHYS)[number];
  next: string;
  /** The first task that is listed for the same cause, if that is another one. */
  sameAs: string | null;
}

/** Lists what needs a person on the whole board, whichever run it came from. */
export function needsOn({ board, settings }: Project, entryOf: (task: Task) => ReportEntry): Need[] {
  // The commands are for the user, so an agent that reads the report is not told to run them.
  if (callingTask(board) !== undefined) return [];
  const isLive = hasLiveRun(board);
  const hasFixer = board.tasks().some((task) => task.spec.fixesTarget && !isFinished(task));
  const tasks = board
    .tasks()
    .filter((task) => !task.status.lease && !(isLive && (landsByItself(task, settings) || awaitsChecks(task))));
  const causeOf = failureSignatures(board, tasks);
  const firsts = new Map<string, string>();

  const needs = tasks.flatMap((task): Need[] => {
    const entry = entryOf(task);
    const { why, next } = needOf(task, entry, hasFixer) ?? {};
    if (!why || !next) return [];
    const cause = why === 'failed' ? causeOf(task) : why === 'target' || why === 'queued' ? why : `task ${task.id}`;
    const sameAs = firsts.get(cause) ?? null;
    firsts.set(cause, sameAs ?? task.id);
    return [{ ...entry, why, next, sameAs }];
  });
  return needs.sort((a, b) => WHYS.indexOf(a.why) - WHYS.indexOf(b.why));
}

function needOf(
  task: Task,
  entry: ReportEntry,
  hasFixer: boolean,
): { why: Need['why']; next: string | null } | undefined {
  const { state, question, waitingOn, next } = entry;
  switch (state) {
    case 'failed':
      return { why: question ? 'question' : state, next };
    case 'submitted':
      return { why: 'pull-request', next: next ?? 'lanes sync' };
    case 'ready':
    case 'open':
    case 'cancelled':
      return { why: state, next };
    case 'todo':
      // A task that no run has taken yet is no news.
      if (waitingOn.length === 0) return task.run === null ? undefined : { why: 'queued', next };
      if (!next && !hasFixer && waitingOn.some(({ why }) => why === 'target')) return { why: 'target', next: ADD_FIX };
      return { why: 'blocked', next };
    default:
      return { why: 'blocked', next };
  }
}

/** Failures have one signature if they have the same words and output, apart from tasks' names, items, times and folders. */
function failureSignatures(board: Board, tasks: readonly Task[]): (task: Task) => string {
  const failed = tasks.filter((task) => isIn(task, 'failed'));
  const names = failed.flatMap(({ id, lane, spec }) => [id, lane?.worktree ?? [], spec.member?.item ?? []].flat());
  const longestFirst = names.sort((a, b) => b.length - a.length).map(escapeRegExp);
  const anyName = new RegExp(`(?<!\\w)(${longestFirst.join('|')})(?!\\w)`, 'g');
  return (task) => {
    const { reason = 'bug', detail = '' } = failureOf(task) ?? {};
    // These two reasons say only how a lane stopped. What went wrong is in its last pass.
    const last = reason === 'stale' || reason === 'repeat' ? board.history(task).at(-1)?.fault : null;
    const text = last ? `${last.summary}\n${last.evidence}` : detail;
    return signatureOf({ reason: last?.reason ?? reason, summary: text.replace(anyName, ''), evidence: '' });
  };
}
