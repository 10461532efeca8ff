import { openProject, type Project } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { findRepository } from '../git/repository.ts';
import { listSavedRefs } from '../git/saved-refs.ts';
import { deleteTree } from '../git/trash.ts';
import { freeReserve } from '../store/reserve.ts';
import { messageOf } from '../support/errors.ts';
import { reasonToKeep, removeFolder, standingFolders, trashFolders } from './clean-folders.ts';
import { diskUsage } from './disk-usage.ts';
import { expiredEvents, expiredLogs, expiredRefs } from './retention.ts';

interface CleanOptions {
  dryRun: boolean;
  /** Also the folders of failed, cancelled and interrupted tasks. */
  all: boolean;
  retainMs: number;
}

/** What was removed, or in a dry run would be. */
export interface Cleaned extends CleanOptions {
  folders: { path: string; kind: 'lane' | 'stage' | 'trash'; task: string | null; bytes: number }[];
  refs: { ref: string; commit: string }[];
  logs: { path: string; bytes: number }[];
  events: number;
  bytes: number;
  /** The refs that this clean made, of what it found in the folders. */
  saved: string[];
  kept: { path: string; why: string }[];
  keptRefs: number;
  failed: { path: string; error: string }[];
}

/** Opens the project for a real clean, which must also work on a full disk. */
export function openToClean(cwd: string): Promise<Project> {
  freeReserve(findRepository(cwd).boardDir);
  return openProject(cwd);
}

/** Frees what Laneway made and no longer needs. With `dryRun` it only reads. */
export async function clean(ws: Workspace, options: CleanOptions): Promise<Cleaned> {
  // Both are taken first, so that nothing which this clean saves can count as old.
  const before = Date.now() - options.retainMs;
  const refs = await listSavedRefs(ws.git);
  const lastEvent = ws.board.lastEvent();
  const nothing = { folders: [], refs: [], logs: [], events: 0, bytes: 0, saved: [], kept: [], keptRefs: 0 };
  const cleaned: Cleaned = { ...options, ...nothing, failed: [] };

  await cleanFolders(ws, cleaned);
  await cleanRecords(ws, cleaned, before);
  cleaned.refs = expiredRefs(ws.board, refs, before).map(({ ref, commit }) => ({ ref, commit }));
  if (!options.dryRun && cleaned.refs.length > 0) {
    const input = cleaned.refs.map(({ ref, commit }) => `delete ${ref} ${commit}\n`).join('');
    await ws.git.output(['update-ref', '--stdin'], { input });
  }

  // A run beside this one saves refs too. The notes that name them tell whose they are.
  const notes = ws.board.eventsAfter(lastEvent).filter(({ pid }) => pid === process.pid);
  const now = options.dryRun ? [] : await listSavedRefs(ws.git);
  cleaned.saved = now.map(({ ref }) => ref).filter((ref) => notes.some(({ text }) => text.includes(ref)));
  cleaned.keptRefs = refs.length - cleaned.refs.length + cleaned.saved.length;
  cleaned.bytes = [...cleaned.folders, ...cleaned.logs].reduce((sum, { bytes }) => sum + bytes, 0);
  return cleaned;
}

async function cleanFolders(ws: Workspace, cleaned: Cleaned): Promise<void> {
  const trash = new Map(trashFolders(ws).map((path) => [path, diskUsage(path).bytes]));
  for (const folder of standingFolders(ws)) {
    const { path, kind, holder } = folder;
    const why = reasonToKeep(ws, folder, cleaned.all);
    if (why) {
      cleaned.kept.push({ path, why });
      continue;
    }
    const { bytes } = diskUsage(path);
    const task = typeof holder === 'number' ? ws.board.task(holder).id : null;
    await goingOn(cleaned, path, async () => {
      const obstacle = cleaned.dryRun ? null : await removeFolder(ws, folder);
      if (obstacle) cleaned.kept.push({ path, why: obstacle });
      else cleaned.folders.push({ path, kind, task, bytes });
    });
  }
  await ws.pool.settle();
  // Listed again, so that a deletion which failed in the background is reported.
  for (const path of new Set([...trash.keys(), ...trashFolders(ws)])) {
    await goingOn(cleaned, path, async () => {
      if (!cleaned.dryRun) await deleteTree(path);
      const bytes = trash.get(path);
      if (bytes !== undefined) cleaned.folders.push({ path, kind: 'trash', task: null, bytes });
    });
  }
}

async function cleanRecords({ board }: Workspace, cleaned: Cleaned, before: number): Promise<void> {
  for (const { path, bytes, task } of expiredLogs(board, before)) {
    await goingOn(cleaned, path, async () => {
      if (!cleaned.dryRun) {
        if (task) board.update(task.key, { logs: [] });
        await deleteTree(path);
      }
      cleaned.logs.push({ path, bytes });
    });
  }
  const events = expiredEvents(board, before);
  cleaned.events = events.length;
  if (cleaned.dryRun || events.length === 0) return;
  board.store.run('DELETE FROM events WHERE seq IN (SELECT value FROM json_each(?))', JSON.stringify(events));
}

/** One folder that will not go does not keep the others. */
async function goingOn(cleaned: Cleaned, path: string, step: () => Promise<void>): Promise<void> {
  try {
    await step();
  } catch (error) {
    cleaned.failed.push({ path, error: messageOf(error) });
  }
}
