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

const folderTasks = (count) =>
  range(count).map((index) => ({ id: `t${index}`, prompt: `Task ${index}`, paths: `src/m${index}/` }));

export async function startup(rounds) {
  const againstNode = (name, tasks, words) =>
    withRepository(200, { verify: 'true' }, async (repo) => {
      await repo.lanes(['add', '--file', repo.taskFile(tasks)]);
      const [node, lanes] = await inTurn(rounds * 7, [bareNode(repo), () => ms(repo.lanes(words))]);
      return ratioRow(name, lanes, node, 'a bare Node start');
    });
  return [
    await againstNode('`lanes --help`', [], ['--help']),
    await againstNode('`lanes status`, 100 tasks with a folder each', folderTasks(100), ['status']),
    await againstNode('`lanes status`, 100 tasks with globs', globTasks(100), ['status']),
  ];
}

export function plan(rounds) {
  return withRepository(20_000, { verify: 'true' }, async (repo) => {
    const planning =
      (count, file = () => [repo.taskFile(globTasks(count))]) =>
      async () => {
        const { ms, stdout } = await repo.lanes(['plan', ...file(), '--json']);
        assert.equal(JSON.parse(stdout).overlaps.length, count / 10);
        return ms;
      };
    const [node, thousand, tenThousand] = await inTurn(rounds * 3, [bareNode(repo), planning(1000), planning(10_000)]);
    await repo.lanes(['add', '--file', repo.taskFile(globTasks(1000))]);
    const [nodeAgain, onBoard] = await inTurn(rounds * 3, [bareNode(repo), planning(1000, () => [])]);
    return [
      ratioRow('`lanes plan`, 1,000 tasks with globs on the board', onBoard, nodeAgain, 'a bare Node start', 25),
      ratioRow('`lanes plan`, the same from a file', thousand, node, 'a bare Node start', 25),
      ratioRow('`lanes plan`, 10,000 from a file', tenThousand, thousand, '1,000 tasks', 12),
    ];
  });
}
