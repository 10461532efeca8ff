import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Excerpt, splitLines } from '../../src/exec/output.ts';

const chunkSizes = fc.array(fc.integer({ min: 1, max: 30 }));

function feed(sink, text: string, sizes: number[]) {
  let rest = Buffer.from(text);
  for (const size of [...sizes, rest.length]) {
    sink.add(rest.subarray(0, size));
    rest = rest.subarray(size);
  }
}

test('lines end at LF only, however the stream is cut', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', '\n', '\r', '\u2028', '😀'), maxLength: 60, size: 'max' });
  const property = fc.property(texts, chunkSizes, (text, sizes) => {
    const lines: string[] = [];
    const splitter = splitLines((line) => lines.push(line));
    feed(splitter, text, sizes);
    splitter.end();
    expect(lines).toEqual(text ? text.replace(/\n$/, '').split('\n') : []);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('an excerpt is the start and the end, however the stream is cut', () => {
  const property = fc.property(fc.string({ maxLength: 60, size: 'max' }), chunkSizes, (text, sizes) => {
    const excerpt = new Excerpt(5, 10);
    feed(excerpt, text, sizes);
    const cut = `${text.slice(0, 5)}\n[… ${text.length - 15} bytes left out …]\n${text.slice(-10)}`;
    expect(excerpt.text()).toBe(text.length > 15 ? cut : text);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('an excerpt shows no half characters', () => {
  const excerpt = new Excerpt(4, 4);
  excerpt.add(Buffer.from('€€€€€'));
  expect(excerpt.text()).toMatch(/^€\n.*\n€$/);
});
