import type { TaskDetail } from '../../api/status.ts';
import { describeWait } from '../../domain/plan/describe-wait.ts';
import { listSome } from '../../support/text.ts';
import { STATE_SIGNS, styleOf } from '../lines/states.ts';
import { type Line, line, span } from '../text/line.ts';
import { indented, section, spaced } from './blocks.ts';

/** What follows a task's log: how it ended or what it waits for. A task with no log yet shows what it is to do. */
export function outcomeLines(task: TaskDetail): Line[] {
  if (task.logs.length === 0) {
    const paths = listSome(task.paths, 12) || 'None declared, so it runs alone';
    const brief = task.run === null ? section('Prompt', indented(task.prompt)) : section('Command', indented(task.run));
    return spaced(brief, section('Paths', indented(paths)), standing(task));
  }
  const lines = standing(task);
  return lines.length > 0 ? [[], ...lines] : [];
}

function standing({ state, phase, reason, detail, refusal, waitingOn, next, commit, worktree }: TaskDetail): Line[] {
  if (phase !== null || state === 'running') return [];
  if (state === 'todo')
    return section('Waits for', waitingOn.length > 0 ? indented(listSome(waitingOn.map(describeWait), 12)) : []);
  const about =
    state === 'merged' ? `as ${commit?.slice(0, 8)}` : state === 'open' ? `in ${worktree}` : detail?.split('\n', 1)[0];
  const label = `${STATE_SIGNS[state]} ${state}${state === 'failed' ? ` (${reason})` : ''} `;
  return [
    [span(label, styleOf(state), 'bold'), span(about ?? '')],
    ...(refusal ? [line(`! ${refusal.message}`, 'red'), line(`  ${refusal.fix}`)] : []),
    ...(next && !refusal ? [line(`→ ${next}`, 'dim')] : []),
  ];
}
