import { describe, expect, test } from 'vitest';
import { adds, landed, paste, project, succeeds } from './helpers.ts';

describe('protect', () => {
  const files = { 'test.config': 'strict\n', '.github/ci.yml': 'ci\n' };
  const protect = ['test.config', '.github/'];
  const run = 'echo a > a.txt; echo lax > test.config';

  test.each([
    ['scope: grow', { scope: 'grow' }, {}],
    ['a shared rule', { shared: { 'test.config': 'merge' } }, {}],
    ['a task with no paths', {}, { paths: undefined }],
    ['a task that holds everything', {}, { paths: '**' }],
    ['a pattern by kind', {}, { paths: ['a.txt', '**/*.*'] }],
    ['a claim', {}, { run: `lanes claim a test.config; ${run}` }],
  ])('holds against %s, and the next command declares the file', async (_, settings, task) => {
    const box = project({ files, settings: { protect, ...settings } });
    expect((await box.lanes('run', '--merge', box.tasks([adds('a', { run, ...task })]))).output).toContain(
      'test.config (protected)',
    );
    expect((await box.lanes('merge', 'a', '--accept-collisions')).code).not.toBe(0);
    expect(landed(box)).toEqual([]);

    const fixed = await paste(box, (await box.task('a')).next);
    expect(fixed.code, fixed.output).toBe(0);
    await succeeds(box, 'merge', 'a');
    expect(box.read('test.config')).toBe('lax\n');
  });

  test("refuses a person's claim too, and names the edit", async () => {
    const box = project({ files, settings: { protect } });
    await succeeds(box, 'open', 'a', '--paths', 'a.txt');
    for (const path of ['test.config', '.github/', '.github/new.yml']) {
      expect(await box.lanes('claim', 'a', path)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('lanes edit a --paths'),
      });
    }
  });

  test('holds a ready lane once the file has become protected', async () => {
    const box = project({ files });
    await succeeds(box, 'run', box.tasks([adds('a', { run, scope: 'grow' })]));
    box.settings({ verify: 'check', protect });
    await box.lanes('merge', 'a', '--accept-collisions');
    expect(landed(box)).toEqual([]);
    expect((await paste(box, (await box.task('a')).next)).code).toBe(0);
    await succeeds(box, 'merge', 'a');
  });

  test('is written by init for the files that say how the project is checked', async () => {
    const box = project({ files: { ...files, 'vitest.config.ts': '' } });
    expect((await succeeds(box, 'init', '--force', '--json')).json.protect).toEqual(['.github/', 'vitest.config.ts']);
    await succeeds(box, 'plan');
  });
});

describe('a file that a lane gains on the way', () => {
  const manifest = (scripts: object, more = {}) =>
    JSON.stringify({ scripts: { test: 'npm run -s unit', unit: 'sh unit.sh', ...scripts }, ...more });
  const files = { 'package.json': manifest({}), 'unit.sh': 'true\n' };
  const writing = (file: string, text: string) => adds('a', { run: `echo a > a.txt; echo '${text}' > ${file}` });
  const settings = { verify: 'npm test -s', scope: 'grow' };

  test.each([
    ['the script that the check names', 'package.json', manifest({ test: 'true' })],
    ['a script that it runs in turn', 'package.json', manifest({ unit: 'true' })],
    ['a script that runs before it', 'package.json', manifest({ pretest: 'true' })],
    ['the file that it starts', 'unit.sh', 'exit 0'],
    ["npm's own settings", '.npmrc', 'script-shell=true'],
  ])('cannot change %s, until a person claims it', async (_, file, text) => {
    const box = project({ files, settings });
    await box.lanes('run', '--merge', box.tasks([writing(file, text)]));
    const task = await box.task('a');
    expect(task).toMatchObject({ reason: 'scope', detail: expect.stringContaining(file) });
    expect((await paste(box, task.next)).code).toBe(0);
    await succeeds(box, 'merge', 'a');
  });

  test.each([
    ['CI=1 sh -e unit.sh', 'unit.sh'],
    ['cd web && sh t.sh', 'web/t.sh'],
    ['make test', 'web/t.sh'],
    ['make', 'web/t.sh'],
    ['sh ci.sh', 'package.json'],
  ])('is followed from `%s` to %s', async (verify, file) => {
    const more = { 'web/t.sh': '', 'ci.sh': 'npm test\n', Makefile: 'test: unit\nunit:\n\t@sh web/t.sh\n' };
    const box = project({ files: { ...files, ...more }, settings: { ...settings, verify } });
    await box.lanes('run', box.tasks([writing(file, '{}')]));
    expect(await box.task('a')).toMatchObject({ reason: 'scope', detail: expect.stringContaining(file) });
  });

  test('may change the rest of a manifest', async () => {
    const box = project({ files, settings });
    await succeeds(
      box,
      'run',
      '--merge',
      box.tasks([writing('package.json', manifest({ docs: 'true' }, { name: 'app' }))]),
    );
    expect(landed(box)).toEqual(['a']);
  });
});

describe('a link', () => {
  test.each(['/usr', '../../elsewhere'])('to %s lands only where a person named it', async (to) => {
    const box = project();
    const run = `mkdir -p src; ln -s ${to} src/link`;
    await box.lanes('run', '--merge', box.tasks([{ id: 'a', paths: 'src/', run }]));
    expect(await box.task('a')).toMatchObject({ reason: 'scope', detail: expect.stringContaining('src/link') });
    await succeeds(box, 'drop', 'a');
    await succeeds(box, 'run', '--merge', box.tasks([{ id: 'b', paths: 'src/link', run }]));
  });

  test.each(['d', 'd/'])('can take the place of the folder declared as %s', async (folder) => {
    const box = project({ files: { 'd/x': '' } });
    await box.lanes('run', box.tasks([{ id: 'a', paths: [folder, 'e/'], run: 'git mv d e; ln -s e d' }]));
    await paste(box, (await box.task('a')).next);
    expect((await box.task('a')).state).toMatch(/ready|merged/);
  });
});
