import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Launched } from '../../support/launch.ts';
import type { Scene } from './scene.ts';
import { PLOTS } from './soak-plots.ts';

const MAX_KILLS = 40;
/** A run that takes longer than this hangs. */
const TIMEOUT_MS = 180_000;
const POLL_MS = 5;

export interface RoundOptions {
  plot?: keyof typeof PLOTS;
  /** The most kills at random moments. */
  mostKills?: number;
  /** The chance that each of the plot's cues gets a kill of its own. */
  aim?: number;
}

export interface Round {
  /** Those that hit a live process; of them, those that took its children too, and those early in a restart. */
  kills: number;
  withChildren: number;
  inRecovery: number;
  /** The cues that a kill came right after. */
  cues: string[];
  landed: number;
  failure?: string;
}

/** Works a plot's tasks in a new repository, killing and restarting the run until it ends, and checks the result. */
export async function soakRound(seed: number, options: RoundOptions = {}): Promise<Round> {
  const { mostKills = MAX_KILLS, aim = 0.5 } = options;
  const random = seededRandom(seed);
  const merge = { depth: seed % 2 ? 1 : 3, strategy: seed % 4 < 2 ? 'squash' : 'merge' };
  const plot = PLOTS[options.plot ?? 'plain'](merge);
  const { box, tasks } = plot;
  box.env.PAUSE = '0.05';
  const file = box.tasks(tasks);
  const round: Round = { kills: 0, withChildren: 0, inRecovery: 0, cues: [], landed: 0 };
  const aimedAt = Object.entries(plot.cues).filter(() => random() < aim);
  const story: string[] = [];
  try {
    // Moments are chosen in units of one start-up, so that they cover a run on a slow machine as on a quick one.
    const began = performance.now();
    await box.status();
    const unit = performance.now() - began;
    // A claim, an answer or a retry is a command, and needs a start-up of its own within the life of one run.
    const span = plot.attend ? 4 : 2;

    for (let randomKills = 0; ; ) {
      const isRandom = randomKills < mostKills;
      const isEarly = random() < 0.25 && round.kills > 0 && isRandom;
      const [withChildren, moment] = [random() < 0.35, random()];
      const run = box.spawn('run', '--merge', file);
      const delay = unit * (isEarly ? 1 + moment / 2 : moment * span);
      let dueAt = isEarly ? performance.now() + delay : undefined;
      let cues: string[] = [];
      const isDue = (): boolean => {
        if (plot.attend?.(run.output)) return false;
        cues = aimedAt.flatMap(([name, hasCome]) => (!round.cues.includes(name) && hasCome(run.output) ? name : []));
        if (cues.length > 0) return true;
        if (!isRandom) return false;
        if (run.output) dueAt ??= performance.now() + delay;
        // The unit may have been taken while the machine was busy, and a round without a kill proves nothing.
        return performance.now() >= (dueAt ?? Infinity) || (round.kills === 0 && run.output.includes(': merged'));
      };
      if (await comesFirst(isDue, run)) kill(box, run, withChildren);

      const { code, output } = await run.done;
      story.push(output, `--- exit ${code}${withChildren ? ', with its children' : ''}`);
      if (code !== 137) {
        assert.equal(code, 0, 'the run succeeds');
        break;
      }
      round.kills++;
      round.withChildren += Number(withChildren);
      round.inRecovery += Number(isEarly && cues.length === 0);
      round.cues.push(...cues);
      randomKills += Number(cues.length === 0);
      // `status` clears up too, so most kills are left for the next run to find.
      if (plot.assertRecovered && random() < 0.3) {
        story.push('--- status');
        plot.assertRecovered((await box.status()).tasks);
      }
    }
    const changing = tasks.filter(({ readOnly }) => !readOnly);
    box.assertLandedOnce(changing);
    await plot.assertOutcome?.(story.join('\n'));
    box.assertSound();
    const states = (await box.status()).tasks.map(({ state }) => state);
    const expected = tasks.map(({ readOnly }) => (readOnly ? 'done' : 'merged'));
    assert.deepEqual(states, expected, 'the board agrees');
    round.landed = changing.length;
  } catch (error) {
    round.failure = `Round ${seed}: ${error instanceof Error ? error.message : error}\n${story.join('\n')}`;
  } finally {
    await box.dispose();
  }
  return round;
}

/** Returns true as soon as the condition holds, or false if the run ends before that. */
async function comesFirst(condition: () => boolean, run: Launched): Promise<boolean> {
  let hasEnded = false;
  void run.done.then(() => {
    hasEnded = true;
  });
  for (const deadline = performance.now() + TIMEOUT_MS; !hasEnded; await sleep(POLL_MS)) {
    if (condition()) return true;
    assert(performance.now() < deadline, `the run ends:\n${run.output}`);
  }
  return false;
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
