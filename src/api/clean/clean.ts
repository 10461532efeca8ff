import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { CommitId } from '../../domain/ids.ts';
import { isIn, stateOf } from '../../domain/state.ts';
import type { Project } from '../../engine/project.ts';
import { worktreesDir } from '../../engine/project.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { isForeignWorktree } from '../../git/registrations.ts';
import { listSavedRefs } from '../../git/saved-refs.ts';
import { deleteTree, trashIn } from '../../git/worktrees-dir.ts';
import type { Board } from '../../store/board.ts';
import type { Folder } from '../../store/records.ts';
import { messageOf } from '../../support/errors.ts';
import { diskUsage, expiredEvents, expiredLogs, expiredRefs } from './retention.ts';

export interface CleanOptions {
  dryRun: boolean;
  /** Also removes the folders of failed, cancelled and interrupted tasks. */
  all: boolean;
  retainMs: number;
}

/** What was removed, or what a dry run would remove. */
export interface Cleaned extends CleanOptions {
  folders: { path: string; kind: 'lane' | 'stage' | 'trash'; task: string | null; bytes: number }[];
  refs: { ref: string; commit: CommitId }[];
  logs: { path: string; bytes: number }[];
  events: number;
  bytes: number;
  /** The refs under which this clean saved work that it found in the folders. */
  saved: string[];
  kept: { path: string; why: string }[];
  keptRefs: number;
  failed: { path: string; error: string }[];
}

/** Frees what Laneway made and no longer needs. With `dryRun` it only reads. */
export async function clean(ws: Workspace, options: CleanOptions): Promise<Cleaned> {
  // The cutoff and the refs are read first, so that nothing that this clean saves can count as expired.
  const before = Date.now() - options.retainMs;
  const refs = await listSavedRefs(ws.git);
  const lastEvent = ws.board.lastEvent();
  const nothing = { folders: [], refs: [], logs: [], events: 0, bytes: 0, saved: [], kept: [], keptRefs: 0 };
  const cleaned: Cleaned = { ...options, ...nothing, failed: [] };

  await cleanFolders(ws, cleaned);
  await cleanRecords(ws.board, cleaned, before);
  cleaned.refs = expiredRefs(ws.board, refs, before).map(({ ref, commit }) => ({ ref, commit }));
  if (!options.dryRun && cleaned.refs.length > 0) {
    const input = cleaned.refs.map(({ ref, commit }) => `delete ${ref} ${commit}\n`).join('');
    await ws.git.output(['update-ref', '--stdin'], { input });
  }

  // A concurrent run may save refs too, so only those named in this process's notes are reported.
  const notes = ws.board.eventsAfter(lastEvent).filter(({ pid }) => pid === process.pid);
  const now = options.dryRun ? [] : await listSavedRefs(ws.git);
  cleaned.saved = now.map(({ ref }) => ref).filter((ref) => notes.some(({ text }) => text.includes(ref)));
  cleaned.keptRefs = refs.length - cleaned.refs.length + cleaned.saved.length;
  cleaned.bytes = [...cleaned.folders, ...cleaned.logs].reduce((sum, { bytes }) => sum + bytes, 0);
  return cleaned;
}

async function cleanFolders(ws: Workspace, cleaned: Cleaned): Promise<void> {
  const trash = new Map(trashFolders(ws).map((path) => [path, diskUsage(path).bytes]));
  for (const folder of existingFolders(ws)) {
    const { path, kind, holder } = folder;
    const why = reasonToKeep(ws, folder, cleaned.all);
    if (why) {
      cleaned.kept.push({ path, why });
      continue;
    }
    const { bytes } = diskUsage(path);
    const task = typeof holder === 'number' ? ws.board.task(holder).id : null;
    await continueOnError(cleaned, path, async () => {
      const obstacle = cleaned.dryRun ? null : await removeFolder(ws, folder);
      if (obstacle) cleaned.kept.push({ path, why: obstacle });
      else cleaned.folders.push({ path, kind, task, bytes });
    });
  }
  await ws.pool.waitForDeletions();
  // The trash is listed again, so that a deletion that failed in the background is reported.
  for (const path of new Set([...trash.keys(), ...trashFolders(ws)])) {
    await continueOnError(cleaned, path, async () => {
      if (!cleaned.dryRun) await deleteTree(path);
      const bytes = trash.get(path);
      if (bytes !== undefined) cleaned.folders.push({ path, kind: 'trash', task: null, bytes });
    });
  }
}

async function cleanRecords(board: Board, cleaned: Cleaned, before: number): Promise<void> {
  for (const { path, bytes, task } of expiredLogs(board, before)) {
    await continueOnError(cleaned, path, async () => {
      if (!cleaned.dryRun) {
        if (task) board.dispatch(task.key, { type: 'logs-expired' });
        await deleteTree(path);
      }
      cleaned.logs.push({ path, bytes });
    });
  }
  const events = expiredEvents(board, before);
  cleaned.events = events.length;
  if (cleaned.dryRun || events.length === 0) return;
  board.database.run('DELETE FROM events WHERE seq IN (SELECT value FROM json_each(?))', JSON.stringify(events));
}

/** Records a failure instead of throwing it, so that the remaining folders are still removed. */
async function continueOnError(cleaned: Cleaned, path: string, step: () => Promise<void>): Promise<void> {
  try {
    await step();
  } catch (error) {
    cleaned.failed.push({ path, error: messageOf(error) });
  }
}

const IN_USE = 'it is in use';

/** Returns the reason to keep a folder, or null if it can be removed. */
export function reasonToKeep(
  { board, repo, pool }: Pick<Workspace, 'repo' | 'board' | 'pool'>,
  folder: Folder,
  all: boolean,
): string | null {
  const { path, holder } = folder;
  if (typeof holder === 'string') return IN_USE;
  const task = holder === null ? undefined : board.task(holder);
  if (task?.status.lease) return `${task.id} is using it`;
  if (task && !(task.lane && isIn(task, 'failed', 'cancelled', 'todo'))) return `${task.id} is ${stateOf(task)}`;
  if (task && !all) return `${task.id} is ${isIn(task, 'todo') ? 'interrupted' : stateOf(task)}; --all removes it`;
  if (isForeignWorktree(repo, path)) return 'another worktree has taken its place';
  if (path === repo.insideLane) return 'this command was started in it';
  const gitDir = pool.gitDirOf(path);
  return gitDir && existsSync(join(gitDir, 'locked')) ? 'it is locked; `git worktree unlock` frees it' : null;
}

/** Returns the board's folders, except those that `--all` removed earlier and that only reserve a path for a task. */
export function existingFolders({ board }: Project): Folder[] {
  return board.folders.all().filter(({ holder, gitDir, path }) => holder === null || gitDir || existsSync(path));
}

/** Returns what interrupted deletions have left behind, including under earlier values of `worktrees.dir`. */
export function trashFolders(project: Project): string[] {
  const dirs = [worktreesDir(project), ...project.board.folders.all().map(({ path }) => dirname(path))];
  return [...new Set(dirs.filter((dir) => existsSync(dir)).map((dir) => realpathSync(dir)))].flatMap(trashIn);
}

/** Removes a folder, or returns a reason to keep it that has arisen since it was chosen. */
export function removeFolder(
  ws: Pick<Workspace, 'repo' | 'board' | 'pool' | 'token'>,
  folder: Folder,
): Promise<string | null> {
  return typeof folder.holder === 'number' ? removeHeld(ws, folder, folder.holder) : removeFree(ws, folder);
}

function isUnclaimed(ws: Pick<Workspace, 'repo' | 'board' | 'pool'>, { path, holder }: Folder): boolean {
  const now = ws.board.folders.get(path);
  return now?.holder === holder && reasonToKeep(ws, now, true) === null;
}

async function removeFree(
  ws: Pick<Workspace, 'repo' | 'board' | 'pool' | 'token'>,
  folder: Folder,
): Promise<string | null> {
  const { board, pool, token } = ws;
  if (!board.transact(() => isUnclaimed(ws, folder) && pool.update(folder.path, { holder: token }))) return IN_USE;
  await pool.discard(folder.path);
  return null;
}

/** The task keeps the path, because agents find their sessions by folder. A lease stops it from starting meanwhile. */
async function removeHeld(
  ws: Pick<Workspace, 'repo' | 'board' | 'pool' | 'token'>,
  folder: Folder,
  key: number,
): Promise<string | null> {
  const { board, pool, token } = ws;
  const held = board.transact(() => isUnclaimed(ws, folder) && board.acquire(key, { type: 'reserve', owner: token }));
  if (!held) return IN_USE;
  try {
    const { id, record, lane } = held.task;
    const worktree = pool.open(folder.path);
    // A branch holds only the pointer to a submodule's commit, and could not be checked out again without it.
    const [own] = worktree ? await pool.rescueFor({ id, record }).submodules(worktree) : [];
    if (own) return `its submodule ${own.path} has work of its own`;

    const leftBy = lane && { id, record, head: lane.head };
    if (pool.get(folder.path).filled) pool.update(folder.path, { filled: false, leftBy });
    await pool.remove(folder.path);
    // Anything that appears there later, such as a file saved by an editor, is also saved under this task.
    pool.update(folder.path, { leftBy });
    return null;
  } finally {
    held.dispatch({ type: 'release' });
  }
}
