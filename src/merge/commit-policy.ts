import { accessSync, constants, existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import type { Tip } from '../git/commits.ts';
import { isOn, settingIn } from '../git/config.ts';
import type { Worktree } from '../git/worktree.ts';
import { type Place, runCommands } from '../lane/commands.ts';
import type { Workspace } from '../project/workspace.ts';
import { shellQuote } from '../support/text.ts';
import type { Refusal } from './types.ts';

const COMMIT_HOOKS = ['pre-commit', 'pre-merge-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];
/** Signing takes a moment, unless it waits for a passphrase that nobody is there to type. */
const SIGNING_TIMEOUT_MS = 60_000;

/** What the repository asks of a commit made by hand. */
export interface CommitPolicy {
  /** In the user's checkout, so that a lane cannot switch hooks off, and ignored ones are found. */
  hooksDir: string;
  /** A relative `core.hooksPath` that the checkout lacks. */
  missingHooksPath: string | null;
  hasHooks: boolean;
  signs: boolean;
}

export function readCommitPolicy({ gitSettings: { config, dir }, repo }: Workspace): CommitPolicy {
  const hooksPath = settingIn(config, 'core.hookspath')?.replace(/^~(?=\/|$)/, homedir);
  const hooksDir = hooksPath ? resolve(repo.checkout, hooksPath) : join(dir, 'hooks');
  return {
    hooksDir,
    missingHooksPath: hooksPath && !isAbsolute(hooksPath) && !existsSync(hooksDir) ? hooksPath : null,
    hasHooks: COMMIT_HOOKS.some((name) => isExecutable(join(hooksDir, name))),
    signs: isOn(settingIn(config, 'commit.gpgsign')),
  };
}

export function needsRealCommit({ hasHooks, signs, missingHooksPath }: CommitPolicy): boolean {
  return hasHooks || signs || missingHooksPath !== null;
}

/** Commits the stage's checked-out tree again with `git commit`, so that hooks and signing apply as they do by hand. */
export async function commitAsByHand(
  place: Place,
  worktree: Worktree,
  policy: CommitPolicy,
  { parents: [parent = '', merged], message, log }: { parents: string[]; message: string; log: string },
): Promise<Tip | Refusal> {
  const hooksDir = policy.missingHooksPath ? join(worktree.path, policy.missingHooksPath) : policy.hooksDir;
  if (policy.missingHooksPath && !existsSync(hooksDir)) {
    const message = `core.hooksPath names ${policy.missingHooksPath}, which does not exist, so the hooks cannot run.`;
    return {
      kind: 'refused',
      message,
      fix: 'Install the hooks in your checkout, or set `setup` to a command that does',
    };
  }
  await worktree.git.output(['reset', '--soft', parent]);
  if (merged) {
    writeFileSync(join(worktree.gitDir, 'MERGE_HEAD'), `${merged}\n`);
    writeFileSync(join(worktree.gitDir, 'MERGE_MODE'), 'no-ff');
  }
  const messageFile = join(worktree.gitDir, 'LANES_MESSAGE');
  writeFileSync(messageFile, `${message}\n`);
  const git = `git -c ${shellQuote(`core.hooksPath=${hooksDir}`)} -c gc.auto=0 -c maintenance.auto=false`;
  // The checkout may sign by a setting that does not reach the stage, such as one for its branch alone.
  const commit = `${git} commit${policy.signs ? ' --gpg-sign' : ''} --quiet --allow-empty --cleanup=whitespace --file ${shellQuote(messageFile)}`;
  const commands = merged ? [`${git} hook run --ignore-missing pre-merge-commit`, commit] : [commit];
  const onlySigns = !policy.hasHooks && !policy.missingHooksPath;
  const timeoutMs = onlySigns ? Math.min(place.timeoutMs, SIGNING_TIMEOUT_MS) : place.timeoutMs;

  const failed = await runCommands({ ...place, timeoutMs }, commands, log);
  if (failed) {
    const suspect = [!onlySigns && "the repository's commit hooks", policy.signs && 'signing']
      .filter(Boolean)
      .join(' or ');
    const message =
      `The commit ${failed.timedOut ? 'timed out in' : 'was rejected by'} ${suspect}.\n${failed.output}`.trim();
    const fix = onlySigns
      ? 'Unlock your signing key, so that it needs no passphrase'
      : 'Mend that in the lane, the title or `merge.message`';
    return { kind: 'refused', message, fix };
  }
  const [made = '', tree = '', below] = (await worktree.git.line(['rev-parse', 'HEAD', 'HEAD^{tree}', 'HEAD^@'])).split(
    '\n',
  );
  if (below !== parent) {
    const message = 'A commit hook made or removed commits, so a commit would land that no check has seen.';
    return { kind: 'refused', message, fix: 'Have the hook leave HEAD alone when LANES_TASK is set' };
  }
  // The checks must see the commit, and not what a hook left beside it.
  await worktree.resetTo(made);
  return { commit: made, tree };
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
