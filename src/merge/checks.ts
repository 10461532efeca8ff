import type { Check, Task } from '../board/types.ts';
import { type FailedCommand, type Place, runCheck, runChecks } from '../lane/commands.ts';
import { laneOf } from '../lane/live-lane.ts';
import { setUp } from '../lane/setup.ts';
import { onStage } from '../lane/stage.ts';
import type { Workspace } from '../project/workspace.ts';
import { oneLine } from '../support/text.ts';
import { checksOf } from '../tasks/choices.ts';
import type { Parent } from './combine.ts';

export interface PlannedCheck {
  command: string;
  /** The task that it comes from, when that is another. */
  of?: string;
}

/** The project's checks, the task's, and those of the tasks that landed after this lane began. Each command once. */
export async function checksForLane(ws: Workspace, task: Task, parent: Parent): Promise<PlannedCheck[]> {
  const { board, git, settings } = ws;
  const { base } = laneOf(task);
  const since = base === parent.commit ? '' : await git.line(['rev-list', '--reverse', `${base}..${parent.commit}`]);
  // A retry moves the base past the very task whose check the lane broke, so the time counts too.
  const landings = task.passesBefore > 0 ? board.landings.all().filter(({ at }) => at > (task.startedAt ?? at)) : [];
  const others = [
    ...landings.sort((a, b) => a.at - b.at).map((landing) => board.task(landing.task)),
    ...since.split('\n').flatMap((commit) => {
      const landing = board.landings.get(commit);
      return parent.ahead.get(commit) ?? (landing ? board.task(landing.task) : []);
    }),
  ];
  const checks = new Map<string, PlannedCheck>(checksOf(task.spec, settings).map((command) => [command, { command }]));
  for (const { id, spec } of others.filter(({ state }) => state !== 'reverted')) {
    for (const command of spec.verify) if (!checks.has(command)) checks.set(command, { command, of: id });
  }
  return [...checks.values()];
}

interface CheckRun {
  task: Task;
  /** The candidate's tree, and what it was built on. */
  tree: string;
  parent: Parent;
  signal: AbortSignal;
  log: (name: string, activity: string) => string;
}

/** Stops at the first that fails, unless that is another task's check which later work had made obsolete already. */
export async function runPlannedChecks(
  place: Place,
  planned: readonly PlannedCheck[],
  run: CheckRun,
): Promise<{ checks: Check[]; red?: FailedCommand & PlannedCheck }> {
  const checks: Check[] = [];
  for (const [index, { command, of }] of planned.entries()) {
    const log = (suffix = ''): string => run.log(`check-${index + 1}${suffix}`, oneLine(command));
    const ran = await runChecks(place, [command], run.tree, () => log());
    if (ran.failed && of !== undefined && (await failsOnParent(place.ws, command, run, log('-without')))) {
      const text = `The check \`${oneLine(command, 120)}\` of ${of} fails without this lane too, so it does not count.`;
      place.ws.board.emit({ type: 'note', task: run.task.id, text });
      continue;
    }
    checks.push(...ran.checks);
    if (ran.failed) return { checks, red: { ...ran.failed, of } };
  }
  return { checks };
}

function failsOnParent(
  ws: Workspace,
  command: string,
  { task, parent, signal }: CheckRun,
  log: string,
): Promise<boolean> {
  return onStage(ws, task, { commit: parent.commit, signal }, async (place, worktree) => {
    const unready = await setUp(place, worktree, parent, () => log);
    return !unready && (await runCheck(place, command, log)) !== undefined;
  });
}
