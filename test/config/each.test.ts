import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/config/defaults.ts';
import { itemsOf, memberOf } from '../../src/config/each.ts';
import { parseTasks } from '../../src/config/read-tasks.ts';
import { renderTaskFile } from '../../src/config/task-spec.ts';
import { checksOf, checksToRepeat } from '../../src/domain/checks.ts';
import { matches } from '../../src/domain/paths/path-set.ts';
import { resolvePaths } from '../../src/domain/paths/resolve.ts';
import { treeOf } from '../../src/domain/paths/tree.ts';

const root = '/repo';
const tree = treeOf(['packages/README.md', 'packages/api/src/a.ts', 'packages/Ui/b.ts', 'apps/[id]/page.tsx']);
const specsIn = (data: object) => parseTasks(JSON.stringify(data), 'tasks.json', root).tasks.map(({ spec }) => spec);
const member = (task: object, item: string) =>
  memberOf(specsIn([{ id: 'g', each: [item], ...task }])[0], { id: 'g-1', item }, { tree, root });

describe('each', () => {
  test.each([
    ['packages/*/', ['packages/Ui', 'packages/api']],
    ['packages/*', ['packages/README.md', 'packages/Ui', 'packages/api']],
    ['{apps,packages}/*/', ['apps/[id]', 'packages/Ui', 'packages/api']],
    ['packages/api/**', ['packages/api/src/a.ts']],
    ['**/src/', ['packages/api/src']],
    ['apps/[id]/*.tsx', ['apps/[id]/page.tsx']],
    ['libs/*/', []],
  ])('%s names %j', (glob, items) => {
    expect(itemsOf(glob, tree)).toEqual(items);
  });

  const ITEMS = [
    'a b',
    "it's",
    '$(exit 3)',
    '`exit 3`',
    '"; exit 3; "',
    '[id]',
    '*',
    '{a,b}',
    '!x',
    '$&',
    '{item}',
    'a\\b',
    'two\nlines',
    '日本',
  ];

  test.each(ITEMS)('the item %j is text in the prompt, the paths and the commands', (item) => {
    const paths = ['{item}/', 'docs/{{item},shared}.md'];
    const spec = member({ prompt: 'Fix {item}.', paths, verify: 'printf %s {item} "<{item}>"' }, item);
    expect(spec.prompt).toBe(`Fix ${item}.`);
    const held = resolvePaths(spec.paths, tree);
    const files = [`${item}/x`, `docs/${item}.md`, 'a/x', 'i/x', 'docs/a.md'];
    expect(files.filter((file) => matches(held, file))).toEqual(files.slice(0, 2));
    const [check] = checksOf(spec, DEFAULT_SETTINGS);
    expect(execFileSync('sh', ['-c', check as string], { encoding: 'utf8' })).toBe(`${item}<${item}>`);
  });

  test('the paths default to the item, and the title always names it', () => {
    expect(member({ prompt: 'Tidy up' }, 'packages/api')).toMatchObject({
      paths: ['packages/api/'],
      title: 'Tidy up (packages/api)',
    });
    expect(member({ run: 'fmt {item}', after: 'build-{item}' }, 'a/b.ts')).toMatchObject({
      paths: ['a/b.ts'],
      title: 'fmt a/b.ts',
      run: 'fmt "$LANES_ITEM"',
      after: ['build-a-b-ts'],
    });
    expect(member({ title: 'Audit {item}', readOnly: true }, 'x')).toMatchObject({ paths: [], title: 'Audit x' });
  });

  test("a shell's own variable is left alone", () => {
    const loop = `for item in a; do echo $\{item}; done`;
    expect(member({ run: loop }, 'x').run).toBe(loop);
  });

  test.each([
    "ls '{item}'",
    'sh -c "ls {item}"',
    'test -z "$(grep -r x "{item}")"',
    'cat <<X\n{item}\nX',
    "ls # it's\nls '{item}'",
  ])('the placeholder in %j is refused', (run) =>
    expect(() => member({ run }, 'x')).toThrow(/cannot be filled in safely/),
  );

  test('another task repeats a check of the group once, unless it names the item', () => {
    const landed = ['a', 'b'].map((item) => member({ verify: ['lint', 'build', 'test {item}'] }, item));
    const [plain] = specsIn([{ id: 'plain', verify: 'lint' }]);
    expect(checksToRepeat(plain, landed).map(({ check }) => check)).toEqual([
      'export LANES_ITEM=a; build',
      'export LANES_ITEM=a; test "$LANES_ITEM"',
      'export LANES_ITEM=b; test "$LANES_ITEM"',
    ]);
    expect(checksToRepeat(member({}, 'c'), landed)).toEqual([]);
  });

  test('a placeholder in the id is refused', () => {
    expect(() => specsIn([{ id: 'fix-{item}', each: ['a'] }])).toThrow(/has \{item\} in it/);
  });

  test('a task file that is written again keeps the group', () => {
    const specs = specsIn([{ id: 'g', each: 'packages/*/', prompt: 'Fix {item}' }]);
    expect(parseTasks(renderTaskFile(specs), 'tasks.yaml', root).tasks[0].spec).toEqual(specs[0]);
  });
});

describe('defaults', () => {
  test('apply to each task that does not set the key, and that is of a kind to take it', () => {
    const defaults = { verify: 'lint', model: 'small', after: 'audit', timeout: '1m' };
    const tasks = [
      { id: 'audit', readOnly: true },
      { id: 'plain', verify: null },
      { id: 'own', verify: 'test', model: 'large', after: [] },
      { id: 'command', run: 'fmt' },
    ];
    expect(
      specsIn({ defaults, tasks }).map(({ verify, model, after, timeoutMs }) => [verify, model, after, timeoutMs]),
    ).toEqual([
      [[], 'small', [], 60_000],
      [['lint'], 'small', ['audit'], 60_000],
      [['test'], 'large', [], 60_000],
      [['lint'], undefined, ['audit'], 60_000],
    ]);
  });

  test.each([
    ['id: x', /Unknown key "id"/],
    ['paths: ../x', /outside the repository/],
  ])('a mistake in them, such as "%s", is reported at its own line', (line, message) => {
    const text = `tasks:\n  - id: a\ndefaults:\n  ${line}\n`;
    expect(() => parseTasks(text, 'tasks.yaml', root)).toThrow(
      expect.objectContaining({ message: expect.stringMatching(message), where: 'tasks.yaml:4' }),
    );
  });
});
