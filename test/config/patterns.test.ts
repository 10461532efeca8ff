import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { normalizePattern } from '../../src/config/patterns.ts';
import { witness } from '../../src/domain/paths/overlap.ts';
import { matches } from '../../src/domain/paths/path-set.ts';
import { pathWarnings } from '../../src/domain/paths/resolve.ts';
import { literalPattern } from '../../src/domain/paths/syntax.ts';
import { LanesError } from '../../src/support/errors.ts';
import { EMPTY, seeded, setOf } from '../domain/paths/helpers.ts';

const ROOT = '/home/me/app';

test.each([
  ['./src/a.ts', 'src/a.ts'],
  ['src\\ui\\', 'src/ui/'],
  ['src//ui/./x/../a.ts', 'src/ui/a.ts'],
  ['!./src/old/', '!src/old/'],
  ['./!important', '\\!important'],
  ['app/\\[id\\]/', 'app/\\[id\\]/'],
  ['.', '**'],
  ['/home/me/app', '**'],
  ['/home/me/app/src/*.ts', 'src/*.ts'],
  ['!/home/me/app/src/', '!src/'],
  ['.github/', '.github/'],
])('%s reads as %s', (raw, clean) => {
  expect(normalizePattern(raw, ROOT)).toBe(clean);
});

test.each([
  ['../other', /outside/],
  ['src/../../other', /outside/],
  ['/home/me/app-2/src', /outside/],
  ['/src', /outside/],
  ['~/app/src', /outside/],
  ['C:\\app\\src', /outside/],
  ['{src,..}/a', /outside/],
  ['{src,/etc}/a', /outside/],
  ['**/../a', /after a glob/],
  ['.git/config', /\.git/],
  ['a/{b,.GIT}/c', /\.git/],
  ['src\\*.ts', /backslash/],
  ['a\\?', /backslash/],
  ['', /empty/],
  ['!', /empty/],
  ['{a,}', /names nothing/],
  ['a\nb', /line break/],
  ['a'.repeat(1025), /longer than 1024/],
  ['{a,b}'.repeat(100), /more than 256/],
  ['*a'.repeat(33), /more than 32 wildcards/],
])('refuses bad pattern %#', (raw, message) => {
  expect(() => normalizePattern(raw, ROOT)).toThrow(message);
});

test('an absolute path may reach the root through a link, and the root may have glob characters', () => {
  const folder = mkdtempSync(join(tmpdir(), 'lanes-paths-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [real, link] = [join(folder, 'My [Répo]'), join(folder, 'link')];
  mkdirSync(join(real, 'src'), { recursive: true });
  symlinkSync(real, link);
  symlinkSync(join(real, 'src'), join(folder, 'inner'));
  expect(normalizePattern(`${link}/src/`, real)).toBe('src/');
  expect(normalizePattern(`${real}/src/*.ts`, link)).toBe('src/*.ts');
  expect(normalizePattern(`${folder}/inner/a.ts`, real)).toBe('src/a.ts');
});

const pieces = [...'ab/\\.*?[]{},!^-~: éß😀\u0301', '**', '..', '[:alpha:]', '.git', 'C:', '{a,b}'];
const noise = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 14, size: 'max' });

test('any text is refused with a fix, or becomes a pattern that is stable and usable', () => {
  fc.assert(
    fc.property(fc.oneof(noise, noise, fc.string({ unit: 'binary' })), (raw) => {
      let clean: string;
      try {
        clean = normalizePattern(raw, ROOT);
      } catch (error) {
        expect(error).toBeInstanceOf(LanesError);
        return;
      }
      expect(normalizePattern(clean, ROOT)).toBe(clean);
      pathWarnings([clean], EMPTY);
      const path = witness(setOf(clean), setOf('**'), []);
      // A mark written after a wildcard can fuse with the letter that the witness puts there.
      if (path !== null && !/\p{M}/u.test(clean)) expect(matches(setOf(clean), path)).toBe(true);
    }),
    seeded(3000),
  );
});

test.each(['[', '[[:a:]', '[\\]', '{', '{a,', '[[:', '[!', '**/'])('a long run of %s is read or refused', (unit) => {
  const raw = unit.repeat(Math.floor(1000 / unit.length));
  if (unit === '**/' || unit === '[[:a:]') expect(() => normalizePattern(raw, ROOT)).toThrow(/wildcards/);
  else expect(matches(setOf(normalizePattern(raw, ROOT)), 'a')).toBe(false);
});

test('the literal pattern of any file is clean and matches that file', () => {
  const isFile = (path) => path.split('/').every((name) => !['', '.', '..', '.git'].includes(name));
  fc.assert(
    fc.property(noise.filter(isFile), (file) => {
      const pattern = literalPattern(file);
      expect(normalizePattern(pattern, ROOT)).toBe(pattern);
      expect(matches(setOf(pattern), file)).toBe(true);
    }),
    seeded(2000),
  );
  expect(matches(setOf(literalPattern('a*[b].ts')), 'axb.ts')).toBe(false);
});
