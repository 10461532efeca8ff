import { checksOf } from '../../domain/choices.ts';
import { type CountedChange, filesWithNewMarkers } from '../../git/changes.ts';
import { Rescue } from '../../git/rescue.ts';
import { hasSubmodules, listSubmodules } from '../../git/submodules.ts';
import { describeCollision } from '../../store/collisions.ts';
import { savePass } from '../../store/evidence.ts';
import type { Fault, Pass } from '../../store/types.ts';
import { listSome, oneLine } from '../../support/text.ts';
import { tracesIn, undoTraces } from './byproducts.ts';
import { measure } from './checkpoint.ts';
import { runChecks } from './commands.ts';
import { lackingConsent } from './consent.ts';
import { type LiveLane, laneOf } from './live-lane.ts';
import { beginSetup } from './prepare.ts';
import { review } from './review.ts';
import { growScope, MOST_COLLISIONS } from './scope.ts';
import { renewBorrowedSetup } from './setup.ts';
import { unmarkedConflictFault } from './unmarked-conflicts.ts';

type Changes = readonly CountedChange[];

/** Decides whether the lane's last checkpoint is proved. A step whose evidence for this tree is on record is skipped. */
export async function judge(live: LiveLane, begun: Pass, changes: Changes, { anyScope = false } = {}): Promise<Pass> {
  const fault = unmarkedConflictFault(live) ?? (await faultInChange(live, changes, anyScope)) ?? changeOwed(live);
  if (fault) return { ...begun, checks: [], review: null, fault };
  const verified = await verify(live, begun);
  return verified.fault ? { ...verified, review: null } : review(live, savePass(live.ws.board, live.task, verified));
}

/** `lanes finish` is a person's word that the work stands as it is. */
function changeOwed({ task }: LiveLane): Fault | null {
  if (task.returnTo || task.owesChange?.from !== laneOf(task).tree) return null;
  return {
    reason: 'no-changes',
    summary: 'The files are as they were before the task or its guidance changed.',
    evidence: 'The work in the folder was done for what was asked then. Saying that it is enough does not count.',
  };
}

async function faultInChange(live: LiveLane, changes: Changes, anyScope: boolean): Promise<Fault | null> {
  const { ws, key } = live;
  const { base, tree } = laneOf(live.task);
  const unlandable = (await embeddedRepositoryFault(live, changes)) ?? (await submoduleFault(live, changes));
  if (unlandable) return unlandable;
  if (changes.length === 0) {
    return {
      reason: 'no-changes',
      summary: 'No file was changed.',
      evidence: 'Saying that a task is done does not count.',
    };
  }
  growScope(
    ws,
    key,
    changes.map(({ path }) => path),
  );
  const { collisions } = ws.board.transact(() => live.update(measure(ws, live.task, changes)));
  const putBack = `Put each back as it was (\`git restore --source=${base} -- <path>\`, or delete a new file)`;
  const refused = collisions.filter((collision) => !anyScope || collision.protected);
  if (refused.length > 0) {
    return {
      reason: 'scope',
      summary: `Changed outside its paths: ${listSome(refused.map(describeCollision), 20)}.`,
      evidence: refused.every((collision) => collision.protected) ? `${putBack}.` : `${putBack}, or claim it.`,
    };
  }
  const unconsented = anyScope ? [] : await lackingConsent(ws, live.task, changes);
  if (unconsented.length > 0) {
    live.update({
      collisions: unconsented.slice(0, MOST_COLLISIONS).map(({ path }) => ({ kind: 'out-of-scope', path, with: null })),
    });
    const named = listSome(
      unconsented.map(({ path, why }) => `${path} (${why})`),
      20,
    );
    return {
      reason: 'scope',
      summary: `Only a person can allow this change: ${named}.`,
      evidence: `${putBack}, or undo that part of it.`,
    };
  }
  const marked = await filesWithNewMarkers(live.worktree.git, base, tree);
  if (marked.length === 0) return null;
  return { reason: 'conflict', summary: `Conflict markers are left in ${listSome(marked, 20)}.`, evidence: '' };
}

/** `git add` stores a nested repository as a pointer to its commit, and none of its files. */
async function embeddedRepositoryFault({ ws, worktree }: LiveLane, changes: Changes): Promise<Fault | null> {
  const pointers = changes.filter(({ isSubmodule, status }) => isSubmodule && status !== 'M').map(({ path }) => path);
  if (pointers.length === 0) return null;
  const submodules = new Set((await listSubmodules(ws.git, worktree)).map(({ path }) => path));
  const embedded = pointers.filter((path) => !submodules.has(path));
  if (embedded.length === 0) return null;
  const summary = `${listSome(embedded)} was added as a repository of its own, so its files would not land.`;
  return {
    reason: 'scope',
    summary,
    evidence: 'Run `git rm --cached <path>`, and its files are taken as plain files.',
  };
}

/** Work inside a submodule exists only in this lane, so nobody else could check it out. */
async function submoduleFault({ ws, task, worktree }: LiveLane, changes: Changes): Promise<Fault | null> {
  if (!hasSubmodules(worktree)) return null;
  const moved = new Set(changes.filter(({ isSubmodule }) => isSubmodule).map(({ path }) => path));
  const local = (await new Rescue(ws.board, ws.git, task).submodules(worktree)).filter(
    ({ path, isDirty }) => isDirty || moved.has(path),
  );
  if (local.length === 0) return null;
  const summary = `The submodule ${listSome(local.map(({ path }) => path))} has work that exists only in this lane.`;
  return { reason: 'scope', summary, evidence: 'Undo it, or commit and push it in the submodule first.' };
}

async function verify(live: LiveLane, pass: Pass): Promise<Pass> {
  const { ws, task, worktree } = live;
  const { tree, head, branch } = laneOf(task);
  const commands = checksOf(task.spec, ws.settings);
  const isProved = (command: string): boolean =>
    pass.checks.some((c) => c.command === command && c.tree === tree && c.exitCode === 0);
  if (commands.every(isProved)) return pass;

  const logFor = (number: number): string => {
    live.enter('verify', oneLine(commands[number - 1] ?? ''));
    return live.passLog(`check-${number}`, { fresh: true });
  };
  const { checks, failed } = await runChecks(live.place, commands, tree, logFor);
  let changed: string[];
  if (task.returnTo) {
    // A person may be editing here, so nothing is undone.
    const traces = await tracesIn(worktree, head, branch);
    worktree.foreignFiles().add(traces.untracked, 'byproduct');
    if (traces.untracked.length > 0) {
      const advice = 'If one is yours, `git add` it and run `lanes finish` again.';
      live.tell('warning', `Left out, as made while the checks ran: ${listSome(traces.untracked)}. ${advice}`);
    }
    changed = traces.tracked;
  } else changed = await undoTraces(ws, task, worktree, 'verify');

  const mayBeStale = failed && !failed.timedOut && !task.returnTo;
  if (mayBeStale && (await renewBorrowedSetup(live.place, worktree, { commit: head, tree }, () => beginSetup(live)))) {
    return verify(live, pass);
  }

  const tampering = changed.length > 0 ? `verify changed tracked files: ${listSome(changed)}.` : '';
  if (failed) {
    const summary = `The check ${failed.summary}. ${tampering}`.trim();
    return {
      ...pass,
      checks,
      fault: { reason: failed.timedOut ? 'timeout' : 'verify', summary, evidence: failed.output },
    };
  }
  const evidence =
    'Proof holds only for a tree that the checks leave as it is. Make those changes yourself, or the check must stop making them.';
  return { ...pass, checks, fault: tampering ? { reason: 'verify', summary: tampering, evidence } : null };
}
