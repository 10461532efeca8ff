import { execFileSync } from 'node:child_process';
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readTasks } from '../../src/config/read-tasks.ts';
import { readStream, readText } from '../../src/config/read-text.ts';
import { FIXTURES, folderWith, ROOT, readFixture, refusal } from './helpers.ts';

const SAVED = {
  'a byte order mark': (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'UTF-16 LE': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16 BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

test.each(Object.keys(SAVED))('files saved with %s read like clean ones', async (way) => {
  for (const name of ['tasks.yaml', 'checklist.md', 'prd.json', 'issues.jsonl']) {
    const cwd = folderWith({ [name]: SAVED[way](readFileSync(join(FIXTURES, name), 'utf8')) });
    expect(await readTasks(name, { cwd, root: ROOT })).toEqual(await readFixture(name));
  }
});

test.each([
  ['missing', 'no such file'],
  ['.', 'a folder'],
  ['pipe', 'not a regular file'],
  ['binary', 'binary data'],
  ['latin1', 'latin1:2: This line is not valid UTF-8'],
  ['large', 'limit of 16 MB'],
  ['long', 'limit of 500,000 lines'],
])('%s is refused', async (name, expected) => {
  const folder = folderWith({
    binary: 'PK\0\0',
    latin1: Buffer.from('a\ncafé', 'latin1'),
    large: '',
    long: '\n'.repeat(500_001),
  });
  truncateSync(join(folder, 'large'), 16 * 2 ** 20 + 1);
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  expect(await refusal(() => readText(join(folder, name)))).toContain(expected);
});

test('a stream is decoded as a whole, and an endless one is refused', async () => {
  const bytes = [...Buffer.from('\ufeffé\r\n')].map((byte) => Buffer.from([byte]));
  expect(await readStream(Readable.from(bytes), 'stdin')).toBe('é\n');
  async function* endless() {
    for (;;) yield Buffer.alloc(2 ** 20, 'y');
  }
  expect(await refusal(() => readStream(endless(), 'stdin'))).toContain('limit of 16 MB');
});
