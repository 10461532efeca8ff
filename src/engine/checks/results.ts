import type { TreeId } from '../../domain/ids.ts';
import type { Settings } from '../../domain/settings.ts';
import type { Task } from '../../domain/task.ts';
import type { CheckResult } from '../../pass/commands.ts';
import type { Board } from '../../store/board.ts';
import { oneLine } from '../../support/text.ts';
import type { Workspace } from '../workspace.ts';

/** `changed` is what `LANES_CHANGED` listed. */
export type StageResult = CheckResult & { changed: readonly string[] };

/**
 * What each command gave on a stage, for each tree, so that it need not run there twice. A lane's own results are not
 * kept here, because an agent may have left files in its folder that a clean checkout lacks.
 */
class StageResults {
  private readonly results = new Map<string, StageResult>();

  constructor(readonly settings: Settings) {}

  get(tree: TreeId, command: string): StageResult | undefined {
    return this.results.get(`${tree} ${command}`);
  }

  add(result: StageResult): void {
    this.results.set(`${result.check.tree} ${result.check.command}`, result);
  }
}

const known = new WeakMap<Workspace, StageResults>();

/** A run reads its settings again with each request, and then starts afresh: the user may have fixed the machine. */
export function stageResults(ws: Workspace): StageResults {
  const kept = known.get(ws);
  const results = kept?.settings === ws.settings ? kept : new StageResults(ws.settings);
  known.set(ws, results);
  return results;
}

/** Counts a flake at once, since the pass or the candidate that met it may never be recorded. */
export function recordFlake(board: Board, { key, id }: Task, command: string): void {
  board.transact(() => {
    board.dispatch(key, { type: 'flaked', command });
    board.warn(id, `The check \`${oneLine(command, 120)}\` is flaky: it failed, then passed on the same tree.`);
  });
}
