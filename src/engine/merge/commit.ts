import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BranchName, CommitId, TreeId } from '../../domain/ids.ts';
import { matches } from '../../domain/paths/path-set.ts';
import { protectedAmong, sharedPaths } from '../../domain/scope.ts';
import { SETTINGS_FILE } from '../../domain/settings.ts';
import { holdsPaths, isFinished } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { safeNameOf } from '../../domain/task.ts';
import { describeDeniedWrite } from '../../exec/denied-write.ts';
import { rulesFor } from '../../exec/sandbox.ts';
import { changesBetween } from '../../git/changes.ts';
import { SIGNING_TIMEOUT_MS, type Tip } from '../../git/commits.ts';
import { isOn, settingIn } from '../../git/config.ts';
import { withPathsFrom } from '../../git/merge-trees.ts';
import { asPrivateRepository } from '../../git/private-repository.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { CommandOptions } from '../../pass/commands.ts';
import { runCommands } from '../../pass/commands.ts';
import { formatList } from '../../support/text.ts';
import { findGitHooks, type GitHooks } from '../shared-state/git-hooks.ts';
import type { Workspace } from '../workspace.ts';
import type { MergeContext, MergeRefusal } from './types.ts';

const COMMIT_HOOKS = ['pre-commit', 'pre-merge-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

/** The hooks and signing that the repository applies to a normal `git commit`. */
export interface CommitPolicy extends GitHooks {
  signs: boolean;
}

export function readCommitPolicy(ws: Workspace): CommitPolicy {
  return { ...findGitHooks(ws, COMMIT_HOOKS), signs: isOn(settingIn(ws.gitSettings.config, 'commit.gpgsign')) };
}

export function needsRealCommit({ hasHooks, signs, missingHooksPath }: CommitPolicy): boolean {
  return hasHooks || signs || missingHooksPath !== null;
}

const onlySigns = ({ hasHooks, missingHooksPath }: CommitPolicy): boolean => !hasHooks && !missingHooksPath;

/** The commit that the new one follows comes first: the target's, or that of the lane's pull request. */
export type Parents = [CommitId, ...CommitId[]];

interface Draft {
  task: Task;
  /** The tree that the stage has checked out. */
  tree: TreeId;
  parents: Parents;
  message: string;
  log: string;
}

/** Commits the stage's tree again with `git commit`, so that hooks and signing apply as they do by hand. */
export async function commitWithHooks(
  ws: Workspace,
  options: CommandOptions,
  worktree: Worktree,
  policy: CommitPolicy,
  draft: Draft,
): Promise<Tip | MergeRefusal> {
  const { repo, gitSettings } = ws;
  const hooksDir = policy.missingHooksPath ? join(worktree.path, policy.missingHooksPath) : policy.hooksDir;
  if (policy.missingHooksPath && !existsSync(hooksDir)) {
    const message = `core.hooksPath names ${policy.missingHooksPath}, which does not exist, so the hooks cannot run.`;
    return {
      kind: 'refused',
      message,
      fix: 'Install the hooks in your checkout, or set `setup` to a command that does',
    };
  }
  const template = {
    commonDir: repo.commonDir,
    config: gitSettings.config,
    settingsDir: gitSettings.dir,
    hooksDir,
    branch: draft.task.lane?.branch ?? (`lanes/${safeNameOf(draft.task.id)}` as BranchName),
    commit: draft.parents[0],
  };
  const made = await asPrivateRepository(worktree, template, (gitDir, env) => {
    // Hooks often run the lane's code, so they stay in the sandbox. A commit has to write git's objects.
    const { sandbox } = options;
    const opened = rulesFor('write', [gitDir, join(repo.commonDir, 'objects')]);
    const forHooks = sandbox && !onlySigns(policy) ? { ...sandbox, rules: [...sandbox.rules, ...opened] } : undefined;
    const inPrivate = { ...options, env: { ...options.env, ...env }, sandbox: forHooks };
    return commit(ws, inPrivate, worktree, gitDir, policy, draft);
  });
  // The checks must see only the commit, without any uncommitted changes from a hook.
  await worktree.resetTo('kind' in made ? 'HEAD' : made.commit);
  return made;
}

async function commit(
  context: MergeContext,
  options: CommandOptions,
  worktree: Worktree,
  gitDir: string,
  policy: CommitPolicy,
  { task, tree, parents, message, log }: Draft,
): Promise<Tip | MergeRefusal> {
  const [parent, merged] = parents;
  const own = context.git.in(gitDir, { GIT_DIR: gitDir });
  const signing = policy.signs ? ' --gpg-sign' : '';
  // A sandbox may hide the signing key, so the commit is then signed afterwards, outside it.
  const signsLater = policy.signs && options.sandbox !== undefined;
  if (merged) {
    writeFileSync(join(gitDir, 'MERGE_HEAD'), `${merged}\n`);
    writeFileSync(join(gitDir, 'MERGE_MODE'), 'no-ff');
  }
  writeFileSync(join(gitDir, 'LANES_MESSAGE'), `${message}\n`);
  const commands = [
    ...(merged ? ['git hook run --ignore-missing pre-merge-commit'] : []),
    `git commit${signsLater ? ' --no-gpg-sign' : signing} --quiet --allow-empty --cleanup=whitespace --file .git/LANES_MESSAGE`,
  ];
  const refusal = await runCommit(options, { ...policy, signs: policy.signs && !signsLater }, commands, log);
  if (refusal) return refusal;

  const ids = await own.line(['rev-parse', 'HEAD', 'HEAD^{tree}', 'HEAD^@']);
  const [made, madeTree, below] = ids.split('\n') as [CommitId, TreeId, CommitId?];
  if (below !== parent) {
    const message = 'A commit hook made or removed commits, so a commit would land that no check has seen.';
    return { kind: 'refused', message, fix: 'Have the hook leave HEAD alone when LANES_TASK is set' };
  }
  const allowed = await withoutForbiddenFiles(context, task, worktree, { from: tree, to: madeTree });
  if (allowed === madeTree && !signsLater) return { commit: made, tree: madeTree };

  // The commit is recreated on the allowed tree without hooks, which would stage those files again.
  writeFileSync(
    join(gitDir, 'LANES_MESSAGE'),
    await own.line(['rev-list', '-1', '--no-commit-header', '--format=%B', made]),
  );
  const again = `git commit-tree${signing} ${allowed} ${parents.map((each) => `-p ${each}`).join(' ')} -F .git/LANES_MESSAGE`;
  const noHooks = { ...policy, hasHooks: false, missingHooksPath: null };
  return (
    (await runCommit({ ...options, sandbox: undefined }, noHooks, [`${again} > .git/LANES_HEAD`], log)) ?? {
      commit: readFileSync(join(gitDir, 'LANES_HEAD'), 'utf8').trim() as CommitId,
      tree: allowed,
    }
  );
}

async function runCommit(
  options: CommandOptions,
  policy: CommitPolicy,
  commands: string[],
  log: string,
): Promise<MergeRefusal | undefined> {
  const timeoutMs = onlySigns(policy) ? Math.min(options.timeoutMs, SIGNING_TIMEOUT_MS) : options.timeoutMs;
  const failed = await runCommands({ ...options, timeoutMs }, commands, log);
  if (!failed) return undefined;
  const suspect = [!onlySigns(policy) && "the repository's commit hooks", policy.signs && 'signing']
    .filter(Boolean)
    .join(' or ');
  const denial = describeDeniedWrite(failed.output, options.sandbox);
  const message =
    `The commit ${failed.timedOut ? 'timed out in' : 'was rejected by'} ${suspect}${denial ? ` (${denial})` : ''}.\n${failed.output}`.trim();
  const fix = onlySigns(policy)
    ? 'Unlock your signing key, so that it needs no passphrase'
    : 'Fix that in the lane, the title or `merge.message`';
  return { kind: 'refused', message, fix };
}

/**
 * Returns the tree that the commit hooks made, without the files that may not land: other lanes' files, protected
 * files, and files from the checkout or `setup`. Other files outside the lane's paths are kept and reported.
 */
export async function withoutForbiddenFiles(
  context: MergeContext,
  task: Task,
  worktree: Worktree,
  { from, to }: { from: TreeId; to: TreeId },
): Promise<TreeId> {
  const { git, board, settings } = context;
  const staged = (await changesBetween(git, from, to)).map(({ path }) => path);
  if (staged.length === 0) return to;
  const foreign = worktree.foreignFiles();
  const guarded = new Set(protectedAmong(settings.protect, task.spec, staged));
  const others = board
    .tasks()
    .filter((other) => other.key !== task.key && (holdsPaths(other) || (other.lane && !isFinished(other))));
  const isOwn = (path: string): boolean => matches(task.pathSet, path) || matches(sharedPaths(settings), path);
  const isForbidden = (path: string): boolean =>
    foreign.has(path, true) ||
    guarded.has(path) ||
    (!isOwn(path) && (path === SETTINGS_FILE || others.some(({ pathSet }) => matches(pathSet, path))));

  const forbidden = staged.filter(isForbidden);
  const extra = staged.filter((path) => !isForbidden(path) && !isOwn(path));
  if (forbidden.length > 0) {
    const text = `A commit hook staged ${formatList(forbidden, 20)}, which this lane may not land. That is left out of the commit.`;
    board.emit({ type: 'warning', task: task.id, text });
  }
  if (extra.length > 0) {
    board.emit({ type: 'note', task: task.id, text: `A commit hook added ${formatList(extra, 20)} to the commit.` });
  }
  return withPathsFrom(git, to, from, forbidden);
}
