// What the sandbox adds to one command, from a lane whose checks do nothing.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { inTurn, range, seconds, withRepository } from './harness.js';

const CHECKS = range(100).map((index) => `: ${index}`);
const SECRETS = ['.ssh', '.gnupg', '.aws', '.kube', '.docker', '.config/gh'];
const TARGET_MS = 100;

const lane = (level) => () =>
  withRepository(200, { sandbox: level, verify: CHECKS }, async (repo) => {
    for (const folder of SECRETS) mkdirSync(join(repo.dir, folder), { recursive: true });
    return (await repo.lanes(['run', repo.taskFile([{ id: 'a', paths: 'a.txt', run: 'echo > a.txt' }])])).ms;
  });

export async function sandbox(rounds) {
  const [off, repo, strict] = await inTurn(rounds, ['off', 'repo', 'strict'].map(lane));
  return Object.entries({ repo, strict }).map(([level, ms]) => {
    const added = (ms - off) / (CHECKS.length + 1);
    return {
      name: `A lane with ${CHECKS.length} empty checks, at \`sandbox: ${level}\``,
      measured: seconds(ms),
      against: `no sandbox, ${seconds(off)}`,
      result: `${(ms / off).toFixed(2)}, or ${added.toFixed(0)} ms a command`,
      target: `${TARGET_MS} ms`,
      isMet: added <= TARGET_MS,
    };
  });
}
