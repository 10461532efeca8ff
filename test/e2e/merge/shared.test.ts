import { expect, test } from 'vitest';
import { adds, landed, makeReady, project, replaceLine, snapshot, succeeds, TEN_LINES } from './helpers.ts';

const LOCK = 'cat deps/* > lock';
const depends = (id: string, more = 'true') => ({
  id,
  paths: `deps/${id}`,
  run: `echo ${id} > deps/${id}; ${LOCK}; ${more}`,
});
const files = { 'deps/0': '0\n', lock: '0\n' };

test('lanes that all touch the shared files run together and land, and a revert takes its share back out', async () => {
  const box = project({
    files: { ...files, 'index.txt': TEN_LINES },
    settings: {
      verify: 'cat deps/* | cmp - lock',
      shared: { 'CHANGELOG.md': 'union', 'index.txt': 'merge', lock: { regenerate: LOCK } },
      merge: { depth: 3 },
    },
  });
  const touchesAll = (id: string, line: string) =>
    depends(id, `echo "- ${id}" >> CHANGELOG.md; ${replaceLine('index.txt', line, id)}`);
  await makeReady(box, touchesAll('a', '1'), touchesAll('b', '5'), touchesAll('c', '10'));
  expect((await succeeds(box, 'merge', '--all')).output).not.toContain('despite');
  const contents = () => ['CHANGELOG.md', 'lock', 'index.txt'].map(box.read);
  expect(contents()).toEqual(['- a\n- b\n- c\n', '0\na\nb\nc\n', 'a\n2\n3\n4\nb\n6\n7\n8\n9\nc\n']);

  await succeeds(box, 'revert', 'b');
  expect(contents()).toEqual(['- a\n- c\n', '0\na\nc\n', 'a\n2\n3\n4\n5\n6\n7\n8\n9\nc\n']);
});

test('a regenerate command that changes other files is refused, and one that fails is reported', async () => {
  const box = project({ files, settings: { shared: { lock: { regenerate: 'relock' } } } });
  await makeReady(box, depends('a'), adds('plain'));
  box.program('relock', `${LOCK}; echo more >> deps/0; touch new.txt`);
  const before = snapshot(box);
  const refused = await box.lanes('merge', 'a');
  expect(refused).toMatchObject({ code: 1, output: expect.stringContaining('also changed deps/0, new.txt') });
  expect(snapshot(box)).toEqual(before);

  box.program('relock', 'echo no such version; exit 1');
  const failed = await box.lanes('merge', '--all');
  expect(failed).toMatchObject({ code: 1, output: expect.stringContaining('no such version') });
  expect(landed(box)).toEqual(['plain']);
});

test.each([
  ['needs what `setup` installs', 'touch tool', `test -e tool && ${LOCK}`],
  ['must come before a `setup` that rejects a stale file', 'cat deps/* | cmp - lock', LOCK],
])('a regenerate command works when it %s', async (_, setup, regenerate) => {
  const box = project({
    files: { ...files, '.gitignore': 'tool\n' },
    settings: { setup, shared: { lock: { regenerate } } },
  });
  await makeReady(box, depends('a'), depends('b'));
  await succeeds(box, 'merge', '--all');
  expect(box.read('lock')).toBe('0\na\nb\n');
});

test("the merge attributes of the target's .gitattributes apply", async () => {
  const files = {
    '.gitattributes': 'log merge=union\ndriven merge=mine\n',
    'deep/.gitattributes': 'lock -merge\n',
    'deep/lock': TEN_LINES,
    log: 'start\n',
    driven: 'start\n',
  };
  const box = project({ files, settings: { shared: { log: 'merge', driven: 'merge', 'deep/lock': 'merge' } } });
  box.git('config', 'merge.mine.driver', 'echo Merging; cat %B >> %A');
  const writes = (id: string) => adds(id, { run: `echo ${id} >> log; echo ${id} > driven` });
  const locks = (id: string, line: string) => adds(id, { run: replaceLine('deep/lock', line, id) });
  await makeReady(box, writes('a'), writes('b'), locks('c', '1'), locks('d', '10'));

  expect(await box.lanes('merge', '--all')).toMatchObject({ code: 1 });
  expect([box.read('log'), box.read('driven')]).toEqual(['start\na\nb\n', 'a\nb\n']);
  expect(await box.task('d')).toMatchObject({ reason: 'conflict' });
  expect(box.git('status', '--porcelain')).toBe('');
});

test('a revert takes its line out of a file that .gitattributes also merges by union', async () => {
  const files = { '.gitattributes': 'log merge=union\n', log: 'start\n' };
  const box = project({ files, settings: { shared: { log: 'union' } } });
  await makeReady(box, ...['a', 'b'].map((id) => adds(id, { run: `echo ${id} >> log; touch ${id}.txt` })));
  await succeeds(box, 'merge', '--all');
  await succeeds(box, 'revert', 'a');
  expect(box.read('log')).toBe('start\nb\n');
});

test("a landing that changes nothing, since a merge rule kept the target's side, is warned of", async () => {
  const box = project({
    files: { '.gitattributes': 'log merge=keep\n', log: 'start\n' },
    settings: { shared: { log: 'merge' } },
  });
  box.git('config', 'merge.keep.driver', 'true');
  await makeReady(box, adds('a', { run: 'echo lane > log' }));
  box.commit('Mine', { log: 'mine\n' });
  expect((await succeeds(box, 'merge', 'a')).output).toContain('it changes no file');
});
