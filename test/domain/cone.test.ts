import { expect, test } from 'vitest';
import { editSpec, specFromFlags, type TaskFlags } from '../../src/config/from-flags.ts';
import { parseSettings } from '../../src/config/settings.ts';
import { coneOf } from '../../src/domain/paths/cone.ts';

const settingsOf = (text: string) => parseSettings(text, 'lanes.yaml', '/repo');
const cone = (flags: TaskFlags, settings = 'worktrees: { sparse: true }', claimed: string[] = []) =>
  coneOf({ spec: specFromFlags('a', { prompt: 'Do it', ...flags }, '/repo'), claimed }, settingsOf(settings));

test.each<[TaskFlags, string[] | null]>([
  [{ paths: ['a/b/', 'c/d.ts', '!a/b/x'], reads: ['e/**/*.ts'] }, ['a/b', 'c/d.ts', 'e']],
  [{ paths: ['p/{a,b}/src/*.ts', 'app/[id]/x', 'app/\\[slug\\]/'] }, ['p/a/src', 'p/b/src', 'app', 'app/[slug]']],
  [{ paths: ['a/say "hi"/b'] }, ['a']],
  [{ readOnly: true, reads: ['a/'] }, ['a']],
  [{ readOnly: true }, null],
  [{ reads: ['a/'] }, null],
  [{ paths: ['!a/'] }, null],
  [{ paths: ['a/', '**/*.md'] }, null],
  [{ paths: ['a/'], reads: ['.'] }, null],
])('the cone of %j', (flags, expected) => {
  expect(cone(flags)).toEqual(expected);
});

test('the settings and the claims add to a cone, and without the setting there is none', () => {
  const settings = 'worktrees: { sparse: tools/ }\nshared: { log/news.md: union, "**/package.json": merge }';
  expect(cone({ paths: ['a/'] }, settings, ['b/c'])).toEqual(['a', 'b/c', 'tools', 'log/news.md']);
  for (const off of ['{}', 'worktrees: { sparse: false }']) expect(cone({ paths: ['a/'] }, off)).toBeNull();
});

test('an edit keeps `reads`, and a list that can mean nothing is refused', () => {
  const spec = specFromFlags('a', { prompt: 'Do it', reads: ['./b/'] }, '/repo');
  expect(editSpec(spec, { title: 'New' }, '/repo').reads).toEqual(['b/']);
  expect(() => cone({ reads: ['!a/'] })).toThrow('takes paths out');
  expect(() => cone({ reads: ['../a'] })).toThrow('outside the repository');
  expect(() => settingsOf('worktrees: { sparse: ["*/lib"] }')).toThrow('names no folder');
});
