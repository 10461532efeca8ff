import { shellQuote } from '../support/text.ts';
import type { TreeId } from './ids.ts';
import { matches } from './paths/path-set.ts';
import { resolvePaths } from './paths/resolve.ts';
import { treeOf } from './paths/tree.ts';
import type { Check } from './records.ts';
import type { CheckSpec, Settings, TaskSpec } from './settings.ts';

// Which checks a change must pass.

export function commandOf(check: CheckSpec): string {
  return typeof check === 'string' ? check : check.run;
}

export function withCommand(check: CheckSpec, run: string): CheckSpec {
  return typeof check === 'string' ? run : { ...check, run };
}

export function commandsOf(checks: readonly CheckSpec[]): string[] {
  return [...new Set(checks.map(commandOf))];
}

/**
 * Returns the project's checks followed by the task's. A read-only task has no change to check. A task that fixes the
 * target skips none of the project's, since any of them may be the one that fails.
 */
export function checksOf(spec: TaskSpec, settings: Settings): CheckSpec[] {
  if (spec.readOnly) return [];
  return [...(spec.fixesTarget ? commandsOf(settings.verify) : settings.verify), ...ownChecksOf(spec)];
}

/**
 * Returns the checks that a task adds. Results are kept by command, and other tasks run these checks too, so a command
 * has to carry its item with it.
 */
function ownChecksOf({ verify, member }: Pick<TaskSpec, 'verify' | 'member'>): CheckSpec[] {
  if (!member) return verify;
  const prefix = `export LANES_ITEM=${shellQuote(member.item)}; `;
  return verify.map((check) => withCommand(check, prefix + commandOf(check)));
}

/**
 * Returns the own checks that a task's merge repeats for the tasks that landed meanwhile. Their number must not grow
 * with the square of a group's size, so siblings are left out, and a check that does not name the item counts once.
 */
export function checksToRepeat(spec: TaskSpec, landed: readonly TaskSpec[]): { check: CheckSpec; of: string }[] {
  const seen = new Set(spec.verify.map((check) => JSON.stringify(check)));
  return landed.flatMap(({ id, verify, member }) => {
    if (member && member.group === spec.member?.group) return [];
    const isNew = (check: CheckSpec): boolean =>
      commandOf(check).includes('LANES_ITEM') || !seen.has(JSON.stringify(check));
    const checks = member ? verify.filter(isNew) : verify;
    for (const check of verify) seen.add(JSON.stringify(check));
    return ownChecksOf({ verify: checks, member }).map((check) => ({ check, of: id }));
  });
}

/**
 * Returns the commands that prove that a task needs no change. No changed file can select them, and no merge follows.
 * Only a task that names its paths and has another check leaves out the project's checks for particular paths.
 */
export function checksWithoutChange(spec: TaskSpec, settings: Settings): string[] {
  const general = [
    ...settings.verify.filter((check) => typeof check === 'string' || !check.paths),
    ...ownChecksOf(spec),
  ];
  return commandsOf(spec.paths.length > 0 && general.length > 0 ? general : checksOf(spec, settings));
}

/** Returns true if the task makes a change, and no check is set for it. */
export function hasNoCheck(spec: TaskSpec, settings: Settings): boolean {
  return !spec.readOnly && checksOf(spec, settings).length === 0;
}

/** `skipped` is set when the check does not run. */
export type Selected<T> = T & Pick<Check, 'command' | 'skipped'>;

/** Returns one entry for each command, in order. A command runs if any of its entries applies to the change. */
export function selectChecks<T extends { check: CheckSpec }>(
  entries: readonly T[],
  changed: readonly string[],
  place: 'lane' | 'stage',
): Selected<T>[] {
  const selected = new Map<string, Selected<T>>();
  const rank = ({ skipped }: Selected<T>): number => [undefined, 'merge', 'paths'].indexOf(skipped);
  for (const entry of entries) {
    const command = commandOf(entry.check);
    const next = { ...entry, command, skipped: whySkipped(entry.check, changed, place) };
    const earlier = selected.get(command);
    if (!earlier || rank(next) < rank(earlier)) selected.set(command, next);
  }
  return [...selected.values()];
}

function whySkipped(check: CheckSpec, changed: readonly string[], place: 'lane' | 'stage'): Check['skipped'] {
  if (typeof check === 'string') return undefined;
  const paths = check.paths && resolvePaths(check.paths, treeOf(changed));
  if (paths && !changed.some((file) => matches(paths, file))) return 'paths';
  return place === 'lane' ? check.at : undefined;
}

export function skippedCheck({ command, skipped }: Pick<Check, 'command' | 'skipped'>, tree: TreeId): Check {
  return { command, exitCode: null, tree, log: null, skipped };
}

export function hasFailed({ exitCode, skipped }: Check): boolean {
  return exitCode !== 0 && !skipped;
}

/** Returns true if there are checks, and the change touches the paths of none. */
export function noneApplies(checks: readonly Check[]): boolean {
  return checks.length > 0 && checks.every(({ skipped }) => skipped === 'paths');
}

/** Returns the words for a check's result. */
export function describeCheck({ exitCode, skipped, flaky }: Check): string {
  if (skipped) return skipped === 'paths' ? 'skipped (paths)' : 'skipped (at: merge)';
  if (exitCode !== 0) return `failed (${exitCode ?? 'timed out'})`;
  return flaky ? 'flaky (failed, then passed)' : 'passed';
}
