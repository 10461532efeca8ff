import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitId, TreeId, Treeish } from '../../domain/ids.ts';
import type { Collision } from '../../domain/records.ts';
import { sharedRuleFor } from '../../domain/scope.ts';
import type { Settings } from '../../domain/settings.ts';
import { collisionsOf } from '../../domain/state.ts';
import { captureWorktree } from '../../git/capture.ts';
import { type Change, changesBetween } from '../../git/changes.ts';
import { readFileAt } from '../../git/commits.ts';
import type { Git } from '../../git/git.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { CommandOptions } from '../../pass/commands.ts';
import { runCommands } from '../../pass/commands.ts';
import { formatList, oneLine, shellQuote } from '../../support/text.ts';
import { type Parent, sidesOf } from './combine.ts';
import type { LostVersion, Texts } from './lockfiles.ts';
import { lostVersions, mergeParagraphs } from './lockfiles.ts';
import type { MergeContext, MergeFailure, MergeRefusal, TrainEntry } from './types.ts';

function commandFor(settings: Settings, path: string): string | undefined {
  const rule = sharedRuleFor(settings, path);
  return typeof rule === 'object' ? rule.regenerate : undefined;
}

/** Returns the commands that regenerate the shared files among these changes. Deleted files are not regenerated. */
export function regenerateCommands(settings: Settings, changes: readonly Change[]): string[] {
  return [...new Set(changes.flatMap(({ path, status }) => (status !== 'D' && commandFor(settings, path)) || []))];
}

/** Runs the commands on the stage's merged `tree`, and returns the resulting tree. */
export async function regenerate(
  context: MergeContext,
  options: CommandOptions,
  worktree: Worktree,
  tree: TreeId,
  commands: readonly string[],
  log: string,
): Promise<TreeId | MergeFailure | MergeRefusal> {
  const { git, settings } = context;
  let current = tree;
  for (const command of commands) {
    const failed = await runCommands(options, [command], log);
    if (failed) {
      const summary = `Regenerating a shared file failed: ${failed.summary}.`;
      return { kind: 'failed', reason: 'integration', summary, evidence: failed.output, collisions: [] };
    }
    const made = (await captureWorktree(worktree, { stage: true })).tree ?? current;
    const others = (await changesBetween(git, current, made)).filter(
      ({ path }) => commandFor(settings, path) !== command,
    );
    if (others.length > 0) {
      const message = `The regenerate command \`${oneLine(command)}\` also changed ${formatList(others.map(({ path }) => path))}.`;
      return { kind: 'refused', message, fix: 'Make it change only its shared file, in lanes.yaml' };
    }
    current = made;
  }
  return current;
}

// A lockfile tool keeps the versions that it finds in the file, so the starting text decides which versions survive.

interface Lockfile {
  path: string;
  texts: Texts;
}
type Loss = Lockfile & { lost: LostVersion[] };

/** Other starting texts to try when the merged lockfile loses versions. */
const OTHER_STARTS = [({ theirs }: Texts): string => theirs, mergeParagraphs];

/** Works like `regenerate`, but reports a collision if a version that the lane or the target set cannot be kept. */
export async function regenerateKeepingVersions(
  context: MergeContext,
  options: CommandOptions,
  worktree: Worktree,
  { tree, request, parent }: { tree: TreeId; request: TrainEntry; parent: Parent },
  commands: readonly string[],
  log: string,
): Promise<TreeId | MergeFailure | MergeRefusal> {
  const first = await regenerate(context, options, worktree, tree, commands, log);
  if (typeof first !== 'string') return first;
  const { task } = request.held;
  const lockfiles = await readLockfiles(context, await sidesOf(context, task, request), parent.commit);
  let best = { tree: first, losses: await lossesIn(context.git, first, lockfiles) };
  for (const start of OTHER_STARTS) {
    if (countOf(best.losses) === 0) break;
    for (const { path, texts, lost } of best.losses) {
      const text = lost.some(isDropped) ? start(texts) : await textAt(context.git, best.tree, path);
      writeFileSync(join(worktree.path, path), text, 'latin1');
    }
    // Otherwise the first command would be blamed for the texts of the others' files.
    const started = (await captureWorktree(worktree, { stage: true })).tree ?? tree;
    const made = await regenerate(context, options, worktree, started, commands, log);
    if (typeof made !== 'string') continue;
    const losses = await lossesIn(context.git, made, lockfiles);
    if (countOf(losses) < countOf(best.losses)) best = { tree: made, losses };
  }

  // A person accepts only the losses that they were shown, not ones that are found now.
  const isAccepted = (path: string): boolean =>
    request.kind === 'revert' || (request.acceptCollisions && collisionsOf(task).some((each) => each.path === path));
  const held = best.losses.filter(({ path, lost }) => lost.some(isDropped) && !isAccepted(path));
  if (held.length > 0) return collisionOn(held, task.id);
  for (const text of best.losses.flatMap((loss) => describe(loss) ?? []))
    context.board.emit({ type: 'warning', task: task.id, text });
  return best.tree;
}

/** A package that was removed entirely does not count, because the tool decides which packages are needed. */
const isDropped = ({ instead, isSuperseded }: LostVersion): boolean => instead.length > 0 && !isSuperseded;
const countOf = (losses: readonly Loss[]): number => losses.flatMap(({ lost }) => lost.filter(isDropped)).length;

async function textAt(git: Git, at: Treeish, path: string): Promise<string> {
  return (await readFileAt(git, at, path, 'latin1')) ?? '';
}

async function readLockfiles(
  context: MergeContext,
  lane: { base: CommitId; head: CommitId },
  target: CommitId,
): Promise<Lockfile[]> {
  const lockfiles: Lockfile[] = [];
  for (const change of await changesBetween(context.git, lane.base, lane.head)) {
    if (regenerateCommands(context.settings, [change]).length === 0) continue;
    const at = (commit: CommitId): Promise<string> => textAt(context.git, commit, change.path);
    const texts = { base: await at(lane.base), ours: await at(target), theirs: await at(lane.head) };
    lockfiles.push({ path: change.path, texts });
  }
  return lockfiles;
}

async function lossesIn(git: Git, tree: TreeId, lockfiles: readonly Lockfile[]): Promise<Loss[]> {
  const losses: Loss[] = [];
  for (const { path, texts } of lockfiles)
    losses.push({ path, texts, lost: lostVersions(path, texts, await textAt(git, tree, path)) });
  return losses;
}

function describe({ path, lost }: Loss): string | undefined {
  const replaced = lost.flatMap(({ name, version, side, instead }) =>
    instead.length > 0
      ? `${name} ${instead.join(' and ')} in place of the ${side === 'ours' ? "target's" : "lane's"} ${version}`
      : [],
  );
  return replaced.length > 0 ? `Regenerated, ${path} has ${formatList(replaced)}.` : undefined;
}

function collisionOn(held: readonly Loss[], id: string): MergeFailure {
  const advice = `\`lanes merge ${shellQuote(id)} --accept-collisions\` lands it with those versions.`;
  return {
    kind: 'failed',
    reason: 'collision',
    // Merging the target into the lane is the way to keep the versions of both sides.
    cause: 'also-conflicts',
    summary: held.map(describe).join(' '),
    advice,
    evidence: '',
    collisions: held.map(({ path }): Collision => ({ kind: 'target-changed', path, with: null })),
  };
}
