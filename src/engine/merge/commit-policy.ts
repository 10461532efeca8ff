import { isOn, settingIn } from '../../git/config.ts';
import { findGitHooks, type GitHooks } from '../project/git-hooks.ts';
import type { Workspace } from '../project/workspace.ts';

const COMMIT_HOOKS = ['pre-commit', 'pre-merge-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** What the repository asks of a commit made by hand. */
export interface CommitPolicy extends GitHooks {
  signs: boolean;
}

export function readCommitPolicy(ws: Workspace): CommitPolicy {
  return { ...findGitHooks(ws, COMMIT_HOOKS), signs: isOn(settingIn(ws.gitSettings.config, 'commit.gpgsign')) };
}

export function needsRealCommit({ hasHooks, signs, missingHooksPath }: CommitPolicy): boolean {
  return hasHooks || signs || missingHooksPath !== null;
}
