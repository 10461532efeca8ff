import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, lands, writes } from './helpers.ts';

test.each([
  ['origin/main', 'main'],
  ['origin/HEAD', 'main'],
  ['origin', 'main'],
  ['refs/heads/main', 'main'],
  ['refs/remotes/origin/release/2', 'release/2'],
  ['release/2', 'release/2'],
  ['origin/unfetched', 'unfetched'],
])('the advice for the target %s works as it is written', async (target, branch) => {
  const box = sandbox();
  const cwd = join(box.dir, 'clone');
  box.git('switch', '--quiet', '--create', 'release/2');
  box.commit('Release');
  box.git('switch', '--quiet', 'main');
  box.git('clone', '--quiet', box.root, cwd);
  box.git('branch', 'unfetched', 'release/2');
  box.write(join(cwd, 'lanes.yaml'), `target: ${target}\n`);

  const { stderr } = await exits(2, box, 'run', box.tasks([writes('a')]), { cwd });
  const command = /Run `(git .*?)`/.exec(stderr)?.[1];
  if (command) expect(await box.start('sh', '-c', command, { cwd }).done).toMatchObject({ code: 0 });
  const setting = /`(target: .*?)`/.exec(stderr)?.[1];
  if (setting) box.write(join(cwd, 'lanes.yaml'), setting);

  await lands(box, [writes('a')], { cwd });
  expect(box.git('rev-parse', `refs/heads/${branch}^`, { cwd })).toBe(box.git('rev-parse', branch));
  expect(box.git('branch', '--list', 'origin*', 'refs/*', { cwd })).toBe('');
});

test.each(['v1', 'a..b', '--all'])('no branch is offered for the target %s', async (target) => {
  const box = sandbox({ settings: { target } });
  box.git('tag', 'v1');
  expect((await exits(2, box, 'run', box.tasks([writes('a')]))).stderr).toContain('that `git branch` lists');
});
