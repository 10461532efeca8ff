import { plural } from '../support/text.ts';
import { executorOf, passesOf } from './choices.ts';
import type { Fault, Pass } from './records.ts';
import type { Settings, TaskSpec } from './settings.ts';
import { laneOf, proofOf } from './state.ts';
import type { Task } from './task.ts';

/** What a lane does next. `last` is the failed pass that it stops at or goes on from. */
export type NextMove =
  { to: 'finish' } | { to: 'stop'; fault: Fault; last: Pass } | { to: 'run-pass'; pass: Pass; last: Pass | undefined };

/** Decides one turn of a lane's loop. Every turn that does not end the loop uses up a pass, so the loop ends. */
export function nextMove(task: Task, history: readonly Pass[], settings: Settings, now: number): NextMove {
  const sinceRetry = history.filter(({ pass, step }) => step === 'done' && pass > task.progress.passesBefore);
  const last = sinceRetry.at(-1);
  if (last && !last.fault) {
    // Proof that has become void calls for the checks again, and not for more work.
    const isProved = proofOf(task) !== undefined;
    return isProved ? { to: 'finish' } : { to: 'run-pass', pass: checksOnlyPass(task, settings, now), last: undefined };
  }
  const fault = stopAfter(sinceRetry, task.spec, settings);
  return fault && last ? { to: 'stop', fault, last } : { to: 'run-pass', pass: nextPass(task, settings, now), last };
}

/** The pass that was interrupted, or else a new one. */
function nextPass(task: Task, settings: Settings, now: number): Pass {
  const agent = executorOf(task.spec, settings)?.name ?? null;
  const { current, passes } = task.progress;
  if (current)
    return current.step === 'execute' ? { ...current, agent, checks: [], review: null, fault: null } : current;
  return {
    pass: passes + 1,
    agent,
    step: 'execute',
    startedAt: now,
    startTree: laneOf(task).tree,
    run: null,
    exitCode: null,
    session: null,
    costUsd: null,
    tokens: null,
    tree: null,
    commit: null,
    prompt: null,
    log: null,
    review: null,
    fault: null,
    wallSeconds: 0,
    response: '',
    checks: [],
  };
}

/** A pass that judges the lane as it is, with no agent or command. */
export function checksOnlyPass(task: Task, settings: Settings, now: number): Pass {
  const pass = nextPass(task, settings, now);
  return { ...pass, agent: pass.log === null ? null : pass.agent, step: 'judge', fault: null };
}

const REPEATS = 3;

/** What differs from one run of the same failure to the next. Other numbers stay: fewer failing tests is progress. */
const NOISE = [
  /\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?|\b\d\d?:\d\d:\d\d([.,]\d+)?/g,
  /\b\d+([.,]\d+)?\s*(ns|[µμu]s|ms|s|secs?|(milli)?seconds?|m|mins?|minutes?)(?![a-z])/gi,
  /\b(duration|elapsed|took|time)\w*[\s:="]*\d+([.,]\d+)?/gi,
  /\S*\/(tmp|temp|var\/folders)\/\S+|\b(tmp|temp)[-_.]?\w{4,}/gi,
  /\b0x[0-9a-f]+|\b(?=[a-f-]*\d)[0-9a-f-]{8,}\b/gi,
  /\b(pid|port|seed|node)[\s:=]*\d+|(localhost|127\.0\.0\.1):\d+/gi,
];

function signatureOf({ reason, summary, evidence }: Fault): string {
  const text = NOISE.reduce((quiet, noise) => quiet.replace(noise, ''), `${reason} ${summary}\n${evidence}`);
  // Some runners print a time only when it is long, and tests that run side by side end in any order.
  const lines = text.split('\n').map((line) => line.replace(/\(\s*\)|\[[\s…]*\]|\s/g, ''));
  return lines.filter(Boolean).sort().join('\n');
}

/** Why a lane stops after these failed passes of one allowance, or null when it goes on. */
export function stopAfter(passes: readonly Pass[], spec: TaskSpec, settings: Settings): Fault | null {
  const fault = passes.at(-1)?.fault;
  if (!fault) return null;
  if (fault.final) return fault;
  const isLast = passes.length >= passesOf(spec, settings);
  const { reason } = fault;

  if (reason === 'timeout' || (reason === 'agent' && spec.run === undefined)) {
    const times = passes.filter((pass) => pass.fault?.reason === reason).length;
    return isLast || times > settings.retry[reason] ? fault : null;
  }
  // A pass whose passStart hook failed had no chance to change anything.
  const tried = passes.filter((pass) => pass.fault?.reason !== 'setup');
  const hasChanged = (pass: Pass): boolean => pass.tree !== pass.startTree;
  const still = tried.length - 1 - tried.findLastIndex(hasChanged);
  if (still >= settings.stale) {
    return {
      ...fault,
      reason: 'stale',
      summary: `Nothing changed in ${plural(still, 'pass', 'passes')}. ${fault.summary}`,
    };
  }
  const signature = signatureOf(fault);
  const same = tried.filter((pass) => hasChanged(pass) && pass.fault && signatureOf(pass.fault) === signature);
  if (same.length >= REPEATS) {
    return { ...fault, reason: 'repeat', summary: `The same defect came ${REPEATS} times. ${fault.summary}` };
  }
  return isLast ? fault : null;
}
