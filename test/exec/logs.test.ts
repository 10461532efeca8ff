import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { followLog, MAX_LOG_BYTES, openLog, readLogTail } from '../../src/exec/log.ts';
import { scratch } from '../support/scratch.ts';

const NOTICE = /\n\[… (\d+) bytes left out of this log …\]\n/;
const block = (index: number) => `block ${index} `.padEnd(300_000, 'é');
const blocks = (count: number) => Array.from({ length: count }, (_, index) => block(index));

function newLog(file = join(scratch().dir, 'logs/task/pass.log')) {
  const log = openLog(file);
  onTestFinished(log.close);
  return { file, write: log.write };
}

/** The text is the start and the end of all that was written, with the right count between them. */
function expectCapped(text: string, written: string) {
  const [head, leftOut, tail, ...more] = text.split(NOTICE);
  expect(more).toEqual([]);
  expect(head.length > 0 && written.startsWith(head)).toBe(true);
  expect(tail.length > 0 && written.endsWith(tail)).toBe(true);
  expect(Buffer.byteLength(head + tail) + Number(leftOut)).toBe(Buffer.byteLength(written));
}

test('a log stays under its cap and private, with the newest output on disk', () => {
  const { file, write } = newLog();
  for (const text of blocks(40)) {
    write(text);
    expect(statSync(file).size).toBeLessThanOrEqual(MAX_LOG_BYTES);
    expect(readLogTail(file, Buffer.byteLength(text)) === text).toBe(true);
  }
  expectCapped(readFileSync(file, 'utf8'), blocks(40).join(''));
  expect([file, dirname(file)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(readdirSync(dirname(file))).toEqual(['pass.log']);
});

test('two writers share a log across compactions', () => {
  const first = newLog();
  const writers = [first, newLog(first.file)];
  for (const [index, text] of blocks(40).entries()) writers[index % 2].write(text);
  expectCapped(readFileSync(first.file, 'utf8'), blocks(40).join(''));
});

test('a follower that keeps up misses nothing, and one that does not is told how much', () => {
  const { file, write } = newLog();
  const [quick, slow] = [followLog(file), followLog(file)];
  let seen = '';
  for (const [index, text] of blocks(40).entries()) {
    write(text);
    expect(quick.read() === text).toBe(true);
    if (index === 1) seen = slow.read();
  }
  expect(quick.read()).toBe('');
  expectCapped(seen + slow.read(), blocks(40).join(''));
  expect(followLog(file).read() === readFileSync(file, 'utf8')).toBe(true);
});

test('readers wait for a missing log, keep characters whole, and notice a new start', () => {
  const file = join(scratch().dir, 'later.log');
  const follower = followLog(file);
  expect([follower.read(), readLogTail(file, 10)]).toEqual(['', '']);
  const { write } = newLog(file);
  const reads = [...Buffer.from('a€b')].map((byte) => {
    write(Uint8Array.of(byte));
    return follower.read();
  });
  expect(reads).toEqual(['a', '', '', '€', 'b']);
  expect([3, 4, 99].map((bytes) => readLogTail(file, bytes))).toEqual(['b', '€b', 'a€b']);
  rmSync(file);
  write('new');
  expect(follower.read()).toBe('new');
});
