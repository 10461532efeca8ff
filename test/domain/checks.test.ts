import { expect, test } from 'vitest';
import { checksOf, selectChecks } from '../../src/domain/checks.ts';

const select = (checks, changed, place = 'lane') =>
  selectChecks(
    checks.map((check) => ({ check })),
    changed,
    place,
  ).map(({ command, skipped }) => skipped ?? command);

test('a command runs once, at its first place, if any of its entries applies', () => {
  const checks = [{ run: 'test', paths: ['api/'] }, 'lint', { run: 'test', paths: ['web/'] }, 'lint'];
  expect(select(checks, ['web/a.ts'])).toEqual(['test', 'lint']);
  expect(select(checks, ['README.md'])).toEqual(['paths', 'lint']);
});

test.each([
  [['src'], 'src/a/b.ts', true],
  [['src'], 'src2/a.ts', false],
  [['**/*.sql'], 'db/up.sql', true],
  [['!docs/'], 'docs/a.md', false],
  [['!docs/'], 'a.md', true],
  [['app/[id]/'], 'app/[id]/page.tsx', true],
])('with the paths %j, a change to %s runs the check: %s', (paths, file, runs) => {
  expect(select([{ run: 'test', paths }], [file])).toEqual([runs ? 'test' : 'paths']);
});

test('a check at the merge waits for the stage, and its paths still count there', () => {
  const checks = [
    { run: 'a', at: 'merge' },
    { run: 'b', at: 'merge', paths: ['b/'] },
  ];
  expect(select(checks, ['a.txt'])).toEqual(['merge', 'paths']);
  expect(select(checks, ['a.txt'], 'stage')).toEqual(['a', 'paths']);
});

test("a task that fixes the target runs all of the project's checks, and a read-only task none", () => {
  const settings = { verify: [{ run: 'e2e', paths: ['web/'], at: 'merge' }] };
  expect(checksOf({ verify: ['own'], fixesTarget: true }, settings)).toEqual(['e2e', 'own']);
  expect(checksOf({ verify: [], readOnly: true }, settings)).toEqual([]);
});
