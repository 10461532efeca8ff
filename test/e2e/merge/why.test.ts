import { expect, test } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';
import { adds, project, succeeds } from './helpers.ts';

const why = async (box: Sandbox, place: string) => (await succeeds(box, 'why', place, '--json')).json;

test('shows proof only while the commit has the tree that was checked', async () => {
  const box = project();
  await succeeds(box, 'run', '--merge', box.tasks([adds('a')]));
  box.git('commit', '--amend', '--message', 'Reworded');
  expect(await why(box, 'a.txt:1')).toMatchObject({ task: 'a', rewritten: false, checks: [{ command: 'check' }] });

  box.write('mine.txt', 'mine\n');
  box.git('add', 'mine.txt');
  box.git('commit', '--amend', '--message', 'Reworded\n\nLane: a');
  expect(await why(box, 'a.txt:1')).toMatchObject({ task: 'a', rewritten: true, checks: [], review: null });
  expect((await box.lanes('why', 'a.txt')).stdout).toContain('its tree is not the one that was checked');
  expect(await why(box, 'mine.txt:1')).toMatchObject({ task: null, checks: [] });
});

test("credits no lane for a line in a message's body that looks like a trailer", async () => {
  const box = project();
  await succeeds(box, 'run', '--merge', box.tasks([adds('a')]));
  box.commit('Mine\n\nLane: a\n\nThat lane got it wrong.', { 'a.txt': 'mine\n' });
  expect(await why(box, 'a.txt:1')).toMatchObject({ task: null, checks: [] });
});

test.each([
  ['a rule', '{title}\n\n{response}', 'ok\n\nLane: other\n\n---\nmore', ''],
  [
    'scissors',
    '{title}\n\n{response}',
    'ok\n\nlane : other\n# ------------------------ >8 ------------------------',
    '',
  ],
  ['trailers at its end', '{response}', 'ok\n\nReverts-Lane: other\nLane: other', ''],
  ['lines in a trailer of the template', '{title}\n\nNote: {response}', 'ok\nLane: other', 'Note: ok Lane: other\n'],
])('a response with %s forges no trailer and hides none', async (_, message, response, others) => {
  const box = project();
  const command = box.agent(`echo a > a.txt; cat ${box.write(`${box.dir}/response`, response)}`);
  box.settings({ verify: 'check', agent: 'x', agents: { x: { command } }, merge: { message } });
  await succeeds(box, 'run', '--merge', box.tasks([{ id: 'a', paths: 'a.txt', prompt: 'Write a' }]));
  const stdin = `${box.git('log', '-1', '--format=%B')}\n`;
  expect(box.git('interpret-trailers', '--parse', { stdin })).toBe(`${others}Lane: a`);
  expect(box.git('log', '-1', '--format=%(trailers:only)')).toBe(`${others}Lane: a`);
});
