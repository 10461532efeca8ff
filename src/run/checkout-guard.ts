import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { updateRun } from '../board/runs.ts';
import { short } from '../git/commits.ts';
import { GitError } from '../git/git.ts';
import { readStatus } from '../git/status.ts';
import type { Workspace } from '../project/workspace.ts';
import { listSome } from '../support/text.ts';

const MOST_WARNINGS = 20;

interface Look {
  head: string | null;
  files: Map<string, string>;
}

/** Reports what changes in the user's checkout during a run. It undoes nothing: the user may have done it. */
export class CheckoutGuard {
  private last: Look | undefined;

  constructor(private readonly ws: Workspace) {}

  /** Call it only while nothing is landing, or a landing under way would look like such a change. */
  async look(): Promise<void> {
    try {
      const [before, now] = [this.last, await this.read()];
      this.last = now;
      if (!before) return;
      const files = [...now.files].filter(([path, stamp]) => before.files.get(path) !== stamp).map(([path]) => path);
      const changes = [...files, ...(await this.otherCommits(before, now)).map((commit) => `commit ${short(commit)}`)];
      if (changes.length > 0) this.warn(changes);
    } catch (error) {
      // A bare repository has no checkout to look at.
      if (!(error instanceof GitError)) throw error;
    }
  }

  private async read(): Promise<Look> {
    const { checkout } = this.ws.repo;
    const { head, entries } = await readStatus(this.ws.git.in(checkout));
    const stampOf = (path: string): string => {
      try {
        return String(lstatSync(join(checkout, path)).mtimeMs);
      } catch {
        return 'deleted';
      }
    };
    // A nested repository may be one of the lanes.
    const files = entries.map(({ path }) => path).filter((path) => !path.endsWith('/'));
    return { head, files: new Map(files.map((path) => [path, stampOf(path)])) };
  }

  private async otherCommits(before: Look, now: Look): Promise<string[]> {
    if (!before.head || !now.head || before.head === now.head) return [];
    const commits = await this.ws.git.line(['rev-list', '--first-parent', `${before.head}..${now.head}`]);
    return commits.split('\n').filter((commit) => commit && !this.ws.board.landings.get(commit));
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
