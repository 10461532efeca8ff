import { randomBytes } from 'node:crypto';
import type { CommitId, RefName } from '../../domain/ids.ts';
import { isFinished } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { findCommit, unreachableTips } from '../../git/commits.ts';
import { isOwnerAlive } from '../../store/owners.ts';
import { remoteOf } from '../remote/connection.ts';
import type { Workspace } from '../workspace.ts';

// Commits travel between a coordinator and its workers as refs on the remote, which are named
// refs/lanes/jobs/<board>/<coordinator>/<lease>/<name>. The name is a number for a commit that the job starts from, and
// the task's record for the work that it sends back.

function prefixOf({ board }: Workspace): string {
  return board.transact(() => {
    if (!board.fact('id')) board.setFact('id', randomBytes(6).toString('hex'));
    return `refs/lanes/jobs/${board.fact('id')}/`;
  });
}

export class JobRefs {
  private readonly prefix: string;
  /** These are deleted along with the next push. Until then they tell git what the remote already has. */
  private finished: RefName[] = [];

  constructor(private readonly ws: Workspace) {
    this.prefix = prefixOf(ws);
  }

  /** Pushes the commits that a job starts from. */
  async push(
    lease: string,
    { record }: Pick<Task, 'record'>,
    commits: readonly CommitId[],
  ): Promise<{ input: RefName[]; output: RefName }> {
    const named = (name: string | number): RefName => `${this.prefix}${this.ws.token}/${lease}/${name}` as RefName;
    const input = new Map([...new Set(commits)].map((commit, index) => [named(index), commit]));
    const deleted = this.finished.splice(0).map((ref) => [ref, null] as const);
    await remoteOf(this.ws).setRefs(new Map([...input, ...deleted]));
    return { input: [...input.keys()], output: named(record) };
  }

  release(refs: readonly RefName[]): void {
    this.finished.push(...refs);
  }

  /** Deletes the refs of this process and of those that have died, after saving any work that only they have. */
  async sweep(): Promise<void> {
    const { ws, prefix } = this;
    const { board } = ws;
    const unused = [...(await remoteOf(ws).listRefs(prefix))].filter(([ref]) => {
      const [token = ''] = ref.slice(prefix.length).split('/');
      return token === ws.token || !isOwnerAlive(board, token);
    });
    const tasks = unused.length > 0 ? [...board.tasks(), ...board.archived()] : [];
    const deleted = new Map<RefName, null>();
    for (const [ref, commit] of unused) {
      const task = tasks.find(({ record }) => ref.endsWith(`/${record}`));
      if (task && !(await findCommit(ws.git, commit))) await remoteOf(ws).fetchCommits([ref]);
      if (task && (await unreachableTips(ws.git, [commit], '--glob=refs/*')).length > 0) {
        // An unfinished pass goes on from this when its lane next starts.
        if (task.progress.current?.worker && !isFinished(task)) continue;
        await saveLateWork(ws, task, commit);
      }
      deleted.set(ref, null);
    }
    if (deleted.size > 0) await remoteOf(ws).setRefs(deleted);
  }
}

export async function saveLateWork({ pool }: Workspace, task: Task, commit: CommitId): Promise<void> {
  await pool.rescueFor(task).commit(commit, 'what a worker sent too late');
}

/** Passes each commit that workers have pushed for a task to `take`, which must keep it, and then deletes its ref. */
export async function collectWork(
  ws: Workspace,
  { record }: Task,
  take: (commit: CommitId) => Promise<void>,
): Promise<void> {
  const remote = remoteOf(ws);
  const pushed = [...(await remote.listRefs(prefixOf(ws)))].filter(([ref]) => ref.endsWith(`/${record}`));
  if (pushed.length === 0) return;
  await remote.fetchCommits(pushed.map(([ref]) => ref));
  for (const [, commit] of pushed) await take(commit);
  await remote.setRefs(new Map(pushed.map(([ref]) => [ref, null])));
}
