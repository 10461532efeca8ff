// The long form of the soak, on the built command: node test/e2e/crash/soak.js [--kills 1000] [--seed 1] [--jobs 2]
import { register } from 'node:module';
import { parseArgs } from 'node:util';

const option = (fallback) => ({ type: 'string', default: fallback });
const { values } = parseArgs({ options: { kills: option('1000'), seed: option('1'), jobs: option('2') } });
const [wanted, seed, jobs] = ['kills', 'seed', 'jobs'].map((name) => {
  if (/^[1-9]\d*$/.test(values[name])) return Number(values[name]);
  console.error(`--${name} takes a whole number from 1 up, not "${values[name]}".`);
  return process.exit(2);
});

register('./load-typescript.js', import.meta.url);
const { soakRound } = await import('./soak-round.ts');

const total = { kills: 0, withChildren: 0, inRecovery: 0, landed: 0, rounds: 0, failures: 0 };
const aimed = {};
const began = Date.now();
let nextSeed = seed;

async function work() {
  while (total.kills < wanted && total.failures < 10) {
    const round = nextSeed++;
    // Four seeds in a row cover both depths and both strategies.
    const { failure, cues, ...counts } = await soakRound(round, { plot: round % 8 < 4 ? 'obstacles' : 'plain' });
    for (const cue of cues) aimed[cue] = (aimed[cue] ?? 0) + 1;
    for (const [name, count] of Object.entries({ ...counts, rounds: 1, failures: failure ? 1 : 0 }))
      total[name] += count;
    if (failure) console.error(`${failure}\n`);
    console.log(
      `${total.kills} kills (${total.withChildren} with all children, ${total.inRecovery} early in a restart), ` +
        `${total.rounds} rounds, ${total.landed} tasks landed, ${total.failures} failures, ` +
        `${Math.round((Date.now() - began) / 1000)} s`,
    );
  }
}

await Promise.all(Array.from({ length: jobs }, work));
for (const [cue, count] of Object.entries(aimed)) console.log(`Right after ${cue}: ${count}`);
process.exitCode = total.failures > 0 ? 1 : 0;
