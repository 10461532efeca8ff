import type { Settings } from '../../domain/settings.ts';
import { captureWorktree } from '../../git/capture.ts';
import { type Change, changesBetween } from '../../git/changes.ts';
import type { Worktree } from '../../git/worktree.ts';
import { listSome, oneLine } from '../../support/text.ts';
import { type Place, runCommands } from '../lane/commands.ts';
import { sharedRuleFor } from '../project/shared-paths.ts';
import type { Failure, Refusal } from './types.ts';

function commandFor(settings: Settings, path: string): string | undefined {
  const rule = sharedRuleFor(settings, path);
  return typeof rule === 'object' ? rule.regenerate : undefined;
}

/** The commands that make the shared files among these changes. One that is deleted stays so. */
export function regenerateCommands(settings: Settings, changes: readonly Change[]): string[] {
  return [...new Set(changes.flatMap(({ path, status }) => (status !== 'D' && commandFor(settings, path)) || []))];
}

/** Runs them on the stage's merged `tree`, and gives the tree that they leave. */
export async function regenerate(
  place: Place,
  worktree: Worktree,
  tree: string,
  commands: readonly string[],
  log: string,
): Promise<string | Failure | Refusal> {
  const { git, settings } = place.ws;
  let current = tree;
  for (const command of commands) {
    const failed = await runCommands(place, [command], log);
    if (failed) {
      const summary = `Regenerating a shared file failed: ${failed.summary}.`;
      return { kind: 'failed', reason: 'integration', summary, evidence: failed.output, collisions: [] };
    }
    const made = (await captureWorktree(worktree, { stage: true })).tree ?? current;
    const others = (await changesBetween(git, current, made)).filter(
      ({ path }) => commandFor(settings, path) !== command,
    );
    if (others.length > 0) {
      const message = `The regenerate command \`${oneLine(command)}\` also changed ${listSome(others.map(({ path }) => path))}.`;
      return { kind: 'refused', message, fix: 'Make it change only its shared file, in lanes.yaml' };
    }
    current = made;
  }
  return current;
}
