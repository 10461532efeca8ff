import { chmodSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Git } from '../../src/git/git.ts';
import { type FilePatch, openPatch } from '../../src/git/patch.ts';
import { type Sandbox, sandbox } from '../support/sandbox.ts';

async function lastCommit(box: Sandbox, asText?: string[]) {
  const [from, to] = [box.git('rev-parse', 'HEAD~'), box.git('rev-parse', 'HEAD')];
  const patch = await openPatch(Git.at(join(box.root, '.git')), from, to, asText);
  onTestFinished(patch.close);
  await patch.complete;
  return Object.fromEntries(patch.files.map((file) => [file.path, file]));
}

const linesOf = (file: FilePatch) => file.blocks.flatMap(({ index }) => file.linesAround(index).lines);
const signed = (file: FilePatch) => linesOf(file).flatMap(({ sign, text }) => (sign === '@' ? [] : sign + text));

test('every line has the number that it has in its file, whatever it looks like', async () => {
  const text = fc.constantFrom(
    '',
    'a',
    'b\r',
    '-- a/x',
    '++ b/x',
    '@@ -1 +1 @@',
    'diff --git a/x b/x',
    '漢'.repeat(300),
  );
  const edit = fc.constantFrom(...Array(12).fill('keep'), 'remove', 'add');
  const samples = fc.sample(fc.array(fc.tuple(text, edit), { maxLength: 1500, size: 'max' }), { seed: 3, numRuns: 20 });
  const side = (without: string) =>
    samples.map((lines) => lines.flatMap(([line, how]) => (how === without ? [] : line)));
  const [before, after] = [side('add'), side('remove')];
  const files = (sides: string[][]) => Object.fromEntries(sides.map((lines, at) => [at, `${lines.join('\n')}\n`]));
  const box = sandbox({ files: files(before) });
  box.git('config', 'diff.suppressBlankEmpty', 'true');
  box.commit('Change', files(after));

  const patch = await lastCommit(box);
  const counts = Object.values(patch).map(({ added, removed, path }) => `${added}\t${removed}\t${path}`);
  expect(counts.sort()).toEqual(box.git('diff', '--numstat', 'HEAD~').split('\n').sort());
  for (const [name, file] of Object.entries(patch)) {
    const lines = linesOf(file);
    const wrong = lines.filter(
      ({ sign, text, oldNumber, newNumber }) =>
        (' -'.includes(sign) && before[name][oldNumber - 1] !== text) ||
        (' +'.includes(sign) && after[name][newNumber - 1] !== text),
    );
    expect([wrong, lines.length]).toEqual([[], file.length]);
    expect(file.hunks).toHaveLength(lines.filter(({ sign }) => sign === '@').length);

    const matches = lines.flatMap(({ text }, index) => (text === 'b\r' ? index : []));
    const found = (direction: 1 | -1) => [...file.search(/b\r/, 500, direction)].map(([index]) => index);
    expect(found(1)).toEqual(matches.filter((index) => index >= 500));
    expect(found(-1)).toEqual(matches.filter((index) => index <= 500).reverse());
  }
});

test('each file gets its own lines, among renames, modes, types, binaries and very long lines', async () => {
  const box = sandbox({ files: { 'a-link': 'text\n', 'b-tool': 'true\n', 'c-old': '1\n2\n3\n4\n', z: 'last' } });
  rmSync(join(box.root, 'a-link'));
  symlinkSync('target', join(box.root, 'a-link'));
  chmodSync(join(box.root, 'b-tool'), 0o755);
  box.git('mv', 'c-old', 'c "new"\n');
  box.commit('Change', { 'd-empty': '', 'e-nul': 'a\0b\n', 'f-long': `${'x'.repeat(200_000)}\nnext\n`, z: 'last\n' });

  const patch = await lastCommit(box);
  expect(patch).toMatchObject({
    'a-link': { status: 'T', modes: ['100644', '120000'] },
    'b-tool': { modes: ['100644', '100755'], length: 0 },
    'c "new"\n': { status: 'R', oldPath: 'c-old', length: 0 },
    'd-empty': { status: 'A', length: 0 },
    'e-nul': { isBinary: true, length: 0 },
  });
  expect(signed(patch['a-link'])).toEqual(['-text', '+target', '\\ No newline at end of file']);
  expect(linesOf(patch['f-long']).slice(1)).toMatchObject([{ omitted: 190_001 }, { text: 'next', newNumber: 2 }]);
  expect(signed(patch.z)).toEqual(['-last', '\\ No newline at end of file', '+last']);
  expect(signed((await lastCommit(box, ['e-nul']))['e-nul'])).toEqual(['+a\0b']);
});
