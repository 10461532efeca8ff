import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { findPorts } from '../../src/exec/ports.ts';

test('skips a range in which one port is in use', async () => {
  const first = await findPorts(() => false, 'in use');
  const server = createServer().listen(first + 7, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  expect(await findPorts(() => false, 'in use')).not.toBe(first);
});

// On Linux only the wildcard address collides with this one, as only it collides with a wildcard listener on macOS.
test.runIf(process.platform === 'linux')('probes the wildcard address too', async () => {
  const first = await findPorts(() => false, 'wildcard');
  const server = createServer().listen(first + 3, '127.0.0.2');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  expect(await findPorts(() => false, 'wildcard')).not.toBe(first);
});

test('lanes that ask at once get different ranges, aligned and below the ephemeral ports', async () => {
  const taken = new Set<number>();
  const take = async () => taken.add(await findPorts((first) => taken.has(first), 'same seed'));
  await Promise.all(Array.from({ length: 8 }, take));
  expect([...taken].filter((first) => first % 10 === 0 && first > 1024 && first + 9 < 32768)).toHaveLength(8);
});

test('the seed chooses where the search starts', async () => {
  expect(await findPorts(() => false, 'one')).not.toBe(await findPorts(() => false, 'two'));
});

test('says so when no range is left', async () => {
  await expect(findPorts(() => true, 'full')).rejects.toThrow('No 10 ports in a row are free');
});
