import { executorOf, passesOf } from '../../domain/choices.ts';
import { savePass, unfinishedPass } from '../../store/evidence.ts';
import type { Fault, Pass } from '../../store/types.ts';
import { writeJson } from '../../support/files.ts';
import { listSome, trimMiddle } from '../../support/text.ts';
import { undoTraces } from './byproducts.ts';
import { checkpoint } from './checkpoint.ts';
import { MOST_EVIDENCE } from './commands.ts';
import { execute } from './execute.ts';
import { runHook } from './hooks.ts';
import { judge } from './judge.ts';
import { type LiveLane, laneOf } from './live-lane.ts';
import { fenced } from './prompts.ts';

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

/** The record of the pass that comes next: the one that was interrupted, or a new one. */
export function nextPass({ ws, task }: LiveLane): Pass {
  const agent = executorOf(task.spec, ws.settings)?.name ?? null;
  const begun = unfinishedPass(ws.board, task);
  if (begun) return begun.step === 'execute' ? { ...begun, agent, checks: [], review: null, fault: null } : begun;
  const nothingYet = {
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
  };
  const start = { startedAt: Date.now(), startTree: laneOf(task).tree };
  return {
    pass: task.passes + 1,
    agent,
    step: 'execute',
    ...start,
    ...nothingYet,
    wallSeconds: 0,
    response: '',
    checks: [],
  };
}

/** One pass, from the first step whose evidence is missing: execute, commit, then scope, checks and review. */
export async function runPass(live: LiveLane, begun: Pass, options: { anyScope?: boolean } = {}): Promise<Pass> {
  const { board } = live.ws;
  const started = Date.now();
  const timed = (pass: Pass): Pass => ({
    ...pass,
    wallSeconds: Math.round(pass.wallSeconds * 1000 + Date.now() - started) / 1000,
  });
  const pass = await runSteps(live, begun, options).catch((error: unknown) => {
    const interrupted = unfinishedPass(board, live.task);
    // It may never be finished, and what it cost and said belongs on file all the same.
    if (interrupted)
      writeJson(live.passFile('pass.json'), { task: live.task.id, ...savePass(board, live.task, timed(interrupted)) });
    throw error;
  });
  return board.transact(() => {
    const { fault, tree } = pass;
    const done = savePass(board, live.task, { ...timed(pass), step: 'done' });
    live.update({
      passes: done.pass,
      resume: false,
      feedback: feedbackAfter(pass, live.task.feedback),
      provenTree: fault ? null : tree,
      ...(!fault && { owesChange: undefined }),
    });
    return done;
  });
}

async function runSteps(live: LiveLane, begun: Pass, options: { anyScope?: boolean }): Promise<Pass> {
  const { ws, key, worktree } = live;
  let pass = begun;
  if (pass.step === 'execute') {
    const { passes, passesBefore, spec } = live.task;
    live.tell(
      'pass',
      `pass ${passes - passesBefore + 1} of ${passesOf(spec, ws.settings)}${pass.agent ? `: ${pass.agent}` : ''}`,
    );
    const fault = await passHook(live, 'passStart');
    pass = fault ? { ...pass, fault } : await execute(live, pass);
    if (!ws.pool.open(worktree.path)) return { ...pass, fault: FOLDER_GONE };
    worktree.removeLocks(laneOf(live.task).branch);
    if (!pass.fault && worktree.hasCommitsToReplay()) pass = { ...pass, fault: HALF_REBASED };
    pass = savePass(ws.board, live.task, { ...pass, step: 'judge' });
  }
  const changes = await checkpoint(ws, key, worktree, `pass ${pass.pass}`);
  const { tree, head } = laneOf(live.task);
  pass = savePass(ws.board, live.task, { ...pass, tree, commit: head });
  if (!pass.fault) pass = await judge(live, pass, changes, options);
  const hookFault = await passHook(live, 'passEnd', { LANES_REASON: pass.fault?.reason ?? '' });
  return { ...pass, fault: pass.fault ?? hookFault };
}

/** An agent that failed or never started has not dealt with what it was told, so that is told again. */
function feedbackAfter({ fault, agent, checks }: Pass, earlier: string | null): string | null {
  if (!fault) return null;
  const wasCutOff = agent !== null && checks.length === 0 && ['agent', 'timeout', 'setup'].includes(fault.reason);
  if (!wasCutOff || !earlier) return feedbackOf(fault);
  return earlier.includes(fault.summary)
    ? earlier
    : trimMiddle(`${earlier}\n\nThen: ${fault.summary}`, 2 * MOST_EVIDENCE);
}

export function feedbackOf({ summary, evidence }: Pick<Fault, 'summary' | 'evidence'>): string {
  return evidence ? `${summary}\n\n${fenced(evidence)}` : summary;
}

async function passHook(
  live: LiveLane,
  name: 'passStart' | 'passEnd',
  env?: Record<string, string>,
): Promise<Fault | null> {
  if (!live.ws.settings.hooks[name]?.length) return null;
  const reason = name === 'passStart' ? 'setup' : 'verify';
  live.enter(reason, `${name} hook`);
  const failed = await runHook(live.place, name, live.passLog(name), env);
  const changed = await undoTraces(live.ws, live.task, live.worktree, `the ${name} hook`);
  if (failed) return { reason, summary: `The ${name} hook failed: ${failed.summary}.`, evidence: failed.output };
  if (changed.length === 0) return null;
  return { reason, summary: `The ${name} hook changed tracked files: ${listSome(changed)}.`, evidence: '' };
}
