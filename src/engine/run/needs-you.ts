import { awaitsChecks, landsByItself } from '../../domain/merge-queue.ts';
import { failureOf, isIn, stateOf } from '../../domain/state.ts';
import { signatureOf } from '../../domain/stop-rules.ts';
import type { Task } from '../../domain/task.ts';
import type { Board } from '../../store/board.ts';
import { callingTask, isOwnerAlive } from '../../store/owners.ts';
import { currentRun } from '../../store/runs.ts';
import { escapeRegExp } from '../../support/text.ts';
import type { Project } from '../project.ts';
import type { ReportEntry } from './report-entry.ts';

/** In the order of the list. `blocked` is a task that waits for something that will not come by itself. */
const WHYS = ['question', 'failed', 'ready', 'pull-request', 'open', 'cancelled', 'blocked'] as const;

/** A task to which nothing more happens until a person acts. */
export interface Need extends ReportEntry {
  why: (typeof WHYS)[number];
  next: string;
  /** The first task that failed in the same way, if that is another one. */
  sameAs: string | null;
}

/** Lists what needs a person on the whole board, whichever run it came from. */
export function needsOn({ board, settings }: Project, entryOf: (task: Task) => ReportEntry): Need[] {
  // The commands are for the user, so an agent that reads the report is not told to run them.
  if (callingTask(board) !== undefined) return [];
  const isLive = isOwnerAlive(board, currentRun(board)?.supervisor ?? null);
  const tasks = board.tasks().filter((task) => !task.status.lease);
  const sameAs = failuresWithOneCause(board, tasks);
  const needs = tasks.flatMap((task): Need[] => {
    if (isLive && (landsByItself(task, settings) || awaitsChecks(task))) return [];
    const entry = entryOf(task);
    const next = entry.next ?? (isIn(task, 'submitted') ? 'lanes sync' : null);
    // A task that only waits its turn is no news.
    if (next === null || (isIn(task, 'todo') && entry.detail === null)) return [];
    return [{ ...entry, why: whyOf(task), next, sameAs: sameAs.get(task.id) ?? null }];
  });
  return needs.sort((a, b) => WHYS.indexOf(a.why) - WHYS.indexOf(b.why));
}

function whyOf(task: Task): Need['why'] {
  const state = stateOf(task);
  if (state === 'failed') return failureOf(task)?.question ? 'question' : state;
  if (state === 'submitted') return 'pull-request';
  return state === 'ready' || state === 'open' || state === 'cancelled' ? state : 'blocked';
}

/** Maps each failed task to the first whose failure has the same words and output, apart from names, times and folders. */
function failuresWithOneCause(board: Board, tasks: readonly Task[]): Map<string, string> {
  const failed = tasks.filter((task) => isIn(task, 'failed') && !failureOf(task)?.question);
  const names = failed.flatMap(({ id, lane }) => [id, ...(lane?.worktree ? [lane.worktree] : [])]);
  const longestFirst = names.sort((a, b) => b.length - a.length).map(escapeRegExp);
  const anyName = new RegExp(`(?<!\\w)(${longestFirst.join('|')})(?!\\w)`, 'g');
  const firsts = new Map<string, string>();
  const sameAs = new Map<string, string>();
  for (const task of failed) {
    const { reason = 'bug', detail = '' } = failureOf(task) ?? {};
    // These two reasons say only how a lane stopped. What went wrong is in its last pass.
    const lastFault = reason === 'stale' || reason === 'repeat' ? board.history(task).at(-1)?.fault : null;
    const summary = lastFault ? `${lastFault.summary}\n${lastFault.evidence}` : detail;
    const key = signatureOf({
      reason: lastFault?.reason ?? reason,
      summary: summary.replace(anyName, ''),
      evidence: '',
    });
    const first = firsts.get(key);
    if (first) sameAs.set(task.id, first);
    else firsts.set(key, task.id);
  }
  return sameAs;
}
