// A tool that makes a lockfile keeps the versions that it finds there, so what it starts from decides which survive.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { changesBetween } from '../../git/changes.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { Collision } from '../../store/types.ts';
import { listSome, shellQuote } from '../../support/text.ts';
import type { Place } from '../lane/commands.ts';
import { type LostVersion, lostVersions, type Texts } from '../project/locked-versions.ts';
import { mergeParagraphs } from '../project/merge-lockfile.ts';
import type { Workspace } from '../project/workspace.ts';
import { type Parent, sidesOf } from './combine.ts';
import { regenerate, regenerateCommands } from './regenerate.ts';
import type { Failure, MergeRequest, Refusal } from './types.ts';

interface Lockfile {
  path: string;
  texts: Texts;
}
type Loss = Lockfile & { lost: LostVersion[] };

/** What else a lockfile can be made from, when the merged one lost versions. */
const OTHER_STARTS = [({ theirs }: Texts): string => theirs, mergeParagraphs];

/** As `regenerate`, but the lane is held if a version that it or the target has set cannot be kept. */
export async function regenerateKeepingVersions(
  place: Place,
  worktree: Worktree,
  { tree, request, parent }: { tree: string; request: MergeRequest; parent: Parent },
  commands: readonly string[],
  log: string,
): Promise<string | Failure | Refusal> {
  const { ws } = place;
  const first = await regenerate(place, worktree, tree, commands, log);
  if (typeof first !== 'string') return first;
  const task = ws.board.task(request.key);
  const lockfiles = await readLockfiles(ws, await sidesOf(ws, task, request), parent.commit);
  let best = { tree: first, losses: await lossesIn(ws, first, lockfiles) };
  for (const start of OTHER_STARTS) {
    if (countOf(best.losses) === 0) break;
    for (const { path, texts, lost } of best.losses) {
      const text = lost.some(isDropped) ? start(texts) : await textAt(ws, best.tree, path);
      writeFileSync(join(worktree.path, path), text, 'latin1');
    }
    const made = await regenerate(place, worktree, tree, commands, log);
    if (typeof made !== 'string') continue;
    const losses = await lossesIn(ws, made, lockfiles);
    if (countOf(losses) < countOf(best.losses)) best = { tree: made, losses };
  }

  // A person accepts the loss that they were shown, and not one that comes to light only now.
  const isAccepted = (path: string): boolean =>
    request.kind === 'revert' || (request.acceptCollisions && task.collisions.some((each) => each.path === path));
  const held = best.losses.filter(({ path, lost }) => lost.some(isDropped) && !isAccepted(path));
  if (held.length > 0) return collisionOn(held, task.id);
  for (const text of best.losses.flatMap((loss) => describe(loss) ?? []))
    ws.board.emit({ type: 'warning', task: task.id, text });
  return best.tree;
}

/** Whether a package is needed at all is for the tool to say. */
const isDropped = ({ instead, isSuperseded }: LostVersion): boolean => instead.length > 0 && !isSuperseded;
const countOf = (losses: readonly Loss[]): number => losses.flatMap(({ lost }) => lost.filter(isDropped)).length;

async function textAt({ git }: Workspace, treeish: string, path: string): Promise<string> {
  return (await git.attempt(['cat-file', 'blob', `${treeish}:${path}`], { encoding: 'latin1' })).stdout;
}

async function readLockfiles(ws: Workspace, lane: { base: string; head: string }, target: string): Promise<Lockfile[]> {
  const lockfiles: Lockfile[] = [];
  for (const change of await changesBetween(ws.git, lane.base, lane.head)) {
    if (regenerateCommands(ws.settings, [change]).length === 0) continue;
    const at = (commit: string): Promise<string> => textAt(ws, commit, change.path);
    const texts = { base: await at(lane.base), ours: await at(target), theirs: await at(lane.head) };
    lockfiles.push({ path: change.path, texts });
  }
  return lockfiles;
}

async function lossesIn(ws: Workspace, tree: string, lockfiles: readonly Lockfile[]): Promise<Loss[]> {
  const losses: Loss[] = [];
  for (const { path, texts } of lockfiles)
    losses.push({ path, texts, lost: lostVersions(path, texts, await textAt(ws, tree, path)) });
  return losses;
}

function describe({ path, lost }: Loss): string | undefined {
  const replaced = lost.flatMap(({ name, version, side, instead }) =>
    instead.length > 0
      ? `${name} ${instead.join(' and ')} in place of the ${side === 'ours' ? "target's" : "lane's"} ${version}`
      : [],
  );
  return replaced.length > 0 ? `Regenerated, ${path} has ${listSome(replaced)}.` : undefined;
}

function collisionOn(held: readonly Loss[], id: string): Failure {
  const advice = `\`lanes merge ${shellQuote(id)} --accept-collisions\` lands it with those versions.`;
  return {
    kind: 'failed',
    reason: 'collision',
    // Bringing the lane up to the target is what keeps the versions of both.
    cause: 'also-conflicts',
    summary: held.map(describe).join(' '),
    advice,
    evidence: '',
    collisions: held.map(({ path }): Collision => ({ kind: 'target-changed', path, with: null })),
  };
}
