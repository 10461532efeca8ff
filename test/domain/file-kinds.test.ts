import { expect, test } from 'vitest';
import { ABOUT_TESTS, hasGeneratedName, isLockfile, isTestFile, testChanges } from '../../src/domain/file-kinds.ts';

const changes = (...lines: string[]) =>
  testChanges(
    lines.map((line) => ({ sign: line[0], text: line.slice(1) })).filter(({ text }) => ABOUT_TESTS.test(text)),
  );

test.each([
  ["it.skip('a', () => {"],
  ["describe.only('a', () => {"],
  ["xit('a', () => {"],
  ["test('a', { skip: true }, () => {"],
  ['@pytest.mark.skipif(True)'],
  ['@unittest.skip("later")'],
  ['\tt.Skip("later")'],
  ['    #[ignore]'],
  ['  @Disabled'],
])('%s skips a test, and taking it away does not', (line) => {
  expect(changes(`+${line}`).skipped).toBe(1);
  expect(changes(`-${line}`).skipped).toBe(0);
});

test.each([
  ["  it('a', () => {"],
  ['async def test_a():'],
  ['func TestA(t *testing.T) {'],
  ['#[tokio::test]'],
  ['@Test'],
])('without %s a file has a test less, and so with it in a comment', (line) => {
  expect(changes(`-${line}`, ` ${line}`).removed).toBe(1);
  expect(changes(`-${line}`, `+// ${line}`).removed).toBe(1);
  expect(changes(`-${line}`, `+${line} `).removed).toBe(0);
});

test('ordinary code in a test is not counted', () => {
  const lines = ['-expect(/a/.test(text)).toBe(true);', '+items.skip(2);', "-submit('form');"];
  expect(changes(...lines)).toEqual({ removed: 0, skipped: 0 });
});

test('names tell lockfiles, generated files and tests from the rest', () => {
  const locks = ['package-lock.json', 'web/pnpm-lock.yaml', 'uv.lock', 'Cargo.lock', 'go.sum'];
  const generated = ['app.min.js', 'api/user.pb.go', 'user_pb2.py'];
  const tests = ['test/a.js', 'src/a.spec.ts', 'a_test.go', 'pkg/test_a.py', 'src/AppTest.java'];
  const all = [...locks, ...generated, ...tests, 'src/lock.ts', 'clock.json', 'latest.ts', 'contest/a.js', 'go.mod'];
  expect([isLockfile, hasGeneratedName, isTestFile].map((is) => all.filter(is))).toEqual([locks, generated, tests]);
});
