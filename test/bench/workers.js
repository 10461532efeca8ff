import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { startTemporal } from '../support/temporal-server.js';
import { fileName, LANES, range, ratioRow, withRepository } from './harness.js';

const [TASKS, WORKERS, SLOTS] = [200, 4, 3];

export const workers = async () => [...(await withAgentOf(10)), ...(await withAgentOf(20))];

/** The server, the four workers and the coordinator all share this machine. It needs `temporal` on PATH. */
async function withAgentOf(agentSeconds) {
  const server = await startTemporal();
  const settings = {
    verify: 'true',
    agent: 'sleeper',
    agents: { sleeper: { command: `sleep ${agentSeconds}; echo changed >> "$(grep -m1 -o 'src/m.*\\.ts')"` } },
    merge: { depth: WORKERS },
    workers: { temporal: server.address },
  };
  const tasks = range(TASKS).map((index) => ({ id: `t${index}`, paths: fileName(index), prompt: 'Add a line' }));
  const width = WORKERS * SLOTS;
  const measure = async (repo) => {
    const remote = join(repo.dir, 'remote.git');
    repo.git('clone', '--quiet', '--bare', '.', remote);
    repo.git('remote', 'add', 'origin', remote);
    const started = range(WORKERS).map((index) => startWorker(repo, remote, join(repo.dir, `worker-${index}`)));
    try {
      await Promise.all(started.map(({ isListening }) => isListening));
      const args = ['run', repo.taskFile(tasks), '--merge', '--parallel', String(width)];
      const result = await repo.lanes(args);
      assert.equal(repo.git('grep', '-h', '^changed$', 'main').split('\n').length, TASKS);
      return result;
    } finally {
      await Promise.all(started.map(({ stop }) => stop()));
    }
  };
  const { ms } = await withRepository(TASKS, settings, measure).finally(() => server.stop());
  const name = `${TASKS} tasks of ${agentSeconds} s on ${WORKERS} workers, width ${width}`;
  return [ratioRow(name, ms, Math.ceil(TASKS / width) * agentSeconds * 1000, 'ideal schedule', 1.25)];
}

function startWorker(repo, remote, cwd) {
  repo.git('clone', '--quiet', remote, cwd);
  const env = { PATH: process.env.PATH, HOME: repo.dir, GIT_CONFIG_NOSYSTEM: '1' };
  const args = [LANES, 'worker', '--parallel', String(SLOTS)];
  const child = spawn(process.execPath, args, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  return {
    isListening: Promise.race([once(child.stdout.resume(), 'data'), exited]),
    stop: () => child.kill() && exited,
  };
}
