import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { checksOf, checksWithoutChange, commandsOf, selectChecks, skippedCheck } from '../domain/checks.ts';
import type { Check, Fault, Pass } from '../domain/records.ts';
import { describeCollision } from '../domain/records.ts';
import type { CountedChange } from '../git/changes.ts';
import { filesWithNewMarkers } from '../git/changes.ts';
import { makeWhole } from '../git/sparse.ts';
import { hasSubmodules, listSubmodules } from '../git/submodules.ts';
import { formatList, oneLine } from '../support/text.ts';
import { review } from './agent-calls.ts';
import type { LaneFolder } from './checkpoint.ts';
import { sideEffectsIn, undoSideEffects } from './checkpoint.ts';
import { withClaimsAnswered } from './claim-box.ts';
import { type FailedCommand, runCheck } from './commands.ts';
import { changesNeedingConsent } from './consent.ts';
import type { ActivePass } from './job.ts';
import { describeMissingFolder, unseenWriteFault } from './sparse-lane.ts';

type Changes = readonly CountedChange[];

// Git writes no conflict markers for a binary file, a file that one side deleted, or a file that clashes with a folder.
// Such a conflict would look resolved, so this note marks it until someone deletes the note.
export const CONFLICT_NOTE = 'LANES-CONFLICTS.txt';

/** Checks the lane's last checkpoint. Steps that already have evidence for this tree are skipped. */
export async function judge(active: ActivePass, begun: Pass, changes: Changes): Promise<Pass> {
  const needsNoChange = active.job.mayBeEmpty && changes.length === 0;
  const fault =
    unmarkedConflictFault(active) ??
    (await embeddedRepositoryFault(active.host, changes)) ??
    (await submoduleFault(active.host, changes)) ??
    (needsNoChange ? null : emptyChangeFault(changes)) ??
    (await scopeFault(active, changes)) ??
    unseenWriteFault(active, changes) ??
    (await conflictMarkerFault(active)) ??
    (needsNoChange ? null : unchangedFault(active)) ??
    (await active.host.finishSetup({ commit: active.lane.head, tree: active.lane.tree }));
  if (fault) return { ...begun, checks: [], review: null, fault };
  const { worktree, claim } = active.host;
  const verified = await withClaimsAnswered(worktree, claim, () => verify(active, begun, changes));
  return verified.fault || needsNoChange ? { ...verified, review: null } : review(active, active.save(verified));
}

function unmarkedConflictFault({ host, lane: { unmarkedConflicts } }: ActivePass): Fault | null {
  if (!unmarkedConflicts) return null;
  if (existsSync(join(host.worktree.path, CONFLICT_NOTE)))
    return { reason: 'conflict', summary: `The conflicts in ${CONFLICT_NOTE} are left.`, evidence: unmarkedConflicts };
  host.report({ type: 'conflicts-resolved' });
  return null;
}

/** `git add` stores a nested repository as a pointer to its commit, and none of its files. */
async function embeddedRepositoryFault({ git, worktree }: LaneFolder, changes: Changes): Promise<Fault | null> {
  const pointers = changes.filter(({ isSubmodule, status }) => isSubmodule && status !== 'M').map(({ path }) => path);
  if (pointers.length === 0) return null;
  const submodules = new Set((await listSubmodules(git, worktree)).map(({ path }) => path));
  const embedded = pointers.filter((path) => !submodules.has(path));
  if (embedded.length === 0) return null;
  const summary = `${formatList(embedded)} was added as a repository of its own, so its files would not land.`;
  return {
    reason: 'scope',
    summary,
    evidence: 'Run `git rm --cached <path>`, and its files are taken as plain files.',
  };
}

/** Work inside a submodule exists only in this lane, so nobody else could check it out. */
async function submoduleFault({ rescue, worktree }: LaneFolder, changes: Changes): Promise<Fault | null> {
  if (!hasSubmodules(worktree)) return null;
  const moved = new Set(changes.filter(({ isSubmodule }) => isSubmodule).map(({ path }) => path));
  const local = (await rescue.submodules(worktree)).filter(({ path, isDirty }) => isDirty || moved.has(path));
  if (local.length === 0) return null;
  const summary = `The submodule ${formatList(local.map(({ path }) => path))} has work that exists only in this lane.`;
  return { reason: 'scope', summary, evidence: 'Undo it, or commit and push it in the submodule first.' };
}

function emptyChangeFault(changes: Changes): Fault | null {
  if (changes.length > 0) return null;
  return {
    reason: 'no-changes',
    summary: 'No file was changed.',
    evidence: 'Saying that a task is done does not count.',
  };
}

async function scopeFault(active: ActivePass, changes: Changes): Promise<Fault | null> {
  const { job, host, lane } = active;
  const putBack = `Put each back as it was (\`git restore --source=${lane.base} -- <path>\`, or delete a new file)`;
  const refused = (await host.checkScope(changes)).filter((collision) => !job.anyScope || collision.protected);
  active.waitIf(await host.mustWaitForPaths(changes));
  if (refused.length > 0) {
    return {
      reason: 'scope',
      summary: `Changed outside its paths: ${formatList(refused.map(describeCollision), 20)}.`,
      evidence: refused.every((collision) => collision.protected) ? `${putBack}.` : `${putBack}, or claim it.`,
    };
  }
  if (job.anyScope) return null;

  const { spec } = job.task;
  const allowed = {
    declared: spec.paths,
    granted: host.claims().granted,
    checks: commandsOf(checksOf(spec, job.settings)),
  };
  const unapproved = await changesNeedingConsent(host.git, lane, changes, allowed);
  if (unapproved.length === 0) return null;
  host.reportMissingConsent(unapproved.map(({ path }) => path));
  const named = unapproved.map(({ path, why }) => `${path} (${why})`);
  return {
    reason: 'scope',
    summary: `Only a person can allow this change: ${formatList(named, 20)}.`,
    evidence: `${putBack}, or undo that part of it.`,
  };
}

async function conflictMarkerFault({ host, lane }: ActivePass): Promise<Fault | null> {
  const marked = await filesWithNewMarkers(host.worktree.git, lane.base, lane.tree);
  if (marked.length === 0) return null;
  return { reason: 'conflict', summary: `Conflict markers are left in ${formatList(marked, 20)}.`, evidence: '' };
}

/** With `lanes finish`, a person confirms that the work is complete as it is. */
function unchangedFault({ job, lane }: ActivePass): Fault | null {
  if (job.isByHand || lane.needsChange?.from !== lane.tree) return null;
  return {
    reason: 'no-changes',
    summary: 'The files are as they were before the task or its guidance changed.',
    evidence: 'The work in the folder was done for what was asked then. Saying that it is enough does not count.',
  };
}

async function verify(active: ActivePass, pass: Pass, changes: Changes): Promise<Pass> {
  const { job, host, lane } = active;
  const { tree } = lane;
  const paths = changes.map(({ path }) => path);
  const wanted = changes.length > 0 ? checksOf : checksWithoutChange;
  const entries = wanted(job.task.spec, job.settings).map((check) => ({ check }));
  const selected = selectChecks(entries, paths, 'lane');
  const known = selected.map((each) =>
    each.skipped
      ? skippedCheck(each, tree)
      : pass.checks.find((check) => check.command === each.command && check.tree === tree && check.exitCode === 0),
  );
  if (known.every((check) => check !== undefined)) return { ...pass, checks: known };

  const subject = { tree, changed: paths, retries: job.settings.retry.check, onFlake: host.reportFlake };
  const checks: Check[] = [];
  let failed: FailedCommand | undefined;
  for (const [index, each] of selected.entries()) {
    if (each.skipped) {
      checks.push(skippedCheck(each, tree));
      continue;
    }
    active.enter('verify', oneLine(each.command));
    // An interrupted attempt may have left output in this log.
    rmSync(active.file(`check-${index + 1}.log`), { force: true });
    const ran = await runCheck(host.commandOptions(), each.command, active.log(`check-${index + 1}`), subject);
    checks.push(ran.check);
    failed = ran.failed;
    if (failed) break;
  }
  const changed = job.isByHand ? await markNewFilesAsByproducts(active) : await undoSideEffects(host, lane, 'verify');
  if (failed && !failed.timedOut && (await makeWhole(host.worktree)))
    return verifyWhole(active, pass, changes, failed.command);
  if (failed && !failed.timedOut && !job.isByHand) {
    if (await host.renewSetup({ commit: lane.head, tree })) return verify(active, pass, changes);
    active.waitIf(await host.mustWaitForTarget(failed.command));
  }

  const tampering = changed.length > 0 ? `verify changed tracked files: ${formatList(changed)}.` : '';
  if (failed) {
    const summary = `The check ${failed.summary}. ${tampering}`.trim();
    const reason = failed.timedOut ? 'timeout' : 'verify';
    return { ...pass, checks, fault: { reason, summary, evidence: failed.output } };
  }
  const evidence =
    'Proof holds only for a tree that the checks leave as it is. Make those changes yourself, or the check must stop making them.';
  return { ...pass, checks, fault: tampering ? { reason: 'verify', summary: tampering, evidence } : null };
}

/** Checks again in a lane that has just been made whole, because no agent can fix a missing folder. */
async function verifyWhole(active: ActivePass, pass: Pass, changes: Changes, command: string): Promise<Pass> {
  const { job, host, lane } = active;
  if (!job.isByHand) await host.renewSetup({ commit: lane.head, tree: lane.tree });
  const verified = await verify(active, pass, changes);
  if (verified.checks.some((check) => check.command === command && check.exitCode === 0))
    host.tell('warning', describeMissingFolder(`The check \`${oneLine(command, 120)}\``));
  return verified;
}

/** Marks new files as byproducts but undoes nothing, since a person may be editing. Returns changed tracked files. */
async function markNewFilesAsByproducts({ host, lane }: ActivePass): Promise<string[]> {
  const { tracked, untracked } = await sideEffectsIn(host.worktree, lane.head, lane.branch);
  host.worktree.foreignFiles().add(untracked, 'byproduct');
  if (untracked.length > 0) {
    const advice = 'If one is yours, `git add` it and run `lanes finish` again.';
    host.tell('warning', `Left out, as made while the checks ran: ${formatList(untracked)}. ${advice}`);
  }
  return tracked;
}
