import { plainText } from '../../config/read-text.ts';
import { parseSettings } from '../../config/settings.ts';
import { checksOf } from '../../domain/choices.ts';
import type { TreeId, Treeish } from '../../domain/ids.ts';
import type { Check } from '../../domain/records.ts';
import { SETTINGS_FILE } from '../../domain/settings.ts';
import { isIn, laneOf, proofOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { commitsBetween, readFileAt } from '../../git/commits.ts';
import type { CommandOptions, FailedCommand } from '../../pass/commands.ts';
import { runCheck, runChecks } from '../../pass/commands.ts';
import { LanesError } from '../../support/errors.ts';
import { oneLine, shellQuote } from '../../support/text.ts';
import { targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { setUp } from '../worktrees/setup.ts';
import { onStage } from '../worktrees/stage.ts';
import type { Combination, Parent } from './combine.ts';
import type { MergeContext } from './types.ts';

export interface PlannedCheck {
  command: string;
  /** Set when the check belongs to another task. */
  of?: string;
  /** Explains why the check runs, if it is not in the current settings. */
  origin?: string;
}

/**
 * Returns a candidate's checks, without duplicates. They come from the settings, the task, the lane's proof, the
 * target's committed settings, and the tasks that landed after the lane began. A revert has no `task`.
 */
export async function planChecks(
  ws: Pick<Workspace, 'repo' | 'board' | 'settings' | 'git'>,
  task: Task | undefined,
  parent: Parent,
  { tree, changes }: Pick<Combination, 'tree' | 'changes'>,
): Promise<PlannedCheck[]> {
  const { board, settings } = ws;
  const checks = new Map<string, PlannedCheck>();
  const add = (commands: readonly string[], about?: Omit<PlannedCheck, 'command'>): void => {
    for (const command of commands) if (!checks.has(command)) checks.set(command, { command, ...about });
  };
  add(task ? checksOf(task.spec, settings) : settings.verify);
  const ofTarget = `That check is in the ${SETTINGS_FILE} that ${targetOf(ws)} has committed.`;
  add(await committedChecks(ws, parent.commit), { origin: ofTarget });
  if (changes.some(({ path }) => path === SETTINGS_FILE)) {
    add(await committedChecks(ws, tree), { origin: `That check is in the ${SETTINGS_FILE} that would land.` });
  }
  if (!task) return [...checks.values()];

  const proof = board.history(task).findLast((pass) => !pass.fault && pass.tree === proofOf(task)?.tree);
  const again = `To prove it under today's checks alone, run \`lanes finish ${shellQuote(task.id)}\`.`;
  add(proof?.checks.map(({ command }) => command) ?? [], { origin: `The lane was proved by that check. ${again}` });
  for (const { id, spec } of await landedSince(ws, task, parent)) add(spec.verify, { of: id });
  return [...checks.values()];
}

/** An invalid file contributes no checks. Its errors are reported when someone runs Laneway with it. */
async function committedChecks(
  { git, repo, settings }: Pick<Workspace, 'repo' | 'settings' | 'git'>,
  at: Treeish,
): Promise<string[]> {
  const text = await readFileAt(git, at, SETTINGS_FILE);
  if (text === undefined || text === settings.source?.text) return [];
  try {
    return parseSettings(plainText(text), SETTINGS_FILE, repo.checkout).verify;
  } catch (error) {
    if (!(error instanceof LanesError)) throw error;
    return [];
  }
}

async function landedSince({ board, git }: MergeContext, task: Task, parent: Parent): Promise<Task[]> {
  const { base } = laneOf(task);
  const since = await commitsBetween(git, base, parent.commit);
  // A retry moves the base past the task whose check the lane broke, so landings are also selected by time.
  const landings =
    task.progress.passesBefore > 0 ? board.landings.all().filter(({ at }) => at > (task.startedAt ?? at)) : [];
  const others = [
    ...landings.sort((a, b) => a.at - b.at).map((landing) => board.task(landing.task)),
    ...since.flatMap((commit) => {
      const landing = board.landings.get(commit);
      return parent.ahead.get(commit) ?? (landing ? board.task(landing.task) : []);
    }),
  ];
  return others.filter((other) => !isIn(other, 'reverted'));
}

interface CheckRun {
  task: Task;
  /** The candidate's tree. `parent` is the commit that it was built on. */
  tree: TreeId;
  parent: Parent;
  signal: AbortSignal;
  log: (name: string, activity: string) => string;
}

/** Stops at the first failure, but skips another task's check if it also fails without this lane. */
export async function runPlannedChecks(
  ws: Workspace,
  options: CommandOptions,
  planned: readonly PlannedCheck[],
  run: CheckRun,
): Promise<{ checks: Check[]; red?: FailedCommand & PlannedCheck }> {
  const checks: Check[] = [];
  for (const [index, { command, of, origin }] of planned.entries()) {
    const log = (suffix = ''): string => run.log(`check-${index + 1}${suffix}`, oneLine(command));
    const ran = await runChecks(options, [command], run.tree, () => log());
    if (ran.failed && of !== undefined && (await failsOnParent(ws, command, run, log('-without')))) {
      const text = `The check \`${oneLine(command, 120)}\` of ${of} fails without this lane too, so it does not count.`;
      ws.board.emit({ type: 'note', task: run.task.id, text });
      continue;
    }
    checks.push(...ran.checks);
    if (ran.failed) return { checks, red: { ...ran.failed, of, origin } };
  }
  return { checks };
}

function failsOnParent(
  ws: Workspace,
  command: string,
  { task, parent, signal }: CheckRun,
  log: string,
): Promise<boolean> {
  return onStage(ws, task, { commit: parent.commit, signal }, async (options, worktree) => {
    const setupFailure = await setUp(ws, options, worktree, parent, () => log);
    return !setupFailure && (await runCheck(options, command, log)) !== undefined;
  });
}
