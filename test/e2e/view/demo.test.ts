import { readdirSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { inTerminal } from './terminal.ts';

const LESSONS = [
  'currency, export, coupons run at once',
  'tax waits for currency, because both may touch src/receipt.js',
  'coupons is caught writing src/cart.js',
  'export passes alone, but fails together',
  '`lanes retry export`',
  '5 of 5 tasks landed',
  'Try it on your own repository',
];

test("the demo plays outside any repository, whatever the user's git settings, and leaves nothing", async () => {
  const box = sandbox();
  box.write(`${box.home}/hooks/pre-commit`, '#!/bin/sh\nexit 1\n');
  box.write(`${box.home}/.config/git/ignore`, '*.js\n');
  box.write(
    `${box.home}/.gitconfig`,
    `[core]\nhooksPath = ${box.home}/hooks\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n`,
  );

  const { code, stdout, stderr } = await box.lanes('demo', {
    cwd: box.home,
    env: { DEMO_PACE: '0', GIT_DIR: `${box.root}/.git` },
  });

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  for (const lesson of ['The agent is scripted', ...LESSONS]) expect(stdout).toContain(lesson);
  expect(readdirSync(box.env.TMPDIR as string)).toEqual([]);
  expect(box.exists('.git/lanes')).toBe(false);
  await box.until(() => box.leftovers().length === 0);
});

test('on a terminal it shows the live view, ends by itself, and can keep its repository', async () => {
  const box = sandbox();
  const demo = inTerminal(box, ['demo', '--keep'], { env: { DEMO_PACE: '0' } });
  // The view closes by itself, so a look at the screen could come too late.
  const wasDrawn = (text: string) => stripVTControlCharacters(demo.written()).includes(text);
  await box.until(() => ['scripted agent', '[Log]'].every(wasDrawn), 'the live view');
  const { code, text, isRestored } = await demo.ended();

  expect({ code, isRestored }).toEqual({ code: 0, isRestored: true });
  for (const lesson of LESSONS) expect(text).toContain(lesson);
  const cwd = /cd (\S+) &&/.exec(text)?.[1];
  expect(box.git('rev-list', '--count', 'main', { cwd })).toBe('6');
});

test('q ends the demo early, and it still clears up', async () => {
  const box = sandbox();
  const demo = inTerminal(box, ['demo'], { env: { DEMO_PACE: '100' } });
  await demo.shows('3 running', 'no model is called');
  demo.press('q');

  expect(await demo.ended()).toMatchObject({ code: 0, isRestored: true });
  expect(readdirSync(box.env.TMPDIR as string)).toEqual([]);
  demo.close();
  await box.until(() => box.leftovers().length === 0);
});

test('a temporary folder that cannot be made is one clear error', async () => {
  const box = sandbox();
  const { code, stderr } = await box.lanes('demo', { env: { TMPDIR: `${box.dir}/missing` } });
  expect(code).toBe(2);
  expect(stderr).toContain('Set TMPDIR');
});
