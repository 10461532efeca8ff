import { join } from 'node:path';
import { makeCommit, type Tip } from '../../git/commits.ts';
import type { Worktree } from '../../git/worktree.ts';
import { evidenceFile, listLog } from '../../store/evidence.ts';
import type { Task } from '../../store/types.ts';
import { stampOfTrees } from '../../support/stamps.ts';
import { listSome } from '../../support/text.ts';
import { tracesIn } from '../lane/byproducts.ts';
import type { Place } from '../lane/commands.ts';
import { setUp } from '../lane/setup.ts';
import { onStage } from '../lane/stage.ts';
import type { Workspace } from '../project/workspace.ts';
import { type PlannedCheck, planChecks, runPlannedChecks } from './checks.ts';
import { type Combination, combine, type Parent } from './combine.ts';
import { commitAsByHand } from './commit-by-hand.ts';
import { needsRealCommit, readCommitPolicy } from './commit-policy.ts';
import { historyToJoin } from './history.ts';
import { regenerateKeepingVersions } from './keep-versions.ts';
import { landingMessage, revertMessage } from './message.ts';
import { regenerateCommands } from './regenerate.ts';
import type { Failure, MergeRequest, Refusal, Verdict } from './types.ts';

interface CandidateOptions {
  signal: AbortSignal;
  /** Told as soon as the commit is final, so that the next candidate can be stacked on it. */
  onCommit: (commit: Tip) => void;
}

/** One try at landing one task on one parent: builds the commit and verifies it. It moves no ref. */
export class Candidate {
  private readonly task: Task;
  private readonly folder = `merge-${Date.now()}`;

  constructor(
    private readonly ws: Workspace,
    private readonly request: MergeRequest,
    private readonly parent: Parent,
    private readonly options: CandidateOptions,
  ) {
    this.task = ws.board.task(request.key);
  }

  async verify(): Promise<Verdict> {
    const { ws, task, request, parent, options } = this;
    const isRevert = request.kind === 'revert';
    const combination = await combine(ws, task, request, parent);
    if (combination.failure) return combination.failure;
    const checks = await planChecks(ws, isRevert ? undefined : task, parent, combination);
    if (combination.tree === parent.tree) {
      const text = 'Merged, it changes no file: the target has this change already, or a merge rule kept its side.';
      ws.board.emit({ type: 'warning', task: task.id, text });
    }

    const message = isRevert ? revertMessage(task) : landingMessage(ws, task, combination.collisions);
    const parents = [parent.commit, ...(isRevert ? [] : await historyToJoin(ws, task, parent.commit))];
    const draft = { commit: await makeCommit(ws.git, combination.tree, parents, message), tree: combination.tree };
    const isFinal =
      !needsRealCommit(readCommitPolicy(ws)) && regenerateCommands(ws.settings, combination.changes).length === 0;
    if (isFinal) options.onCommit(draft);
    // Checking a submodule out is what shows that its commit can be had.
    if (isFinal && checks.length === 0 && !combination.changes.some(({ isSubmodule }) => isSubmodule)) {
      return { kind: 'verified', commit: draft.commit, checks: [], accepted: combination.collisions };
    }
    return onStage(
      ws,
      task,
      { commit: draft.commit, base: parent.commit, signal: options.signal },
      (place, worktree, refill) =>
        this.verifyOnStage(place, worktree, refill, { draft, parents, message, combination, checks }),
    );
  }

  private async verifyOnStage(
    place: Place,
    filled: Worktree,
    refill: (commit: string) => Promise<Worktree>,
    plan: { draft: Tip; parents: string[]; message: string; combination: Combination; checks: PlannedCheck[] },
  ): Promise<Verdict> {
    const { ws, options } = this;
    const { parents, message, combination } = plan;
    const failed = (summary: string, evidence: string): Failure => ({
      kind: 'failed',
      reason: 'integration',
      summary,
      evidence,
      collisions: combination.collisions,
    });
    let candidate = plan.draft;
    let worktree = filled;
    const prepare = async (): Promise<Failure | undefined> => {
      const unready = await setUp(place, worktree, candidate, () => this.log('setup'));
      return unready && failed(`setup failed on the merged result: ${unready.summary}.`, unready.output);
    };

    const commands = regenerateCommands(ws.settings, combination.changes);
    if (commands.length > 0) {
      const tree = await this.regenerated(place, worktree, candidate, commands);
      if (typeof tree !== 'string') return tree;
      candidate = { commit: await makeCommit(ws.git, tree, parents, message), tree };
      await worktree.resetTo(candidate.commit);
      worktree = await refill(candidate.commit);
    }
    let unready = await prepare();
    const policy = readCommitPolicy(ws);
    if (!unready && needsRealCommit(policy)) {
      const before = await stampOfUntracked(worktree);
      const draft = { task: this.task, tree: candidate.tree, parents, message, log: this.log('commit') };
      const made = await commitAsByHand(place, worktree, policy, draft);
      if ('kind' in made) return made;
      // A fresh clone has what the hooks committed, and nothing else that they made.
      const isAsBefore = made.tree === candidate.tree && before === (await stampOfUntracked(worktree));
      candidate = made;
      if (!isAsBefore) {
        worktree = await refill(candidate.commit);
        unready = await prepare();
      }
    }
    if (unready) return unready;
    options.onCommit(candidate);

    const { checks, red } = await runPlannedChecks(place, plan.checks, {
      task: this.task,
      tree: candidate.tree,
      parent: this.parent,
      signal: options.signal,
      log: (name, activity) => this.log(name, activity),
    });
    if (red) {
      const check = red.of === undefined ? 'the check' : `${red.of}'s check`;
      return {
        ...failed(`On the merged result, ${check} ${red.summary}.`, red.output),
        check: red.command,
        advice: red.origin,
      };
    }
    const { tracked } = await tracesIn(worktree, candidate.commit, null);
    if (tracked.length > 0)
      return failed(`On the merged result, verify changed tracked files: ${listSome(tracked)}.`, '');
    return { kind: 'verified', commit: candidate.commit, checks, accepted: combination.collisions };
  }

  /** Regenerating comes before `setup`, which may reject a stale lockfile. A command that fails there may need it. */
  private async regenerated(
    place: Place,
    worktree: Worktree,
    draft: Tip,
    commands: string[],
  ): Promise<string | Failure | Refusal> {
    const merged = { tree: draft.tree, request: this.request, parent: this.parent };
    const attempt = (): Promise<string | Failure | Refusal> =>
      regenerateKeepingVersions(place, worktree, merged, commands, this.log('regenerate'));
    const first = await attempt();
    if (typeof first === 'string' || first.kind !== 'failed') return first;
    await worktree.resetTo(draft.commit);
    return (await setUp(place, worktree, draft, () => this.log('setup'))) ? first : attempt();
  }

  private log(name: string, activity = name): string {
    const { board } = this.ws;
    return board.transact(() => {
      board.update(this.task.key, { activity });
      return listLog(
        board,
        this.task.key,
        `${this.request.kind}: ${name}`,
        evidenceFile(board, this.task, this.folder, `${name}.log`),
      );
    });
  }
}

async function stampOfUntracked({ git, path }: Worktree): Promise<string> {
  const names = await git.fields(['ls-files', '-z', '--others', '--directory']);
  return stampOfTrees(names.map((name) => join(path, name)));
}
