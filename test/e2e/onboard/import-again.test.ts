import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';

function backlog() {
  const box = sandbox();
  const command = box.agent('echo "$LANES_TASK" > "$LANES_TASK.txt"');
  box.settings({ agent: 'mine', agents: { mine: { command } }, verify: 'true' });
  const save = (one: object = {}, two: object = {}) => {
    const userStories = [
      { id: 'one', title: 'One', passes: false, ...one },
      { id: 'two', title: 'Two', passes: false, dependsOn: ['one'], ...two },
    ];
    return box.write(`${box.dir}/prd.json`, JSON.stringify({ userStories }));
  };
  const add = async (...changes: object[]) => (await box.lanes('add', '--file', save(...changes), '--json')).json;
  return { box, save, add };
}

test('what `edit` set outlasts the ticking of another item, and a change to other keys', async () => {
  const { box, add } = backlog();
  await add();
  await box.lanes('edit', 'two', '--paths', 'two.txt', '--verify', 'test -e two.txt');
  await box.lanes('run', '--only', 'one', '--merge');
  const edits = { paths: ['two.txt'], verify: ['test -e two.txt'] };

  expect(await add({ passes: true })).toMatchObject({ unchanged: ['two'], replaced: [], removed: [], skipped: [] });
  expect(await box.task('two')).toMatchObject({ ...edits, after: [] });
  expect(await add({ passes: true }, { description: 'More' })).toMatchObject({ replaced: ['two'] });
  expect(await box.task('two')).toMatchObject({ ...edits, prompt: 'Two\n\nMore' });

  await box.lanes('edit', 'two', '--prompt', 'Mine');
  expect(await add({ passes: true }, { description: 'More' })).toMatchObject({ unchanged: ['two'] });
  await add({ passes: true }, { description: 'Theirs' });
  expect(await box.task('two')).toMatchObject({ ...edits, prompt: 'Two\n\nTheirs' });
});

test('a task is never left with both a prompt and a command', async () => {
  const { box, add } = backlog();
  await add();
  await box.lanes('edit', 'one', '--run', 'true', '--paths', 'one.txt');
  await add({ description: 'More' });
  expect(await box.task('one')).toMatchObject({ prompt: 'One\n\nMore', run: null, paths: ['one.txt'] });
});

test('an item that is finished in the file leaves the board, and comes back when it is opened again', async () => {
  const { box, save, add } = backlog();
  await add();
  const ticked = save({ passes: true });
  expect((await box.lanes('plan', ticked, '--json')).json.waves).toEqual([['two']]);
  const run = await box.lanes('run', ticked, '--merge');
  expect(run).toMatchObject({ code: 0, stdout: expect.stringContaining('finished or left out in the file: one.') });
  expect([box.exists('one.txt'), box.exists('two.txt')]).toEqual([false, true]);
  expect(await add()).toMatchObject({ added: ['one'] });
});

test('one that has work stays, with the command that gives it up', async () => {
  const { box, add } = backlog();
  await add();
  await box.lanes('run', '--only', 'one');
  const skipped = [{ id: 'one', why: expect.stringContaining('`lanes drop one`') }];
  expect(await add({ passes: true })).toMatchObject({ removed: [], skipped });
  expect(await box.task('one')).toMatchObject({ state: 'ready' });
});

test('only its own file finishes a task, and what is after it can then still be edited', async () => {
  const { box, add } = backlog();
  await add();
  await box.lanes('add', 'mine', '--prompt', 'Typed', '--after', 'one');
  const other = box.write(`${box.dir}/other.md`, '- [x] One\n- [x] Mine\n');
  expect((await box.lanes('add', '--file', other, '--json')).json).toMatchObject({ removed: [], skipped: [] });
  expect(await add({ passes: true })).toMatchObject({ removed: ['one'] });
  expect(await box.lanes('edit', 'mine', '--paths', 'mine.txt')).toMatchObject({ code: 0 });
});

test('a run says so when a change to its file comes too late for a task', async () => {
  const { box, save } = backlog();
  const gate = box.gate();
  box.settings({ agent: 'mine', agents: { mine: { command: gate.wait } }, verify: 'true' });
  const run = box.spawn('run', save());
  await gate.reached();
  save({ description: 'Too late' });
  await run.printed('Skipped one: it has changed in the file, but is running');
  run.interrupt();
  expect(await run.done).toMatchObject({ code: 130 });
});

test('a task of the same title in another file is warned of', async () => {
  const { box } = backlog();
  const add = async (name: string) =>
    (await box.lanes('add', '--json', '--file', box.write(name, `- [ ] Add tests\n  For ${name}\n`))).json;
  expect(await add('api.md')).toMatchObject({ warnings: [] });
  expect(await add('ui.md')).toMatchObject({ warnings: [expect.stringMatching(/another file, .*api\.md/)] });
});

const specKitPlan = (name: string) =>
  `## Phase 1\n- [ ] T001 Add ${name} in src/${name}.ts\n- [ ] T002 Use ${name} in src/main.ts\n`;

test('two plans with the same ids are kept apart, whether their file or their folder is named', async () => {
  const files = {
    'specs/1-cart/tasks.md': specKitPlan('cart'),
    'specs/2-search/tasks.md': specKitPlan('search'),
    'web/specs/1-cart/tasks.md': specKitPlan('page'),
  };
  const box = sandbox({ files, settings: { verify: 'true' } });
  const add = async (source: string) => (await box.lanes('add', '--file', source, '--json')).json;
  expect((await add('specs/1-cart')).added).toEqual(['T001', 'T002']);
  expect((await add('specs/2-search')).added).toEqual(['2-search-T001', '2-search-T002']);
  expect((await add('web/specs/1-cart')).added).toEqual(['1-cart-T001', '1-cart-T002']);
  expect((await box.task('2-search-T002')).after).toEqual(['2-search-T001']);

  box.write('specs/2-search/tasks.md', `${specKitPlan('search').replace('[ ]', '[x]')}- [ ] T003 Tidy up\n`);
  expect(await add('specs/2-search/tasks.md')).toMatchObject({
    added: ['2-search-T003'],
    removed: ['2-search-T001'],
    unchanged: ['2-search-T002'],
  });
  expect(await add('specs/1-cart/tasks.md')).toMatchObject({ added: [], unchanged: ['T001', 'T002'] });
  expect((await box.lanes('plan')).stdout).toMatch(/lanes split --file \S+\/specs\/2-search\/tasks\.md/);
});

test('a plan whose items are on the board as a checklist is not added a second time', async () => {
  const box = sandbox({ files: { 'tasks.md': specKitPlan('cart').replace('## Phase 1', '') }, settings: {} });
  const { added } = (await box.lanes('add', '--file', 'tasks.md', '--json')).json;
  box.write('tasks.md', specKitPlan('cart'));
  const again = await box.lanes('add', '--file', 'tasks.md', '--json');
  expect(again.json).toMatchObject({ added: [], unchanged: added });
  expect(again.stderr).toContain('Read tasks.md as plain Markdown');
});

test('a plan keeps the paths that were found for it, and cannot turn into a checklist', async () => {
  const plan = '## Phase 1\n- [ ] T001 Add a cart\n';
  const box = sandbox({ files: { 'specs/1/tasks.md': plan }, settings: {} });
  await box.lanes('add', '--file', 'specs/1');
  const { title, prompt } = await box.task('T001');
  await box.lanes('add', '--file', box.tasks([{ id: 'T001', title, prompt, paths: 'src/cart/' }]));
  box.write('specs/1/tasks.md', `${plan}- [ ] T002 Add a till\n`);
  expect((await box.lanes('add', '--file', 'specs/1', '--json')).json).toMatchObject({
    added: ['T002'],
    unchanged: ['T001'],
  });
  expect((await box.task('T001')).paths).toEqual(['src/cart/']);

  box.write('specs/1/tasks.md', `${plan}  paths: src/\n`);
  expect(await box.lanes('add', '--file', 'specs/1/tasks.md')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('was added as a plan'),
  });
});

test('an item that the plan now leaves out is taken off the board, with what waits for it', async () => {
  const planWith = (status: string) =>
    JSON.stringify({
      tasks: [1, 2, 3].map((id) => ({
        id,
        title: 'Work',
        testStrategy: '',
        status: id === 1 ? status : 'pending',
        dependencies: id === 2 ? [1] : [],
      })),
    });
  const box = sandbox({ files: { 'tasks.json': planWith('pending') }, settings: {} });
  await box.lanes('add', '--file', 'tasks.json');
  box.write('tasks.json', planWith('deferred'));
  expect((await box.lanes('add', '--file', 'tasks.json', '--json')).json).toMatchObject({
    removed: ['task-1', 'task-2'],
    unchanged: ['task-3'],
  });
});

test('a renumbered plan keeps its tasks and their edits, and does nothing twice', async () => {
  const planOf = (...names: string[]) =>
    `## Phase 1\n${names.map((name, at) => `- [ ] T00${at + 1} Create ${name}.txt\n`).join('')}`;
  const box = sandbox({ files: { 'tasks.md': planOf('src/a', 'src/b', 'src/c', 'src/d') } });
  box.settings({
    agent: 'mine',
    agents: { mine: { command: box.agent('mkdir src; touch src/a.txt') } },
    verify: 'true',
  });
  await box.lanes('run', 'tasks.md', '--only', 'T001', '--merge');
  await box.lanes('edit', 'T002', '--prompt', 'My words', '--verify', 'test -e src/b.txt');

  box.write('tasks.md', planOf('src/new', 'src/a', 'src/b', 'src/d'));
  const { json } = await box.lanes('add', '--file', 'tasks.md', '--json');
  expect(json).toMatchObject({
    added: [expect.stringMatching(/^T001-\w{6}$/)],
    unchanged: ['T001', 'T002'],
    replaced: ['T004'],
    removed: ['T003'],
    skipped: [],
  });
  expect(await box.task('T002')).toMatchObject({ prompt: 'My words', paths: ['src/b.txt'], after: ['T001'] });
  expect((await box.lanes('add', '--file', 'tasks.md', '--json')).json).toMatchObject({ added: [], replaced: [] });
});
