import { fstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { type BranchName, type CommitId, short } from '../../domain/ids.ts';
import { isAncestor, readBranches } from '../../git/commits.ts';
import { readStatus } from '../../git/status.ts';
import { addRunWarning } from '../../store/runs.ts';
import { hasCode } from '../../support/errors.ts';
import { tryLstat } from '../../support/files.ts';
import { formatList } from '../../support/text.ts';
import { landingRemote, targetOf, targetRef } from '../project.ts';
import type { Workspace } from '../workspace.ts';

interface CheckoutState {
  head: CommitId | null;
  branch: BranchName | null;
  files: Map<string, string>;
  /** The target's commit, if the checkout is on another branch. */
  target: CommitId | undefined;
}

/**
 * Reports changes to the user's checkout or the target during a run. It undoes nothing, because the user may have made
 * them.
 */
export class CheckoutGuard {
  private last: CheckoutState | undefined;
  /** Each change is reported only once, even if the user keeps editing the file. */
  private readonly reported = new Set<string>();

  constructor(private readonly ws: Workspace) {}

  /** Call this only while nothing is landing, because a landing in progress would look like an outside change. */
  async check(): Promise<void> {
    try {
      const [before, now] = [this.last, await this.read()];
      this.last = now;
      if (!before) return;
      // A change that has disappeared counts too, because the user's edit may have been discarded.
      const paths = new Set([...now.files.keys(), ...before.files.keys()]);
      const files = [...paths].filter((path) => before.files.get(path) !== now.files.get(path));
      const changes = [...files, ...(await this.movesOfHead(before, now))].filter(
        (change) => !this.reported.has(change),
      );
      for (const change of changes) this.reported.add(change);
      if (changes.length > 0) this.warn('Your checkout', changes);
      const moves = await this.movesBetween(before.target, now.target);
      if (moves.length > 0) this.warn('The target', moves);
    } catch (error) {
      // A bare repository has no checkout to check.
      if (!hasCode(error, 'git-failed')) throw error;
    }
  }

  private async read(): Promise<CheckoutState> {
    const { checkout } = this.ws.repo;
    const { head, branch, entries } = await readStatus(this.ws.git.in(checkout));
    const files = new Map<string, string>();
    // A nested repository may be one of the lanes.
    for (const { path } of entries.filter((entry) => !entry.path.endsWith('/'))) {
      const stats = tryLstat(join(checkout, path));
      if (!stats || !isOwnOutput(stats)) files.set(path, String(stats?.mtimeMs ?? 'deleted'));
    }
    const name = targetOf(this.ws);
    const target = branch === name ? undefined : (await readBranches(this.ws.git, name)).get(name)?.commit;
    return { head, branch, files, target };
  }

  private async movesOfHead(before: CheckoutState, now: CheckoutState): Promise<string[]> {
    if (before.branch !== now.branch) return [`a switch to ${now.branch ?? 'a detached HEAD'}`];
    return this.movesBetween(before.head, now.head);
  }

  private async movesBetween(from: CommitId | null | undefined, to: CommitId | null | undefined): Promise<string[]> {
    if (!from || !to || from === to) return [];
    const { git, board } = this.ws;
    // What a remote target has is no lane's doing.
    const fetched = landingRemote(this.ws) ? [`^${targetRef(this.ws)}`] : [];
    const commits = await git.line(['rev-list', '--first-parent', `${from}..${to}`, ...fetched]);
    const others = commits.split('\n').filter((commit) => commit && !board.landings.get(commit));
    const lost = (await isAncestor(git, from, to)) ? [] : [`a move away from commit ${short(from)}`];
    return [...lost, ...others.map((commit) => `commit ${short(commit)}`)];
  }

  private warn(what: string, changes: string[]): void {
    const { board } = this.ws;
    const text = `${what} changed while lanes ran: ${formatList(changes)}. If that was not you, an agent wrote outside its lane. Nothing was undone.`;
    addRunWarning(board, text);
  }
}

/** Returns true for a file that receives this process's output, as with `lanes run > run.log`. */
function isOwnOutput({ dev, ino }: Stats): boolean {
  return [1, 2].map((descriptor) => fstatSync(descriptor)).some((own) => own.dev === dev && own.ino === ino);
}
