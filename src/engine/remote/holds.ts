import { refOf } from '../../domain/ids.ts';
import type { Hold } from '../../domain/pull-request.ts';
import { landingRemote, targetForNewTasks } from '../project.ts';
import { hasReached } from '../target.ts';
import type { Workspace } from '../workspace.ts';
import { byColleagues, connect, remoteOf } from './connection.ts';

/** Returns the recent open pull requests of colleagues, with their files. Returns none unless `holds` is set. */
export async function readHolds(ws: Workspace, signal?: AbortSignal): Promise<Hold[]> {
  const { board, settings } = ws;
  if (settings.holdsMs === undefined) return [];
  const connection = await connect(ws, signal);
  const { forge } = connection;
  const { user, defaultBranch } = await forge.access();
  const target = targetForNewTasks(ws);
  // Work on a branch that only this repository has is meant for the forge's default branch.
  const base =
    landingRemote(ws) || target === defaultBranch || (await remoteOf(ws).peek(target)) ? target : defaultBranch;
  const ownBranches = new Set(board.tasks().map(({ submission }) => submission?.branch));
  const since = Date.now() - settings.holdsMs;
  const open = await forge.openPullRequests(base, since);
  const others = open.filter(({ author, branch }) => author !== user && !ownBranches.has(branch));

  const known = board.fact('holds') ?? [];
  const holds: Hold[] = [];
  for (const { number, url, head, updatedAt } of await byColleagues(connection, others)) {
    const files = known.find((hold) => hold.number === number && hold.head === head)?.files;
    holds.push({ number, url, head, updatedAt, files: files ?? (await forge.filesOf(number)) });
  }
  // A lane that starts from a local branch without a merged pull request would conflict with it.
  const ended = known.filter((hold) => hold.updatedAt >= since && !open.some(({ number }) => number === hold.number));
  for (const hold of landingRemote(ws) ? [] : ended) {
    const mergeCommit = hold.mergeCommit ?? (await forge.pullRequest(hold.number)).mergeCommit;
    if (!mergeCommit || (await hasReached(ws.git, mergeCommit, refOf(target))) === 'landed') continue;
    holds.push({ ...hold, mergeCommit });
  }
  return holds;
}
