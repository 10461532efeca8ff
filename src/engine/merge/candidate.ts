import { join } from 'node:path';
import { selectChecks } from '../../domain/checks.ts';
import type { CommitId, TreeId } from '../../domain/ids.ts';
import type { Task } from '../../domain/task.ts';
import { changesBetween } from '../../git/changes.ts';
import { makeCommit, type Tip } from '../../git/commits.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { CommandOptions, FailedCommand } from '../../pass/commands.ts';
import { evidenceFile } from '../../store/board.ts';
import { treeFingerprint } from '../../support/files.ts';
import { formatList } from '../../support/text.ts';
import { recordFlake, stageResults } from '../checks/results.ts';
import { type Stage, type StageHost, stageIn, withStage } from '../checks/stage-job.ts';
import { requireSandbox } from '../environment/sandbox-probe.ts';
import type { Submittal } from '../remote/submit.ts';
import type { Workspace } from '../workspace.ts';
import { setUp } from '../worktrees/setup.ts';
import { onStage } from '../worktrees/stage.ts';
import { checksToRun, type PlannedCheck, planChecks, runPlannedChecks, settledChecks } from './checks.ts';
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

interface Plan {
  /** The commit before anything is regenerated, and before hooks and signing. */
  draft: Tip;
  parents: Parents;
  message: string;
  combination: Combination;
  checks: PlannedCheck[];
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
    const plan = { draft, parents, message, combination, checks };
    if (isFinal) return this.check(draft, plan);
    // Commits are made on this machine even if there are workers, because they need the user's hooks and keys.
    if (ws.settings.workers) await requireSandbox(ws);
    const where = { commit: draft.commit, base: parent.commit, signal: options.signal };
    return onStage(ws, task, where, (stage, worktree, refill) => this.buildAndCheck(stage, worktree, refill, plan));
  }

  private async buildAndCheck(
    stage: CommandOptions,
    filled: Worktree,
    refill: (commit: CommitId) => Promise<Worktree>,
    plan: Plan,
  ): Promise<MergeVerdict> {
    const { ws, options } = this;
    const { parents, message, combination } = plan;
    let candidate = plan.draft;
    let worktree = filled;
    const prepare = (): Promise<FailedCommand | undefined> =>
      setUp(ws, stage, worktree, candidate, () => this.log('setup'));

    const commands = regenerateCommands(ws.settings, combination.changes);
    if (commands.length > 0) {
      const tree = await this.regenerated(stage, worktree, candidate, commands);
      if (typeof tree !== 'string') return tree;
      candidate = { commit: await makeCommit(ws.git, tree, parents, message), tree };
      await worktree.resetTo(candidate.commit);
      worktree = await refill(candidate.commit);
    }
    const policy = readCommitPolicy(ws);
    const checksHere = !ws.settings.workers;
    let setupFailure = checksHere || needsRealCommit(policy) ? await prepare() : undefined;
    if (!setupFailure && needsRealCommit(policy)) {
      const before = await stampOfUntracked(worktree);
      const draft = { task: this.task, tree: candidate.tree, parents, message, log: this.log('commit') };
      const made = await commitWithHooks(this.ws, stage, worktree, policy, draft);
      if ('kind' in made) return made;
      // The stage must match a fresh clone, which has only what the hooks committed.
      const isAsBefore = made.tree === candidate.tree && before === (await stampOfUntracked(worktree));
      candidate = made;
      if (!isAsBefore && checksHere) {
        worktree = await refill(candidate.commit);
        setupFailure = await prepare();
      }
    }
    if (setupFailure) return failedSetup(plan, setupFailure);
    options.onCommit(candidate);
    return this.check(candidate, plan, checksHere ? { options: stage, worktree } : undefined);
  }

  /** Runs the checks in `prepared`, or else on a stage of their own. */
  private async check(
    candidate: Tip,
    plan: Plan,
    prepared?: { options: CommandOptions; worktree: Worktree },
  ): Promise<MergeVerdict> {
    const { ws, task, parent } = this;
    const { combination } = plan;
    // Regenerated files and the changes of commit hooks count too.
    const isAsCombined = candidate.tree === combination.tree;
    const changes = isAsCombined ? combination.changes : await changesBetween(ws.git, parent.commit, candidate.commit);
    const changed = changes.map(({ path }) => path);
    const selected = selectChecks(plan.checks, changed, 'stage');
    const job = { task, at: candidate, base: parent.commit, changed, checks: checksToRun(selected) };
    const host: StageHost = {
      signal: this.options.signal,
      log: (name, activity) => this.log(name, activity),
      onFlake: (command) => recordFlake(ws.board, task, command),
    };

    const judge = async (stage: Stage): Promise<MergeVerdict> => {
      const { checks, red } = await runPlannedChecks(ws, stage, selected, {
        ...host,
        task,
        tree: candidate.tree,
        parent,
      });
      if (red) {
        const check = red.of === undefined ? 'the check' : `${red.of}'s check`;
        const summary = `On the merged result, ${check} ${red.summary}.`;
        return { ...failed(plan, summary, red.output), check: red.command, advice: red.origin };
      }
      const tampered = await stage.tampered();
      if (tampered.length > 0)
        return failed(plan, `On the merged result, verify changed tracked files: ${formatList(tampered)}.`, '');
      for (const check of checks) if (!check.skipped) stageResults(ws).add({ check, base: parent.commit });
      return { kind: 'verified', commit: candidate.commit, checks, accepted: combination.collisions };
    };
    if (prepared) return judge(stageIn(ws, prepared.options, prepared.worktree, job, host));
    return withStage(ws, job, host, async (stage) =>
      'setupFailure' in stage ? failedSetup(plan, stage.setupFailure) : judge(stage),
    );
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

function failed({ combination: { collisions } }: Plan, summary: string, evidence: string): MergeFailure {
  return { kind: 'failed', reason: 'integration', summary, evidence, collisions };
}

function failedSetup(plan: Plan, { summary, output }: FailedCommand): MergeFailure {
  return failed(plan, `setup failed on the merged result: ${summary}.`, output);
}

async function stampOfUntracked({ git, path }: Worktree): Promise<string> {
  const names = await git.fields(['ls-files', '-z', '--others', '--directory']);
  return treeFingerprint(names.map((name) => join(path, name)));
}
