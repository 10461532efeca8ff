import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';

const LIMIT_S = 6;

test('time in which the whole run is frozen counts toward no limit', async () => {
  const box = sandbox();
  const [command, silent, lingering] = [box.gate('command'), box.gate('silent'), box.gate('lingering')];
  const gates = [command, silent, lingering];
  const limit = `${LIMIT_S}s`;
  box.settings({
    parallel: 3,
    verify: 'ls ?.txt',
    silence: limit,
    linger: limit,
    agents: {
      silent: { command: box.agent(`${silent}; sleep 0.3; echo > b.txt`) },
      lingering: {
        command: box.agent(`echo '{"complete": true}' > "$LANES_RESULT_FILE"; ${lingering}; sleep 0.3; echo > c.txt`),
      },
    },
  });
  const run = box.spawn(
    'run',
    box.tasks([
      { id: 'a', paths: 'a.txt', timeout: limit, run: `${command}; sleep 0.3; echo > a.txt` },
      { id: 'b', paths: 'b.txt', prompt: 'b', agent: 'silent', passes: 1 },
      { id: 'c', paths: 'c.txt', prompt: 'c', agent: 'lingering', passes: 1 },
    ]),
  );
  await Promise.all(gates.map((gate) => gate.reached()));

  const signalAll = (signal: NodeJS.Signals) => {
    for (const { pid } of box.leftovers()) {
      try {
        process.kill(pid, signal);
      } catch {
        // It has just ended.
      }
    }
  };
  signalAll('SIGSTOP');
  // The freeze itself, which must outlast the limits.
  await sleep(LIMIT_S * 1000 + 500);
  for (const gate of gates) gate.open();
  signalAll('SIGCONT');

  await run.done;
  expect((await box.status()).tasks).toMatchObject(gates.map(() => ({ state: 'ready' })));
});
