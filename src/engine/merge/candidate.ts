import { join } from 'node:path';
import { selectChecks } from '../../domain/checks.ts';
import type { CommitId, TreeId } from '../../domain/ids.ts';
import type { Task } from '../../domain/task.ts';
import { changesBetween } from '../../git/changes.ts';
import { makeCommit, type Tip } from '../../git/commits.ts';
import type { Worktree } from '../../git/worktree.ts';
import { sideEffectsIn } from '../../pass/checkpoint.ts';
import type { CommandOptions } from '../../pass/commands.ts';
import { evidenceFile } from '../../store/board.ts';
import { treeFingerprint } from '../../support/files.ts';
import { formatList } from '../../support/text.ts';
import { stageResults } from '../checks/results.ts';
import type { Submittal } from '../remote/submit.ts';
import type { Workspace } from '../workspace.ts';
import { setUp } from '../worktrees/setup.ts';
import { onStage } from '../worktrees/stage.ts';
import { type PlannedCheck, planChecks, runPlannedChecks, settledChecks } from './checks.ts';
import { type Combination, combine, type Parent } from './combine.ts';
import { commitWithHooks, needsRealCommit, type Parents, readCommitPolicy } from './commit.ts';
import { extraParents, landingMessage, revertMessage } from './message.ts';
import { regenerateCommands, regenerateKeepingVersions } from './regenerate.ts';
import type { MergeFailure, MergeRefusal, MergeVerdict, TrainEntry } from './types.ts';

interface CandidateOptions {
  signal: AbortSignal;
  /** Called as soon as the commit is final, so that the next candidate can be stacked on it. */
  onCommit: (commit: Tip) => void;
  /** Set for a pull request, whose branch has commits of its own. */
  submittal?: Submittal;
}

/** One attempt to land a task on a given parent. It builds and verifies the commit, but moves no ref. */
export class Candidate {
  private readonly task: Task;
  private readonly folder = `merge-${Date.now()}`;

  constructor(
    private readonly ws: Workspace,
    private readonly request: TrainEntry,
    private readonly parent: Parent,
    private readonly options: CandidateOptions,
  ) {
    this.task = options.submittal?.task ?? request.held.task;
  }

  async verify(): Promise<MergeVerdict> {
    const { ws, task, request, parent, options } = this;
    const isRevert = request.kind === 'revert';
    const combination = await combine({ ...ws, git: ws.git.withSignal(options.signal) }, task, request, parent);
    if (combination.failure) return combination.failure;
    const checks = await planChecks(ws, isRevert ? undefined : task, parent, combination);
    if (combination.tree === parent.tree) {
      const text = 'Merged, it changes no file: the target has this change already, or a merge rule kept its side.';
      ws.board.emit({ type: 'warning', task: task.id, text });
    }

    const message = isRevert ? revertMessage(task) : landingMessage(ws, task, combination.collisions);
    const parents: Parents = (await options.submittal?.parentsFor(combination.tree)) ?? [
      parent.commit,
      ...(isRevert ? [] : await extraParents(ws, task, parent.commit)),
    ];
    const draft = { commit: await makeCommit(ws.git, combination.tree, parents, message), tree: combination.tree };
    const isFinal =
      !needsRealCommit(readCommitPolicy(ws)) && regenerateCommands(ws.settings, combination.changes).length === 0;
    if (isFinal) options.onCommit(draft);
    const changed = combination.changes.map(({ path }) => path);
    const settled = isFinal && settledChecks(ws, selectChecks(checks, changed, 'stage'), { tree: draft.tree, parent });
    // A submodule change always needs a stage, because only a checkout shows that its commit can be fetched.
    if (settled && !combination.changes.some(({ isSubmodule }) => isSubmodule)) {
      return { kind: 'verified', commit: draft.commit, checks: settled, accepted: combination.collisions };
    }
    return onStage(
      ws,
      task,
      { commit: draft.commit, base: parent.commit, signal: options.signal },
      (stage, worktree, refill) =>
        this.verifyOnStage(stage, worktree, refill, { draft, parents, message, combination, checks }),
    );
  }

  private async verifyOnStage(
    stage: CommandOptions,
    filled: Worktree,
    refill: (commit: CommitId) => Promise<Worktree>,
    plan: { draft: Tip; parents: Parents; message: string; combination: Combination; checks: PlannedCheck[] },
  ): Promise<MergeVerdict> {
    const { ws, options } = this;
    const { parents, message, combination } = plan;
    const failed = (summary: string, evidence: string): MergeFailure => ({
      kind: 'failed',
      reason: 'integration',
      summary,
      evidence,
      collisions: combination.collisions,
    });
    let candidate = plan.draft;
    let worktree = filled;
    const prepare = async (): Promise<MergeFailure | undefined> => {
      const setupFailure = await setUp(this.ws, stage, worktree, candidate, () => this.log('setup'));
      return setupFailure && failed(`setup failed on the merged result: ${setupFailure.summary}.`, setupFailure.output);
    };

    const commands = regenerateCommands(ws.settings, combination.changes);
    if (commands.length > 0) {
      const tree = await this.regenerated(stage, worktree, candidate, commands);
      if (typeof tree !== 'string') return tree;
      candidate = { commit: await makeCommit(ws.git, tree, parents, message), tree };
      await worktree.resetTo(candidate.commit);
      worktree = await refill(candidate.commit);
    }
    let setupFailure = await prepare();
    const policy = readCommitPolicy(ws);
    if (!setupFailure && needsRealCommit(policy)) {
      const before = await stampOfUntracked(worktree);
      const draft = { task: this.task, tree: candidate.tree, parents, message, log: this.log('commit') };
      const made = await commitWithHooks(this.ws, stage, worktree, policy, draft);
      if ('kind' in made) return made;
      // The stage must match a fresh clone, which has only what the hooks committed.
      const isAsBefore = made.tree === candidate.tree && before === (await stampOfUntracked(worktree));
      candidate = made;
      if (!isAsBefore) {
        worktree = await refill(candidate.commit);
        setupFailure = await prepare();
      }
    }
    if (setupFailure) return setupFailure;
    options.onCommit(candidate);

    // Regenerated files and the changes of commit hooks count too.
    const isAsCombined = candidate.tree === combination.tree;
    const changes = isAsCombined
      ? combination.changes
      : await changesBetween(ws.git, this.parent.commit, candidate.commit);
    const changed = changes.map(({ path }) => path);
    const { checks, red } = await runPlannedChecks(this.ws, stage, selectChecks(plan.checks, changed, 'stage'), {
      task: this.task,
      tree: candidate.tree,
      changed,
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
    const { tracked } = await sideEffectsIn(worktree, candidate.commit, null);
    if (tracked.length > 0)
      return failed(`On the merged result, verify changed tracked files: ${formatList(tracked)}.`, '');
    for (const check of checks) if (!check.skipped) stageResults(ws).add({ check, base: this.parent.commit });
    return { kind: 'verified', commit: candidate.commit, checks, accepted: combination.collisions };
  }

  /** Regenerates before `setup`, which may reject a stale lockfile. If that fails, runs `setup` and tries again. */
  private async regenerated(
    stage: CommandOptions,
    worktree: Worktree,
    draft: Tip,
    commands: string[],
  ): Promise<TreeId | MergeFailure | MergeRefusal> {
    const merged = { tree: draft.tree, request: this.request, parent: this.parent };
    const attempt = (): Promise<TreeId | MergeFailure | MergeRefusal> =>
      regenerateKeepingVersions(this.ws, stage, worktree, merged, commands, this.log('regenerate'));
    const first = await attempt();
    if (typeof first === 'string' || first.kind !== 'failed') return first;
    await worktree.resetTo(draft.commit);
    return (await setUp(this.ws, stage, worktree, draft, () => this.log('setup'))) ? first : attempt();
  }

  private log(name: string, activity = name): string {
    const { held, kind } = this.request;
    const file = evidenceFile(this.ws.board, this.task, this.folder, `${name}.log`);
    this.ws.board.transact(() => {
      held.dispatch({ type: 'activity', text: activity });
      held.dispatch({ type: 'log', log: { label: `${kind}: ${name}`, file } });
    });
    return file;
  }
}

async function stampOfUntracked({ git, path }: Worktree): Promise<string> {
  const names = await git.fields(['ls-files', '-z', '--others', '--directory']);
  return treeFingerprint(names.map((name) => join(path, name)));
}
