import { executorOf } from '../../domain/choices.ts';
import { treeOfCommit } from '../../git/commits.ts';
import { evidenceFile, historyOf, savePass } from '../../store/evidence.ts';
import { currentRun, limitReached, updateRun } from '../../store/runs.ts';
import type { Fault, Pass } from '../../store/types.ts';
import { writePrivate } from '../../support/files.ts';
import { budgetLeft } from './budget.ts';
import { requireQuota } from './call-agent.ts';
import { CONTEXT_FILE } from './environment.ts';
import { type LiveLane, laneOf } from './live-lane.ts';
import { nextPass, runPass } from './pass.ts';
import { contextSnapshot } from './prompts.ts';
import { targetFailsToo } from './stage.ts';
import { stopAfter } from './stop-rules.ts';

/** How a lane's passes end: proved, at a fault, or at a limit of the run, which is no fault of the lane. */
export type LoopEnd = 'proved' | 'run-limit' | Fault;

export function writeContext({ ws, task }: LiveLane): void {
  writePrivate(evidenceFile(ws.board, task, CONTEXT_FILE), contextSnapshot(ws, task));
}

/** Runs passes until the work is proved or a limit is reached. Every turn uses up a pass, so it ends. */
export async function loop(live: LiveLane): Promise<LoopEnd> {
  const { board, settings } = live.ws;
  for (;;) {
    live.signal.throwIfAborted();
    const { task } = live;
    const allowance = historyOf(board, task).filter(({ pass, step }) => step === 'done' && pass > task.passesBefore);
    const last = allowance.at(-1);
    const wasProved = last !== undefined && !last.fault;
    if (wasProved && task.provenTree === laneOf(task).tree) return 'proved';
    const stop = stopAfter(allowance, task.spec, settings);
    if (stop && last) return explain(live, stop, last);
    if (last?.fault) await passOn(live, last.fault, last);

    // Proof that has become void calls for the checks again, and not for more work.
    let pass: Pass | null = wasProved ? checkOnly(live) : nextPass(live);
    if (pass.step === 'execute') {
      const agent = executorOf(task.spec, settings);
      const budget = budgetLeft(live);
      if (budget && budget.usd <= 0) return budget.fault;
      if (agent) requireQuota(live, agent);
      pass = countPass(live, pass);
    }
    if (!pass) return 'run-limit';
    await runPass(live, pass);
  }
}

/** Checks work that was done by hand, as one pass with no executor. */
export async function checkByHand(live: LiveLane, options: { anyScope?: boolean }): Promise<LoopEnd> {
  const pass = await runPass(live, checkOnly(live), options);
  return pass.fault ? explain(live, pass.fault, pass) : 'proved';
}

function checkOnly(live: LiveLane): Pass {
  const pass = nextPass(live);
  return { ...pass, agent: pass.log === null ? null : pass.agent, step: 'judge', fault: null };
}

/** Counts the pass against the run's limit before it starts, or gives null when none is left. */
function countPass({ ws: { board }, task }: LiveLane, pass: Pass): Pass | null {
  return board.transact(() => {
    const run = currentRun(board);
    if (!run || limitReached(run)) return null;
    updateRun(board, () => ({ passes: run.passes + 1 }));
    return savePass(board, task, { ...pass, run: run.id });
  });
}

/** Tells the user and the next pass of a fault. A red target does not stop the lane, whose task may be to mend it. */
async function passOn(live: LiveLane, fault: Fault, last: Pass): Promise<void> {
  const hint = await redTargetHint(live, last);
  live.tell('pass', `${fault.summary} ${hint}`.trim());
  const { feedback } = live.task;
  if (hint && feedback && !feedback.includes(hint)) live.update({ feedback: `${hint}\n\n${feedback}` });
}

async function explain(live: LiveLane, fault: Fault, last: Pass): Promise<Fault> {
  return { ...fault, summary: `${fault.summary} ${await redTargetHint(live, last)}`.trim() };
}

async function redTargetHint({ ws, task, signal }: LiveLane, last: Pass): Promise<string> {
  const failed = last.checks.find(({ exitCode }) => exitCode !== 0);
  if (!failed || last.fault?.reason === 'timeout') return '';
  const { base } = laneOf(task);
  return targetFailsToo(ws, task, failed.command, { commit: base, tree: await treeOfCommit(ws.git, base) }, signal);
}
