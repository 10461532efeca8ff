import { expect, test } from 'vitest';
import { tryLock, withLock } from '../../src/store/locks.ts';
import { scratch } from '../support/scratch.ts';
import { boardProcesses } from './processes.ts';

test('a lock shuts out other processes until its holder is killed', async () => {
  const { boardDir, start } = boardProcesses(`
    import { withLock } from './locks.ts';
    withLock(process.env.BOARD, 'merge', () => new Promise((resolve) => {
      console.log('held');
      setTimeout(resolve, 600_000);
    }));`);
  const holder = start();
  await holder.printed('held');
  expect(tryLock(boardDir, 'merge')).toBeNull();
  expect(await withLock(boardDir, 'recovery', async () => 'another lock')).toBe('another lock');
  const onWait = () => holder.kill('SIGKILL');
  expect(await withLock(boardDir, 'merge', async () => 'mine', { onWait })).toBe('mine');
});

test('within one process, a lock is exclusive, a wait can be stopped, and a failure frees it', async () => {
  const { dir } = scratch();
  const waiting = () => withLock(dir, 'merge', async () => {}, { signal: AbortSignal.abort() });
  await expect(withLock(dir, 'merge', waiting)).rejects.toMatchObject({ name: 'AbortError' });
  expect(await withLock(dir, 'merge', async () => 'free')).toBe('free');
});
