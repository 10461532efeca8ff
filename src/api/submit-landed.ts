import type { BranchName } from '../domain/ids.ts';
import { commitOf, isIn, landedOf } from '../domain/state.ts';
import { targetOf } from '../engine/project.ts';
import { connect, remoteOf, requireWriteAccess } from '../engine/remote/connection.ts';
import { describeWork } from '../engine/remote/description.ts';
import { fetchBranch } from '../engine/remote/remote-target.ts';
import { openOrUpdate } from '../engine/remote/submit.ts';
import { checkSharedState } from '../engine/shared-state/watch.ts';
import type { Workspace } from '../engine/workspace.ts';
import { isAncestor, listCommits } from '../git/commits.ts';
import { withLock } from '../store/locks.ts';
import { LanesError } from '../support/errors.ts';
import { formatList, oneLine, plural } from '../support/text.ts';

export interface SubmittedLanded {
  /** Null if the base has all that has landed. */
  pullRequest: { number: number; url: string } | null;
  base: string;
  tasks: string[];
}

/** Opens or updates one pull request with all that the local target has and the remote's `base` lacks. */
export async function submitLanded(
  ws: Workspace,
  asked: string | undefined,
  signal: AbortSignal,
): Promise<SubmittedLanded> {
  const { board, git, settings } = ws;
  if (settings.land !== 'local') throw new LanesError('needs-local-target', { land: settings.land });
  await checkSharedState(ws);
  const connection = await connect(ws, signal);
  const { forge } = connection;
  const { defaultBranch } = await requireWriteAccess(connection);
  const base = (asked ?? defaultBranch) as BranchName;
  const { commit: baseTip } = await fetchBranch(ws, base, signal);
  const { commit: tip } = await ws.target.tip();

  const commits = await listCommits(git, '--reverse', `${baseTip}..${tip}`);
  const all = [...board.archived(), ...board.tasks()];
  const landed = commits.flatMap((commit) => all.filter((task) => commitOf(task) === commit));
  const works = landed
    .filter((task) => isIn(task, 'merged'))
    .flatMap((task) => {
      const landing = board.landings.get(landedOf(task)?.commit ?? '');
      return landing ? { ...landing, task, base: landing.parent } : [];
    });
  const [first] = works;
  const nothing = { pullRequest: null, base, tasks: [] };
  if (!first) return nothing;

  // The first task names the branch, even if it has been reverted, so that later work goes to the same pull request.
  const branch = `lanes/landed-${(landed[0] ?? first.task).record}` as BranchName;
  const submit = async (): Promise<SubmittedLanded> => {
    const found = await forge.findPullRequest(branch, base);
    const target = targetOf(ws);
    const remote = remoteOf(ws);
    // After a squash or a rebase on the forge, the local commits only seem to be new.
    if (found?.state === 'merged') {
      if (found.head === tip) return nothing;
      throw new LanesError('merged-elsewhere', {
        number: found.number,
        remote: remote.name,
        base,
        target,
        head: found.head,
      });
    }
    if ((await remote.push(tip, branch)) === 'behind')
      throw new LanesError('branch-diverged', { remote: remote.name, branch, target });
    const tasks = works.map(({ id }) => id);
    const { number, url } = await openOrUpdate(ws, forge, {
      found: found?.state === 'open' ? found : undefined,
      branch,
      base: { name: base, commit: baseTip },
      title: oneLine(
        works.length > 1 ? `${plural(works.length, 'task')}: ${formatList(tasks)}` : first.task.spec.title,
      ),
      retitles: found && (found.title === oneLine(first.task.spec.title) || /^\d+ tasks: /.test(found.title)),
      parts: describeWork(ws, works),
    });
    if (!(await isAncestor(git, baseTip, tip)))
      board.warn(
        null,
        `${base} on ${remote.name} has commits that ${target} lacks, so this work was not checked with them.`,
      );
    return { pullRequest: { number, url }, base, tasks };
  };
  return withLock(board.dir, 'sync', submit, { signal });
}
