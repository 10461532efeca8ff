import { fstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { updateRun } from '../board/runs.ts';
import { isAncestor, short } from '../git/commits.ts';
import { GitError } from '../git/git.ts';
import { readStatus } from '../git/status.ts';
import type { Workspace } from '../project/workspace.ts';
import { tryStats } from '../support/files.ts';
import { listSome } from '../support/text.ts';

const MOST_WARNINGS = 20;

interface Look {
  head: string | null;
  branch: string | null;
  files: Map<string, string>;
}

/** Reports what changes in the user's checkout during a run. It undoes nothing: the user may have done it. */
export class CheckoutGuard {
  private last: Look | undefined;
  /** Each is reported once, however long the user goes on editing. */
  private readonly told = new Set<string>();

  constructor(private readonly ws: Workspace) {}

  /** Call it only while nothing is landing, or a landing under way would look like such a change. */
  async look(): Promise<void> {
    try {
      const [before, now] = [this.last, await this.read()];
      this.last = now;
      if (!before) return;
      // A change that is gone counts too: the user's edit may have been thrown away.
      const paths = new Set([...now.files.keys(), ...before.files.keys()]);
      const files = [...paths].filter((path) => before.files.get(path) !== now.files.get(path));
      const changes = [...files, ...(await this.movesOfHead(before, now))].filter((change) => !this.told.has(change));
      for (const change of changes) this.told.add(change);
      if (changes.length > 0) this.warn(changes);
    } catch (error) {
      // A bare repository has no checkout to look at.
      if (!(error instanceof GitError)) throw error;
    }
  }

  private async read(): Promise<Look> {
    const { checkout } = this.ws.repo;
    const { head, branch, entries } = await readStatus(this.ws.git.in(checkout));
    const files = new Map<string, string>();
    // A nested repository may be one of the lanes.
    for (const { path } of entries.filter((entry) => !entry.path.endsWith('/'))) {
      const stats = tryStats(join(checkout, path));
      if (!stats || !isOwnOutput(stats)) files.set(path, String(stats?.mtimeMs ?? 'deleted'));
    }
    return { head, branch, files };
  }

  private async movesOfHead(before: Look, now: Look): Promise<string[]> {
    if (before.branch !== now.branch) return [`a switch to ${now.branch ?? 'a detached HEAD'}`];
    if (!before.head || !now.head || before.head === now.head) return [];
    const { git, board } = this.ws;
    const commits = await git.line(['rev-list', '--first-parent', `${before.head}..${now.head}`]);
    const others = commits.split('\n').filter((commit) => commit && !board.landings.get(commit));
    const lost = (await isAncestor(git, before.head, now.head))
      ? []
      : [`a move away from commit ${short(before.head)}`];
    return [...lost, ...others.map((commit) => `commit ${short(commit)}`)];
  }

  private warn(changes: string[]): void {
    const { board } = this.ws;
    const text = `Your checkout changed while lanes ran: ${listSome(changes)}. If that was not you, an agent wrote outside its lane. Nothing was undone.`;
    board.transact(() => {
      updateRun(board, ({ warnings }) => ({ warnings: [...new Set([...warnings, text])].slice(-MOST_WARNINGS) }));
      board.emit({ type: 'warning', task: null, text });
    });
  }
}

/** As with `lanes run > run.log`. */
function isOwnOutput({ dev, ino }: Stats): boolean {
  return [1, 2].map((descriptor) => fstatSync(descriptor)).some((own) => own.dev === dev && own.ino === ino);
}
