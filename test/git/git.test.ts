import { expect, test } from 'vitest';
import { Git } from '../../src/git/git.ts';
import { sandbox } from '../support/sandbox.ts';

test('any bytes go in and come out unchanged', async () => {
  const git = Git.at(sandbox().root);
  const input = `-%s\\'${String.fromCharCode(...Array(256).keys())}`.repeat(2000);
  const blob = await git.line(['hash-object', '-w', '--stdin'], { input, encoding: 'latin1' });
  expect(await git.output(['cat-file', 'blob', blob], { encoding: 'latin1' })).toBe(input);
  expect(await git.output(['cat-file', 'blob', blob], { encoding: 'latin1', maxLength: 70_000 })).toBe(
    input.slice(0, 70_000),
  );
  expect(await git.line(['cat-file', '-s', await git.line(['hash-object', '-w', '--stdin'], { input: '' })])).toBe('0');
});

test('arguments, variables and folders stay text', async () => {
  const odd = `it's "$(touch run)" \`touch run\` \\ *\n修复`;
  const box = sandbox({ folder: odd });
  const git = Git.at(box.root);
  expect(await git.line(['-c', `test.value=${odd}`, 'config', 'test.value'])).toBe(odd);
  const env = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'test.value', GIT_CONFIG_VALUE_0: odd };
  expect(await git.line(['config', 'test.value'], { env })).toBe(odd);
  expect((await git.attempt(['config', 'test.value'])).code).toBe(1);
  expect(box.exists('run')).toBe(false);
});

test('calls made at once get their own answers', async () => {
  const git = Git.at(sandbox().root);
  const names = Array.from({ length: 20 }, (_, index) => `name-${index}`);
  expect(await Promise.all(names.map((name) => git.line(['rev-parse', '--sq-quote', name])))).toEqual(
    names.map((name) => ` '${name}'`),
  );
});

test('a failure names its cause, also when the folder is gone or git is killed', async () => {
  const box = sandbox();
  const git = Git.at(box.root);
  await expect(git.output(['cat-file', '-p', 'nothing'])).rejects.toThrow(
    /git cat-file failed in .*Not a valid object name/,
  );
  await expect(git.in(`${box.dir}/gone`).output(['status'])).rejects.toThrow(/gone/);
  await expect(git.output(['-c', 'alias.die=!kill -9 0', 'die'])).rejects.toThrow(/killed/);
  expect(await git.line(['log', '--format=%s'])).toBe('Start');
});
