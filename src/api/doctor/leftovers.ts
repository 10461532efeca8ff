import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { BranchName, CommitId } from '../../domain/ids.ts';
import { worktreesDir } from '../../engine/project.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { findMovedFolders } from '../../engine/worktrees/moved-folders.ts';
import { readBranches } from '../../git/commits.ts';
import type { Git } from '../../git/git.ts';
import { registeredWorktrees } from '../../git/registrations.ts';
import type { Repository } from '../../git/repository.ts';
import { OWN_WORKTREE_MARK } from '../../git/repository.ts';
import { listSavedRefs, REPOSITORY_RECORD } from '../../git/saved-refs.ts';
import { Worktree } from '../../git/worktree.ts';
import { deadOwners } from '../../store/owners.ts';
import { listIfExists } from '../../support/files.ts';
import { formatList, plural, shellQuote } from '../../support/text.ts';
import { trashFolders } from '../clean/clean.ts';
import { expiredRefs } from '../clean/retention.ts';
import type { Verdict } from './doctor.ts';
import { ok, warning } from './doctor.ts';

/** Finds leftovers from earlier runs that a person may want to deal with. None of them stops a run. */
export async function findLeftovers(ws: Workspace): Promise<Verdict[]> {
  const { board, repo, git, pool, settings } = ws;
  const found: Verdict[] = [];
  const report = (names: readonly string[], what: string, fix: string): void => {
    if (names.length > 0) found.push(warning(`${what}: ${formatList(names)}.`, fix));
  };

  report(
    deadOwners(board).map(({ pid }) => `pid ${pid}`),
    'Laneway died before it could clean up',
    'Run `lanes status`: it ends what was left running and keeps the work. `lanes run` then resumes it.',
  );
  const folders = board.folders.all();
  const moves = findMovedFolders(ws, worktreesDir(ws));
  report(
    moves.map(({ path }) => path),
    'Folders that have been moved',
    'Run `lanes status`, which links them up again.',
  );
  const isGone = (path: string): boolean => !pool.open(path) && !moves.some(({ folder }) => folder.path === path);
  const gone = folders.flatMap(({ path, holder, filled }) =>
    typeof holder === 'number' && filled && isGone(path) ? board.task(holder).id : [],
  );
  report(
    gone,
    'Lanes whose folder is gone',
    `It is made again from the branch when needed, or now by \`lanes path ${shellQuote(gone[0] ?? '')}\`.`,
  );
  const unneeded = folders.filter(({ holder, visited }) => holder === null && visited).map(({ path }) => path);
  report([...unneeded, ...trashFolders(ws)], 'Folders that will not be used again', 'Run `lanes clean`.');

  const unknown = [...registeredWorktrees(repo)].filter(
    ([path, gitDir]) =>
      existsSync(join(gitDir, OWN_WORKTREE_MARK)) &&
      !board.folders.get(path) &&
      !moves.some((move) => move.gitDir === gitDir),
  );
  report(
    unknown.map(([path]) => path),
    'Lane folders that the board does not know',
    'Take what you need from each, then run `git worktree remove <folder>`.',
  );
  const branches = new Set(board.tasks().map(({ lane }) => lane?.branch));
  report(
    [...(await readBranches(git, 'lanes/')).keys()].filter((branch) => !branches.has(branch)),
    'Branches that belong to no task',
    'Laneway leaves them alone. Merge or rename those you need, and delete the rest with `git branch -D <branch>`.',
  );

  const refs = await listSavedRefs(git);
  const records = new Set([...board.tasks(), ...board.archived()].map(({ record }) => record)).add(REPOSITORY_RECORD);
  report(
    refs.filter(({ record }) => !records.has(record)).map(({ ref }) => ref),
    'Saved refs of tasks that the board does not know',
    '`lanes clean` keeps them. Delete those you do not need with `git update-ref -d <ref>`.',
  );
  const expired = expiredRefs(board, refs, Date.now() - settings.retainMs).map(({ ref }) => ref);
  report(expired, 'Saved refs that are older than `retain`', 'Run `lanes clean`.');

  const spare = folders.filter(({ holder }) => holder === null).length;
  const kept = `, apart from ${plural(spare, 'free folder')} and ${plural(refs.length, 'saved ref')}`;
  return found.length > 0 ? found : [ok(`None${spare + refs.length > 0 ? kept : ''}.`)];
}

export interface SurvivingWork {
  branches: { branch: BranchName; commit: CommitId }[];
  /** `uncommitted` counts files, and is null where git cannot tell. */
  folders: { path: string; branch: BranchName | null; uncommitted: number | null }[];
  refs: { ref: string; commit: CommitId }[];
}

/** Finds the lanes' work from git and the disk alone, for when the board is unreadable. It changes nothing. */
export async function findSurvivingWork(repo: Repository, git: Git): Promise<SurvivingWork> {
  const folders: SurvivingWork['folders'] = [];
  for (const [path, gitDir] of registeredWorktrees(repo)) {
    if (!existsSync(join(gitDir, OWN_WORKTREE_MARK)) || !existsSync(path)) continue;
    const status = await new Worktree(git, path, gitDir).status().catch(() => undefined);
    const folder = { path, branch: status?.branch ?? null, uncommitted: status?.entries.length ?? null };
    if (folder.branch || folder.uncommitted !== 0) folders.push(folder);
  }
  const tasks = join(repo.boardDir, 'tasks');
  for (const path of listIfExists(tasks).map((record) => join(tasks, record, 'rescued'))) {
    if (existsSync(path)) folders.push({ path, branch: null, uncommitted: null });
  }
  return {
    branches: [...(await readBranches(git, 'lanes/', 'lanes-*'))].map(([branch, { commit }]) => ({ branch, commit })),
    folders,
    refs: (await listSavedRefs(git)).map(({ ref, commit }) => ({ ref, commit })),
  };
}
