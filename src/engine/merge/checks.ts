import { plainText } from '../../config/read-text.ts';
import { parseSettings } from '../../config/settings.ts';
import { checksOf, checksToRepeat, type Selected, skippedCheck } from '../../domain/checks.ts';
import type { TreeId, Treeish } from '../../domain/ids.ts';
import type { Check } from '../../domain/records.ts';
import { type CheckSpec, SETTINGS_FILE } from '../../domain/settings.ts';
import { isIn, laneOf, proofOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { commitsBetween, readFileAt } from '../../git/commits.ts';
import type { FailedCommand } from '../../pass/commands.ts';
import { LanesError } from '../../support/errors.ts';
import { oneLine, shellQuote } from '../../support/text.ts';
import { tryCommit } from '../checks/commit-alone.ts';
import { stageResults } from '../checks/results.ts';
import type { Stage, StageCheck } from '../checks/stage-job.ts';
import { targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import type { Combination, Parent } from './combine.ts';
import type { MergeContext } from './types.ts';

export interface PlannedCheck {
  check: CheckSpec;
  /** Set when the check belongs to another task. */
  of?: string;
  /** Explains why the check runs, if it is not in the current settings. */
  origin?: string;
}

/**
 * Returns a candidate's checks. They come from the settings, the task, the lane's proof, the
 * target's committed settings, and the tasks that landed after the lane began. A revert has no `task`.
 */
export async function planChecks(
  ws: Pick<Workspace, 'repo' | 'board' | 'settings' | 'git'>,
  task: Task | undefined,
  parent: Parent,
  { tree, changes }: Pick<Combination, 'tree' | 'changes'>,
): Promise<PlannedCheck[]> {
  const { board, settings } = ws;
  const checks: PlannedCheck[] = [];
  const add = (specs: readonly CheckSpec[], about?: Omit<PlannedCheck, 'check'>): void =>
    void checks.push(...specs.map((check) => ({ check, ...about })));
  add(task ? checksOf(task.spec, settings) : settings.verify);
  const ofTarget = `That check is in the ${SETTINGS_FILE} that ${targetOf(ws)} has committed.`;
  add(await committedChecks(ws, parent.commit), { origin: ofTarget });
  if (changes.some(({ path }) => path === SETTINGS_FILE)) {
    add(await committedChecks(ws, tree), { origin: `That check is in the ${SETTINGS_FILE} that would land.` });
  }
  if (!task) return checks;

  const proof = board.history(task).findLast((pass) => !pass.fault && pass.tree === proofOf(task)?.tree);
  const again = `To prove it under today's checks alone, run \`lanes finish ${shellQuote(task.id)}\`.`;
  add(proof?.checks.flatMap(({ command, skipped }) => (skipped === 'paths' ? [] : command)) ?? [], {
    origin: `The lane was proved by that check. ${again}`,
  });
  const earlier = settings.merge.recheck ? await landedSince(ws, task, parent) : [];
  return [
    ...checks,
    ...checksToRepeat(
      task.spec,
      earlier.map(({ spec }) => spec),
    ),
  ];
}

/** An invalid file contributes no checks. Its errors are reported when someone runs Laneway with it. */
async function committedChecks(
  { git, repo, settings }: Pick<Workspace, 'repo' | 'settings' | 'git'>,
  at: Treeish,
): Promise<CheckSpec[]> {
  const text = await readFileAt(git, at, SETTINGS_FILE);
  if (text === undefined || text === settings.source?.text) return [];
  try {
    return parseSettings(plainText(text), SETTINGS_FILE, repo.checkout).verify;
  } catch (error) {
    if (!(error instanceof LanesError)) throw error;
    return [];
  }
}

async function landedSince({ board, git, settings }: MergeContext, task: Task, parent: Parent): Promise<Task[]> {
  const { base } = laneOf(task);
  const since = await commitsBetween(git, base, parent.commit);
  // A retry moves the base past the task whose check the lane broke, so landings are also selected by time.
  const landings =
    task.progress.passesBefore > 0 ? board.landings.all().filter(({ at }) => at > (task.startedAt ?? at)) : [];
  // A forge makes the commit that lands.
  const ofForge = settings.land === 'pr' && since.length > 0 ? board.landings.all() : [];
  const merged = new Map(ofForge.map((landing) => [landing.rewrittenAs, landing]));
  const others = [
    ...landings.sort((a, b) => a.at - b.at).map((landing) => board.task(landing.task)),
    ...since.flatMap((commit) => {
      const landing = board.landings.get(commit) ?? merged.get(commit);
      return parent.ahead.get(commit) ?? (landing ? board.task(landing.task) : []);
    }),
  ];
  return others.filter((other) => !isIn(other, 'reverted'));
}

/** Returns a record for every check if none needs to run, because each is skipped or has passed on this very change. */
export function settledChecks(
  ws: Workspace,
  selected: readonly Selected<PlannedCheck>[],
  { tree, parent }: Pick<CheckRun, 'tree' | 'parent'>,
): Check[] | undefined {
  const checks = selected.map((each) => {
    if (each.skipped) return skippedCheck(each, tree);
    const known = stageResults(ws).get(tree, each.command);
    return known && !known.failed && known.base === parent.commit ? known.check : undefined;
  });
  return checks.every((check) => check !== undefined) ? checks : undefined;
}

interface CheckRun {
  task: Task;
  /** The candidate's tree, and the commit that it was built on. */
  tree: TreeId;
  parent: Parent;
  signal: AbortSignal;
  log: (name: string, activity: string) => string;
}

const stageCheck = ({ command, of }: Selected<PlannedCheck>, index: number): StageCheck => ({
  command,
  name: `check-${index + 1}`,
  mayFail: of !== undefined,
});

export function checksToRun(selected: readonly Selected<PlannedCheck>[]): StageCheck[] {
  return selected.flatMap((each, index) => (each.skipped ? [] : stageCheck(each, index)));
}

/** Stops at the first failure, but leaves out another task's check if it also fails without this lane. */
export async function runPlannedChecks(
  ws: Workspace,
  stage: Stage,
  selected: readonly Selected<PlannedCheck>[],
  run: CheckRun,
): Promise<{ checks: Check[]; red?: FailedCommand & Omit<PlannedCheck, 'check'> }> {
  const { task, tree, parent, signal } = run;
  const settled = settledChecks(ws, selected, run);
  if (settled) return { checks: settled };
  const checks: Check[] = [];
  for (const [index, each] of selected.entries()) {
    const { command, of, origin } = each;
    if (each.skipped) {
      checks.push(skippedCheck(each, tree));
      continue;
    }
    const wanted = stageCheck(each, index);
    const { check, failed } = await stage.check(wanted);
    const log = (): string => run.log(`${wanted.name}-without`, oneLine(command));
    const without =
      failed && of && (await tryCommit(ws, { task, commands: [command], at: parent, signal, log: log() }));
    if (without && !without.isSetup) {
      ws.board.note(
        task.id,
        `The check \`${oneLine(command, 120)}\` of ${of} fails without this lane too, so it does not count.`,
      );
      stageResults(ws).add({ check, failed, base: parent.commit });
      continue;
    }
    checks.push(check);
    if (failed) return { checks, red: { ...failed, of, origin } };
  }
  return { checks };
}
