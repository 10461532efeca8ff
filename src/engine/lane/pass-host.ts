import { shortRef } from '../../domain/ids.ts';
import type { Collision, Pass } from '../../domain/records.ts';
import { describeCollision, lastExecuted } from '../../domain/records.ts';
import { MAX_COLLISIONS, scopeCollisions } from '../../domain/scope.ts';
import { collisionsOf, hasDelivered, isRunningByHand, laneOf, mayBeEmpty } from '../../domain/state.ts';
import type { Position, Task } from '../../domain/task.ts';
import { type Tip, treeOfCommit } from '../../git/commits.ts';
import type { Worktree } from '../../git/worktree.ts';
import { checkpoint } from '../../pass/checkpoint.ts';
import type { CommandOptions } from '../../pass/commands.ts';
import type { BoardHost, PassHost, PassJob } from '../../pass/job.ts';
import { type Background, feedbackOf, withoutPaths } from '../../pass/prompts.ts';
import type { LineCount } from '../../pass/watch.ts';
import type { LeasedTask } from '../../store/board.ts';
import { evidenceFile } from '../../store/board.ts';
import { parkedAgents, warnOnce } from '../../store/runs.ts';
import { waitForRedTarget } from '../checks/red-target.ts';
import { recordFlake } from '../checks/results.ts';
import { commandOptionsFor } from '../environment/commands.ts';
import type { Project } from '../project.ts';
import { targetFailure, targetRef } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { claimPaths, growScope, waitForPaths } from './claims.ts';
import { folderHost, laneFolder } from './folder-host.ts';
import { LaneBudget } from './limits.ts';

// Connects a pass to the board: builds the input of `runPass`, and records what the pass reports.

/** A task in its worktree, for as long as this process holds its lease. */
export interface LaneRun {
  ws: Workspace;
  held: LeasedTask;
  worktree: Worktree;
  port: number;
  signal: AbortSignal;
}

export function passJob({ ws, held }: LaneRun, pass: Pass, anyScope: boolean): PassJob {
  const { task } = held;
  return {
    task: { id: task.id, spec: task.spec },
    pass,
    attempt: pass.pass - task.progress.passesBefore,
    lane: laneOf(task),
    conversation: task.conversation,
    background: backgroundOf(ws, task),
    target: targetRef(ws),
    settings: ws.settings,
    evidenceDir: evidenceFile(ws.board, task, `pass-${pass.pass}`),
    hiddenPaths: hiddenPaths(ws),
    isByHand: isRunningByHand(task),
    anyScope,
    mayBeEmpty: mayBeEmpty(task),
  };
}

export function hiddenPaths({ board, repo }: Project): string[] {
  return [...board.folders.all().map(({ path }) => path), repo.checkout];
}

export function backgroundOf(project: Project, { spec }: Task): Background {
  const { board } = project;
  const results = spec.after.flatMap((id) => {
    const isNamed = (task: Task): boolean => task.id === id && hasDelivered(task);
    const earlier = board.tasks().find(isNamed) ?? board.archived().findLast(isNamed);
    const response = earlier && lastExecuted(board.history(earlier))?.response.trim();
    return response ? { id, title: earlier.spec.title, response: withoutPaths(hiddenPaths(project), response) } : [];
  });
  const failure = targetFailure(project);
  return {
    target: shortRef(targetRef(project)),
    results,
    targetFailure: failure && feedbackOf({ summary: failure.summary, evidence: failure.output }),
  };
}

/** Returns the commit of the target that a lane is based on. */
export async function baseOf({ ws, held }: LaneRun): Promise<Tip> {
  const { base } = laneOf(held.task);
  return { commit: base, tree: await treeOfCommit(ws.git, base) };
}

export function passHost(run: LaneRun): PassHost {
  const { ws, held, worktree, signal } = run;
  const folder = laneFolder(ws, held.task, worktree);
  const board = boardHost(run);
  const site = { task: held.task, folder, commandOptions: () => laneCommandOptions(run), signal };
  return { ...folderHost(ws, site, board), ...board };
}

export function boardHost(run: LaneRun): BoardHost {
  const { ws, held, signal } = run;
  const { board } = ws;
  const checkScope = (changes: readonly LineCount[], claimable: readonly string[]): readonly Collision[] =>
    board.transact(() => {
      growScope(ws, held.task, claimable);
      return collisionsOf(recordChanges(ws, held, { changes }));
    });

  return {
    report: (progress) => void held.dispatch(progress),
    warnOnce: (text) => warnOnce(board, text),
    reportCheckpoint: (made) => void recordChanges(ws, held, made),
    reportChanges(changes, tracked) {
      const wasInScope = collisionsOf(held.task).length === 0;
      const [first] = checkScope(changes, tracked);
      if (first && wasInScope) board.warn(held.id, `Wrote outside its paths: ${describeCollision(first)}.`);
    },

    checkScope: async (changes) =>
      checkScope(
        changes,
        changes.map(({ path }) => path),
      ),
    mustWaitForPaths: (changes = []) =>
      waitForPaths(
        ws,
        held,
        changes.map(({ path }) => path),
      ),
    mustWaitForTarget: async (command) => waitForRedTarget(ws, held.task, command, await baseOf(run), signal),
    reportFlake: (command) => recordFlake(board, held.task, command),
    reportMissingConsent(paths) {
      const named = paths.slice(0, MAX_COLLISIONS);
      const collisions = named.map((path): Collision => ({ kind: 'out-of-scope', path, with: null }));
      held.dispatch({ type: 'consent-needed', collisions });
    },
    claim: async (patterns) => void (await claimPaths(ws, held.task, patterns, 'agent')),
    claims: () => held.task,

    budget: new LaneBudget(ws, held, signal),
    quotaResetsAt: (agent) => parkedAgents(board).get(agent),
  };
}

export function laneCommandOptions({ ws, held: { task }, worktree, port, signal }: LaneRun): CommandOptions {
  return commandOptionsFor(ws, task, { cwd: worktree.path, pass: task.progress.passes + 1, port, signal });
}

/** Makes a checkpoint outside a pass. */
export async function commitLane(ws: Workspace, held: LeasedTask, worktree: Worktree, what: string): Promise<void> {
  const { task } = held;
  const about = { id: task.id, what, target: targetRef(ws), isByHand: isRunningByHand(task) };
  recordChanges(ws, held, await checkpoint(laneFolder(ws, task, worktree), laneOf(task), about));
}

/** Records the size of a lane's change, the files outside its paths, and its new position if it has one. */
export function recordChanges(
  { board, settings }: Project,
  held: LeasedTask,
  { position, changes }: { position?: Position; changes: readonly LineCount[] },
): Task {
  const sum = (count: 'added' | 'removed'): number => changes.reduce((total, change) => total + change[count], 0);
  const files = changes.map(({ path }) => path);
  return board.transact(() =>
    held.dispatch({
      type: 'checkpoint',
      position,
      changes: { files: files.length, added: sum('added'), removed: sum('removed') },
      collisions: scopeCollisions(held.task, files, board.tasks(), settings),
    }),
  );
}
