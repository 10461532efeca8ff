import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Launched } from '../../support/launch.ts';
import { until } from '../../support/until.ts';
import { agentTask, commandTask, type Scene, scene } from './scene.ts';

const MAX_KILLS = 40;
/** A run that takes longer than this hangs. */
const TIMEOUT_MS = 180_000;

export interface Round {
  /** Those that hit a live process; of them, those that took its children too, and those early in a restart. */
  kills: number;
  withChildren: number;
  inRecovery: number;
  landed: number;
  failure?: string;
}

/** Works five tasks in a new repository, killing and restarting the run until it ends, and checks the result. */
export async function soakRound(seed: number, mostKills = MAX_KILLS): Promise<Round> {
  const random = seededRandom(seed);
  const merge = { depth: seed % 2 ? 1 : 3, strategy: seed % 4 < 2 ? 'squash' : 'merge' };
  const box = scene({ manual: true, settings: { merge } });
  box.env.PAUSE = '0.05';
  const tasks = [
    agentTask('plain'),
    commandTask('one'),
    agentTask('committer'),
    commandTask('two'),
    agentTask('later', { after: 'plain' }),
  ];
  const file = box.tasks(tasks);
  const round: Round = { kills: 0, withChildren: 0, inRecovery: 0, landed: 0 };
  const story: string[] = [];
  try {
    // Moments are chosen in units of one start-up, so that they cover a run on a slow machine as on a quick one.
    const began = performance.now();
    await box.status();
    const unit = performance.now() - began;

    for (;;) {
      const [isEarly, withChildren, moment] = [random() < 0.25 && round.kills > 0, random() < 0.35, random()];
      const run = box.spawn('run', '--merge', file);
      const isOver = (ms: number) => Promise.race([run.done.then(() => true), sleep(ms, false, { ref: false })]);
      if (round.kills >= mostKills) assert(await isOver(TIMEOUT_MS), `the run ends:\n${run.output}`);
      else {
        if (!isEarly) await run.printed(/./);
        const waiting = isOver(unit * (isEarly ? 1 + moment / 2 : moment * 2));
        // The unit may have been taken while the machine was busy, and a round without a kill proves nothing.
        if (!(await (round.kills > 0 ? waiting : orFirstLanding(run, waiting)))) kill(box, run, withChildren);
      }
      const { code, output } = await run.done;
      story.push(output, `--- exit ${code}${withChildren ? ', with its children' : ''}`);
      if (code !== 137) {
        assert.equal(code, 0, 'the run succeeds');
        break;
      }
      round.kills++;
      round.withChildren += Number(withChildren);
      round.inRecovery += Number(isEarly);
    }
    box.assertLandedOnce(tasks);
    box.assertSound();
    const states = (await box.status()).tasks.map(({ state }) => state);
    assert.deepEqual(states, Array(tasks.length).fill('merged'), 'the board agrees');
    round.landed = tasks.length;
  } catch (error) {
    round.failure = `Round ${seed}: ${error instanceof Error ? error.message : error}\n${story.join('\n')}`;
  } finally {
    await box.dispose();
  }
  return round;
}

/** Returns what `waiting` does, or false as soon as a task has landed. */
async function orFirstLanding(run: Launched, waiting: Promise<boolean>): Promise<boolean> {
  let isDue = false;
  const landing = until(() => isDue || run.output.includes(': merged')).then(() => false);
  return Promise.race([waiting, landing]).finally(() => {
    isDue = true;
  });
}

function kill(box: Scene, run: Launched, withChildren: boolean): void {
  // Most git calls would be over before a search of all processes found them.
  const children = withChildren ? childrenOf(run.pid) : [];
  run.kill('SIGKILL');
  if (!withChildren) return;
  for (let pids = [run.pid, ...children]; pids.length > 0; pids = box.leftovers().map(({ pid }) => pid)) {
    for (const pid of pids.filter((each) => each !== run.pid)) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It has just ended.
      }
    }
  }
}

/** Only Linux tells this. */
function childrenOf(pid: number): number[] {
  try {
    return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
  } catch {
    return [];
  }
}

function seededRandom(seed: number): () => number {
  let drawn = 0;
  return () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
}
