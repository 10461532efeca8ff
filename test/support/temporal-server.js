import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { freePort } from './free-port.js';

/** Starts a real Temporal server on loopback, for the tests and the benchmark. It keeps everything in memory. */
export async function startTemporal() {
  const port = await freePort();
  const home = mkdtempSync(join(tmpdir(), 'lanes-temporal-'));
  const address = `127.0.0.1:${port}`;
  const env = { PATH: process.env.PATH, HOME: home, TEMPORAL_VERSION_CHECK_DISABLED: '1' };
  const temporal = (words) => execa('temporal', words.split(' '), { env, extendEnv: false, reject: false, all: true });
  const offline = '--dynamic-config-value frontend.enableServerVersionCheck=false';
  const server = temporal(`server start-dev --ip 127.0.0.1 --port ${port} --headless ${offline}`);
  const ended = server.then(({ message, all }) => message ?? all);
  while ((await temporal(`operator namespace describe -n default --address ${address}`)).failed) {
    const failure = await Promise.race([ended, sleep(100)]);
    if (failure) throw new Error(`Temporal did not start:\n${failure}`);
  }
  return {
    address,
    async stop() {
      server.kill('SIGKILL');
      await server;
      rmSync(home, { recursive: true, force: true });
    },
  };
}
