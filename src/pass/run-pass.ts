import { passesOf } from '../domain/choices.ts';
import type { Fault, Pass } from '../domain/records.ts';
import { describeDeniedWrite } from '../exec/denied-write.ts';
import type { Variables } from '../exec/environment.ts';
import { MAX_LOG_BYTES, readLogTail } from '../exec/log.ts';
import { writeJson } from '../support/files.ts';
import { formatList, trimMiddle } from '../support/text.ts';
import { execute } from './agent-calls.ts';
import { checkpoint, undoSideEffects } from './checkpoint.ts';
import { MAX_EVIDENCE_LENGTH, runHook } from './commands.ts';
import type { PassHost, PassJob, PassResult } from './job.ts';
import { ActivePass, PassPaused } from './job.ts';
import { judge } from './judge.ts';
import { feedbackOf } from './prompts.ts';
import { widenLane } from './sparse-lane.ts';

const FOLDER_GONE: Fault = {
  reason: 'agent',
  summary: "The lane's folder was removed or replaced during the pass. A retry makes it again from its branch.",
  evidence: '',
  final: true,
};

const HALF_REBASED: Fault = {
  reason: 'conflict',
  summary: 'A rebase was left with commits still to apply, so it has been undone.',
  evidence: 'The lane need not be rebased: it is merged with the target when it lands.',
};

const NO_RESULT: Fault = {
  reason: 'agent',
  summary: 'The agent gave no response, so the task has no result.',
  evidence: '',
};

/** Runs one pass: the agent or the command, a checkpoint, and then the scope check, the checks and the review. */
export async function runPass(job: PassJob, host: PassHost): Promise<PassResult> {
  const active = new ActivePass(job, host);
  const started = Date.now();
  // An interrupted pass may never finish, so its cost and response are also written to disk.
  const writeRecord = (pass: Pass): Pass => {
    const timed = { ...pass, wallSeconds: Math.round(pass.wallSeconds * 1000 + Date.now() - started) / 1000 };
    writeJson(active.file('pass.json'), { task: job.task.id, ...timed });
    return timed;
  };

  let pass: Pass;
  try {
    pass = await runSteps(active);
  } catch (error) {
    active.save(writeRecord(active.saved));
    if (error instanceof PassPaused) return error.pause;
    throw error;
  }
  const feedback = feedbackAfter(pass, job.conversation.feedback);
  return { outcome: 'finished', pass: writeRecord({ ...pass, step: 'done' }), feedback };
}

async function runSteps(active: ActivePass): Promise<Pass> {
  const { job, host } = active;
  const { task } = job;
  let { pass } = job;
  await widenLane(host.worktree, { spec: task.spec, claimed: host.claims().claimed }, active.lane, job.settings);
  if (pass.step === 'execute') {
    const allowed = passesOf(task.spec, job.settings);
    host.tell('pass', `pass ${job.attempt} of ${allowed}${pass.agent ? `: ${pass.agent}` : ''}`);
    const fault = await runPassHook(active, 'passStart');
    pass = fault ? { ...pass, fault } : await execute(active, pass);
    if (!host.hasWorktree()) return { ...pass, fault: FOLDER_GONE };
    host.worktree.removeLocks(active.lane.branch);
    const why = await host.mustWaitForPaths();
    // An agent that says it is blocked most likely means the refused path. If not, it asks again afterwards.
    if (why) active.save(pass);
    active.waitIf(why && pass.fault?.question ? `${why} Its agent said: ${pass.fault.question}` : why);
    if (!pass.fault && host.worktree.hasCommitsToReplay()) pass = { ...pass, fault: HALF_REBASED };
    pass = active.save({ ...pass, step: 'judge' });
  }

  pass = task.spec.readOnly ? await takeResult(active, pass) : await takeChange(active, pass);
  const hookFault = await runPassHook(active, 'passEnd', { LANES_REASON: pass.fault?.reason ?? '' });
  return { ...pass, fault: withDeniedWrite(host, pass) ?? hookFault };
}

async function takeChange(active: ActivePass, executed: Pass): Promise<Pass> {
  const { job, host } = active;
  const { task, target, isByHand } = job;
  const made = await checkpoint(host, active.lane, { id: task.id, what: `pass ${executed.pass}`, target, isByHand });
  host.reportCheckpoint(made);
  active.lane = { ...active.lane, ...made.position };
  const pass = active.save({ ...executed, tree: made.position.tree, commit: made.position.head });
  return pass.fault ? pass : judge(active, pass, made.changes);
}

/** A read-only task's work is its response. Whatever it wrote is saved and undone, and never becomes a commit. */
async function takeResult({ host, lane }: ActivePass, executed: Pass): Promise<Pass> {
  const undone = await undoSideEffects(host, lane, 'the read-only task', { strict: true });
  if (undone.length > 0) host.tell('warning', `It is read-only, so its changes were undone: ${formatList(undone)}.`);
  const isSilent = executed.agent !== null && executed.response.trim() === '';
  return { ...executed, tree: lane.tree, commit: lane.head, fault: executed.fault ?? (isSilent ? NO_RESULT : null) };
}

/** Adds the setting that would allow a write, if the sandbox may be why the executor failed or changed nothing. */
function withDeniedWrite(host: PassHost, { fault, log, review }: Pass): Fault | null {
  if (!log || review || (fault?.reason !== 'agent' && fault?.reason !== 'no-changes')) return fault;
  const { sandbox } = host.commandOptions();
  const denial = sandbox && describeDeniedWrite(readLogTail(log, MAX_LOG_BYTES), sandbox);
  return denial ? { ...fault, summary: `${fault.summary.replace(/\.$/, '')} (${denial}).` } : fault;
}

async function runPassHook(active: ActivePass, name: 'passStart' | 'passEnd', env?: Variables): Promise<Fault | null> {
  const { job, host } = active;
  if (!job.settings.hooks[name]?.length) return null;
  const reason = name === 'passStart' ? 'setup' : 'verify';
  active.enter(reason, `${name} hook`);
  const failed = await runHook(host.commandOptions(), job.settings.hooks, name, active.log(name), env);
  const changed = await undoSideEffects(host, active.lane, `the ${name} hook`);
  if (failed) return { reason, summary: `The ${name} hook failed: ${failed.summary}.`, evidence: failed.output };
  if (changed.length === 0) return null;
  return { reason, summary: `The ${name} hook changed tracked files: ${formatList(changed)}.`, evidence: '' };
}

/** An agent that failed or never started has not acted on the earlier feedback, so that feedback is repeated. */
function feedbackAfter({ fault, agent, checks }: Pass, earlier: string | null): string | null {
  if (!fault) return null;
  // The question comes back with its answer.
  if (fault.question) return earlier;
  const wasCutOff = agent !== null && checks.length === 0 && ['agent', 'timeout', 'setup'].includes(fault.reason);
  if (!wasCutOff || !earlier) return feedbackOf(fault);
  return earlier.includes(fault.summary)
    ? earlier
    : trimMiddle(`${earlier}\n\nThen: ${fault.summary}`, 2 * MAX_EVIDENCE_LENGTH);
}
