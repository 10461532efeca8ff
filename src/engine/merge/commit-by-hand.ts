import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Tip } from '../../git/commits.ts';
import { asPrivateRepository } from '../../git/private-repository.ts';
import type { Worktree } from '../../git/worktree.ts';
import { safeNameOf } from '../../store/new-task.ts';
import type { Task } from '../../store/types.ts';
import { type Place, runCommands } from '../lane/commands.ts';
import type { CommitPolicy } from './commit-policy.ts';
import { withoutStagedStrays } from './hook-changes.ts';
import type { Refusal } from './types.ts';

/** Signing takes a moment, unless it waits for a passphrase that nobody is there to type. */
const SIGNING_TIMEOUT_MS = 60_000;

interface Draft {
  task: Task;
  /** What the stage has checked out. */
  tree: string;
  parents: string[];
  message: string;
  log: string;
}

/** Commits the stage's tree again with `git commit`, so that hooks and signing apply as they do by hand. */
export async function commitAsByHand(
  place: Place,
  worktree: Worktree,
  policy: CommitPolicy,
  draft: Draft,
): Promise<Tip | Refusal> {
  const { repo, gitSettings } = place.ws;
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
    branch: draft.task.lane?.branch ?? `lanes/${safeNameOf(draft.task.id)}`,
    commit: draft.parents[0] ?? '',
  };
  const made = await asPrivateRepository(worktree, template, (gitDir, env) =>
    commit({ ...place, env: { ...place.env, ...env } }, worktree, gitDir, policy, draft),
  );
  // The checks must see the commit, and not what a hook left beside it.
  await worktree.resetTo('kind' in made ? 'HEAD' : made.commit);
  return made;
}

async function commit(
  place: Place,
  worktree: Worktree,
  gitDir: string,
  policy: CommitPolicy,
  { task, tree, parents, message, log }: Draft,
): Promise<Tip | Refusal> {
  const [parent, merged] = parents;
  const own = place.ws.git.in(gitDir, { GIT_DIR: gitDir });
  const run = (commands: string[]): Promise<Refusal | undefined> => runCommit(place, policy, commands, log);
  const signing = policy.signs ? ' --gpg-sign' : '';
  if (merged) {
    writeFileSync(join(gitDir, 'MERGE_HEAD'), `${merged}\n`);
    writeFileSync(join(gitDir, 'MERGE_MODE'), 'no-ff');
  }
  writeFileSync(join(gitDir, 'LANES_MESSAGE'), `${message}\n`);
  const refusal = await run([
    ...(merged ? ['git hook run --ignore-missing pre-merge-commit'] : []),
    `git commit${signing} --quiet --allow-empty --cleanup=whitespace --file .git/LANES_MESSAGE`,
  ]);
  if (refusal) return refusal;

  const [made = '', madeTree = '', below] = (await own.line(['rev-parse', 'HEAD', 'HEAD^{tree}', 'HEAD^@'])).split(
    '\n',
  );
  if (below !== parent) {
    const message = 'A commit hook made or removed commits, so a commit would land that no check has seen.';
    return { kind: 'refused', message, fix: 'Have the hook leave HEAD alone when LANES_TASK is set' };
  }
  const allowed = await withoutStagedStrays(place.ws, task, worktree, { from: tree, to: madeTree });
  if (allowed === madeTree) return { commit: made, tree: madeTree };

  // The same commit on another tree. Its hooks would only stage those files again.
  writeFileSync(
    join(gitDir, 'LANES_MESSAGE'),
    await own.line(['rev-list', '-1', '--no-commit-header', '--format=%B', made]),
  );
  const again = `git commit-tree${signing} ${allowed} ${parents.map((each) => `-p ${each}`).join(' ')} -F .git/LANES_MESSAGE`;
  return (
    (await run([`${again} > .git/LANES_HEAD`])) ?? {
      commit: readFileSync(join(gitDir, 'LANES_HEAD'), 'utf8').trim(),
      tree: allowed,
    }
  );
}

async function runCommit(
  place: Place,
  policy: CommitPolicy,
  commands: string[],
  log: string,
): Promise<Refusal | undefined> {
  const onlySigns = !policy.hasHooks && !policy.missingHooksPath;
  const timeoutMs = onlySigns ? Math.min(place.timeoutMs, SIGNING_TIMEOUT_MS) : place.timeoutMs;
  const failed = await runCommands({ ...place, timeoutMs }, commands, log);
  if (!failed) return undefined;
  const suspect = [!onlySigns && "the repository's commit hooks", policy.signs && 'signing']
    .filter(Boolean)
    .join(' or ');
  const message =
    `The commit ${failed.timedOut ? 'timed out in' : 'was rejected by'} ${suspect}.\n${failed.output}`.trim();
  const fix = onlySigns
    ? 'Unlock your signing key, so that it needs no passphrase'
    : 'Fix that in the lane, the title or `merge.message`';
  return { kind: 'refused', message, fix };
}
