import type { CommitId, TreeId } from '../../domain/ids.ts';
import type { Settings } from '../../domain/settings.ts';
import type { Task } from '../../domain/task.ts';
import type { CheckResult } from '../../pass/commands.ts';
import type { Board } from '../../store/board.ts';
import { oneLine } from '../../support/text.ts';
import type { Workspace } from '../workspace.ts';

/** `base` is what `LANES_BASE` was. */
export type StageResult = CheckResult & { base: CommitId };

/**
 * What each command gave on a stage, for each tree, so that it need not run there twice. A lane's own results are not
 * kept here, because an agent may have left files in its folder that a clean checkout lacks.
 */
class StageResults {
  private readonly results = new Map<string, StageResult>();

  constructor(private settings: Settings) {}

  /** A run reads its settings again with each request. The user may have fixed a failure outside the repository. */
  renew(settings: Settings): this {
    if (settings === this.settings) return this;
    const areSame = settings.source?.text === this.settings.source?.text;
    for (const [key, { failed }] of this.results) if (failed || !areSame) this.results.delete(key);
    this.settings = settings;
    return this;
  }

  get(tree: TreeId, command: string): StageResult | undefined {
    return this.results.get(`${tree} ${command}`);
  }

  forgetPasses(command: string): void {
    for (const [key, { check, failed }] of this.results)
      if (check.command === command && !failed) this.results.delete(key);
  }

  add(result: StageResult): void {
    this.results.set(`${result.check.tree} ${result.check.command}`, result);
  }
}

const known = new WeakMap<Workspace, StageResults>();

export function stageResults(ws: Workspace): StageResults {
  const results = known.get(ws) ?? new StageResults(ws.settings);
  known.set(ws, results);
  return results.renew(ws.settings);
}

/** Counts a flake at once, since the pass or the candidate that met it may never be recorded. */
export function recordFlake(board: Board, { key, id }: Task, command: string): void {
  board.transact(() => {
    board.dispatch(key, { type: 'flaked', command });
    board.warn(id, `The check \`${oneLine(command, 120)}\` is flaky: it failed, then passed on the same tree.`);
  });
}
