import fc from 'fast-check';
import { expect, test } from 'vitest';
import { specFromFlags } from '../../src/config/from-flags.ts';
import { renderTaskFile } from '../../src/config/task-spec.ts';
import { parse, ROOT, readFixture, specsOf } from './helpers.ts';

test('a task file is written as a person would write it', () => {
  const specs = [
    specFromFlags('a', { prompt: 'One\nTwo\n', paths: ['src/', '*.md'], timeout: '1h30m' }, ROOT),
    specFromFlags('b', { run: 'make', after: ['a'] }, ROOT),
  ];
  expect(renderTaskFile(specs)).toBe(`tasks:
  - id: a
    prompt: |
      One
      Two
    paths: [src/, "*.md"]
    timeout: 90m

  - id: b
    run: make
    after: [a]
`);
});

test.each(['tasks.yaml', 'checklist.md', 'prd.json', 'github.json'])('%s reads back the same', async (name) => {
  const specs = specsOf(await readFixture(name));
  expect(specsOf(await parse(renderTaskFile(specs)))).toStrictEqual(specs);
});

test('any text reads back the same', async () => {
  const pieces = [...' \n\t\r#:-"\'\\*!|>[{,é\u001b\u0085\u2028\ufeff😀1', 'null', '---', '- [ ] ', 'word'];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 30 });
  const filled = text.filter((value) => value.trim() !== '');
  const flags = fc.record(
    { title: filled, prompt: filled, args: fc.array(text), facts: fc.array(filled) },
    { requiredKeys: [] },
  );
  const property = fc.asyncProperty(fc.constantFrom('a', '010', 'null', '~', '#1', '*'), flags, async (id, given) => {
    const specs = [specFromFlags(id, given, ROOT)];
    expect(specsOf(await parse(renderTaskFile(specs)))).toStrictEqual(specs);
  });
  await fc.assert(property, { seed: 8, numRuns: 300 });
});
