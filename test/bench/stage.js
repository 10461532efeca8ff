// What a fresh stage costs on a real npm project: this one, with its own dependencies and linter.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inTurn, range, ratioRow, withRepository } from './harness.js';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
const TASKS = range(6).map((index) => ({ id: `t${index}`, paths: `t${index}.txt`, run: `echo > t${index}.txt` }));

const landing = (install, stage) => () =>
  withRepository(0, {}, async (repo) => {
    // The benchmark's HOME is empty, and npm is to use the user's own cache and registry.
    const npmrc = ['cache', 'registry', 'cafile'].map((key) => `${key}=${execFileSync('npm', ['config', 'get', key])}`);
    writeFileSync(join(repo.dir, '.npmrc'), npmrc.join(''));
    repo.git('fetch', '--quiet', PROJECT, 'HEAD');
    repo.git('reset', '--quiet', '--hard', 'FETCH_HEAD');
    const settings = {
      verify: 'npm run lint',
      setup: { run: `${install} --prefer-offline --no-audit`, inputs: ['package.json', 'package-lock.json'] },
      worktrees: { keep: ['node_modules', 'dist'] },
      merge: { stage },
    };
    writeFileSync(join(repo.root, 'lanes.yaml'), JSON.stringify(settings));
    await repo.lanes(['run', repo.taskFile(TASKS)]);
    const { ms } = await repo.lanes(['merge', '--all']);
    assert.equal(repo.git('rev-list', '--count', 'FETCH_HEAD..main'), String(TASKS.length));
    return ms;
  });

export async function stage(rounds) {
  const rows = [];
  for (const install of ['npm ci --ignore-scripts', 'npm ci']) {
    const [fresh, reused] = await inTurn(rounds, [landing(install, 'fresh'), landing(install, 'reuse')]);
    rows.push(ratioRow(`Landing 6 lanes after \`${install}\``, fresh, reused, '`stage: reuse`'));
  }
  return rows;
}
