import { formatList, plural } from '../support/text.ts';
import { executorOf, passesOf } from './choices.ts';
import { type Fault, type Pass, withDefaults } from './records.ts';
import type { Settings, TaskSpec } from './settings.ts';
import { laneOf, proofOf } from './state.ts';
import type { Task } from './task.ts';

/** What a lane does next. `last` is the most recent failed pass. */
export type NextMove =
  { to: 'finish' } | { to: 'stop'; fault: Fault; last: Pass } | { to: 'run-pass'; pass: Pass; last: Pass | undefined };

/** Decides one iteration of a lane's loop. Every iteration either ends the loop or uses up a pass. */
export function nextMove(task: Task, history: readonly Pass[], settings: Settings, now: number): NextMove {
  const sinceRetry = history.filter(({ pass, step }) => step === 'done' && pass > task.progress.passesBefore);
  const last = sinceRetry.at(-1);
  if (last && !last.fault && !task.progress.isSentBack) {
    // When the proof is no longer valid, only the checks need to run again.
    const isProved = proofOf(task) !== undefined;
    return isProved ? { to: 'finish' } : { to: 'run-pass', pass: checksOnlyPass(task, settings, now), last: undefined };
  }
  const fault = stopAfter(sinceRetry, task.spec, settings);
  if (fault && last) return { to: 'stop', fault: withDenials(fault, sinceRetry), last };
  return { to: 'run-pass', pass: nextPass(task, settings, now), last };
}

/** A refused tool is often the real cause of a failure, and the agent's answer may not mention it. */
function withDenials(fault: Fault, passes: readonly Pass[]): Fault {
  const denied = [...new Set(passes.flatMap((pass) => pass.denied))];
  if (denied.length === 0) return fault;
  return { ...fault, summary: `${fault.summary.replace(/\.?$/, '.')} The agent was refused: ${formatList(denied)}.` };
}

/** Returns the interrupted pass if there is one, and otherwise a new pass. */
function nextPass(task: Task, settings: Settings, now: number): Pass {
  const agent = executorOf(task.spec, settings)?.name ?? null;
  const { passes } = task.progress;
  const current = task.progress.current && withDefaults(task.progress.current);
  if (current)
    return current.step === 'execute'
      ? { ...current, agent, worker: null, checks: [], review: null, fault: null }
      : current;
  return {
    pass: passes + 1,
    agent,
    worker: null,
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
    denied: [],
    checks: [],
  };
}

/** Returns a pass that checks the lane as it is, without running an agent or a command. */
export function checksOnlyPass(task: Task, settings: Settings, now: number): Pass {
  const pass = nextPass(task, settings, now);
  return { ...pass, agent: pass.log === null ? null : pass.agent, step: 'judge', fault: null };
}

const REPEATS = 3;

/** Text that varies between runs of the same failure. Other numbers are kept, because fewer failures mean progress. */
const NOISE = [
  /\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?|\b\d\d?:\d\d:\d\d([.,]\d+)?/g,
  /\b\d+([.,]\d+)?\s*(ns|[µμu]s|ms|s|secs?|(milli)?seconds?|m|mins?|minutes?)(?![a-z])/gi,
  /\b(duration|elapsed|took|time)\w*[\s:="]*\d+([.,]\d+)?/gi,
  /\S*\/(tmp|temp|var\/folders)\/\S+|\b(tmp|temp)[-_.]?\w{4,}/gi,
  /\b0x[0-9a-f]+|\b(?=[a-f-]*\d)[0-9a-f-]{8,}\b/gi,
  /\b(pid|port|seed|node)[\s:=]*\d+|(localhost|127\.0\.0\.1):\d+/gi,
];

/** Returns a text that is the same for two faults that have one cause. */
export function signatureOf({ reason, summary, evidence }: Fault): string {
  const text = NOISE.reduce((quiet, noise) => quiet.replace(noise, ''), `${reason} ${summary}\n${evidence}`);
  // Some test runners print a duration only when it is long, and parallel tests finish in any order.
  const lines = text.split('\n').map((line) => line.replace(/\(\s*\)|\[[\s…]*\]|\s/g, ''));
  return lines.filter(Boolean).sort().join('\n');
}

/** Returns the fault that stops a lane after these failed passes since its last retry, or null if it may continue. */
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
      cause: reason,
      summary: `Nothing changed in ${plural(still, 'pass', 'passes')}. ${fault.summary}`,
    };
  }
  const signature = signatureOf(fault);
  const same = tried.filter((pass) => hasChanged(pass) && pass.fault && signatureOf(pass.fault) === signature);
  if (same.length >= REPEATS) {
    return {
      ...fault,
      reason: 'repeat',
      cause: reason,
      summary: `The same defect came ${REPEATS} times. ${fault.summary}`,
    };
  }
  return isLast ? fault : null;
}
