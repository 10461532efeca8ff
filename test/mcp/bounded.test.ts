import { expect, test } from 'vitest';
import { bounded, pageOf } from '../../src/mcp/bounded.ts';

const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

test('a reply of any size is made to fit, and names what was cut', () => {
  const task = { id: 'a', detail: '😀\0'.repeat(10_000), paths: Array(1000).fill('src/') };
  const reply = bounded({ tasks: Array(200).fill(task), total: 3 });
  expect(bytesOf(reply)).toBeLessThanOrEqual(16_000);
  expect(reply.total).toBe(3);
  expect(Object.keys(reply.cut)).toEqual(['tasks', 'tasks[].detail', 'tasks[].paths']);
  expect(JSON.stringify(reply)).not.toMatch(/\\ud[89a-f]/);
});

test.each([
  ['short lines', '+line\n'.repeat(9000)],
  ['one long line', `+${'😀'.repeat(20_000)}\n`],
  ['control characters', '\x01'.repeat(9000)],
])('the pages of a patch with %s fit beside its files, and add up to it', (_, whole) => {
  const files = Array(5000).fill({ path: 'a.txt' });
  const pages: string[] = [];
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const page = pageOf(whole, offset);
    const reply = bounded({ files, ...page });
    expect(bytesOf(reply)).toBeLessThanOrEqual(16_000);
    expect(page.patch.isWellFormed()).toBe(true);
    pages.push(reply.patch);
    offset = page.nextOffset;
  }
  expect(pages.join('')).toBe(whole);
});
