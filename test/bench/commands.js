import assert from 'node:assert/strict';
import { inTurn, range, ratioRow, withRepository } from './harness.js';

const ms = async (running) => (await running).ms;
const bareNode = (repo) => () => ms(repo.time(process.execPath, ['-e', '']));

/** Globs over 50-file folders. Every tenth task also overlaps its neighbour. */
const globTasks = (count) =>
  range(count).map((index) => ({
    id: `t${index}`,
    prompt: `Task ${index}`,
    paths: [
      `src/m${index}/**/*.ts`,
      `test/m${index}/*.test.{ts,tsx}`,
      ...(index % 10 === 0 ? [`src/m${index + 1}/f1*`] : []),
    ],
  }));

export function startup(rounds) {
  return withRepository(200, { verify: 'true' }, async (repo) => {
    await repo.lanes(['add', '--file', repo.taskFile(globTasks(100))]);
    const contenders = [bareNode(repo), () => ms(repo.lanes(['status'])), () => ms(repo.lanes(['--help']))];
    const [node, status, help] = await inTurn(rounds * 7, contenders);
    return [
      ratioRow('`lanes status`, 100 tasks', status, node, 'a bare Node start', 3),
      ratioRow('`lanes --help`', help, node, 'a bare Node start', 3),
    ];
  });
}

export function plan(rounds) {
  return withRepository(20_000, { verify: 'true' }, async (repo) => {
    const planning = (count) => async () => {
      const { ms, stdout } = await repo.lanes(['plan', repo.taskFile(globTasks(count)), '--json']);
      assert.equal(JSON.parse(stdout).overlaps.length, count / 10);
      return ms;
    };
    const [node] = await inTurn(rounds * 7, [bareNode(repo)]);
    const [thousand, tenThousand] = await inTurn(rounds, [planning(1000), planning(10_000)]);
    return [
      ratioRow('`lanes plan`, 1,000 tasks with globs', thousand, node, 'a bare Node start', 25),
      ratioRow('`lanes plan`, 10,000 tasks', tenThousand, thousand, '1,000 tasks', 12),
    ];
  });
}
