import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { blocksIn } from '../../support/manual.ts';
import { sandbox } from '../../support/sandbox.ts';
import { exits } from '../repos/helpers.ts';

const [SHARED, CLAUDE] = ['.agents', '.claude'].map((folder) => `${folder}/skills/laneway/SKILL.md`);

test('`init --skill` writes the skill and the settings, and later replaces neither', async () => {
  const box = sandbox();
  await exits(0, box, 'init', '--skill');
  const skill = box.read(CLAUDE);
  expect(skill).toMatch(/^---\nname: laneway\ndescription: /);
  expect(box.read(SHARED)).toBe(skill);
  expect(box.exists('lanes.yaml')).toBe(true);
  await exits(0, box, 'plan', '-', { stdin: blocksIn(skill, 'yaml')[0] });

  box.write('lanes.yaml', 'parallel: 7\n');
  box.write(CLAUDE, 'Mine');
  const { json } = await exits(0, box, 'init', '--skill', '--force', '--json');
  expect(json.skills).toMatchObject([{ outcome: 'kept' }, { outcome: 'kept' }]);
  expect([box.read('lanes.yaml'), box.read(CLAUDE)]).toEqual(['parallel: 7\n', 'Mine']);
});

test('it writes through no link to a file, and through no link that leaves the checkout', async () => {
  const box = sandbox({ settings: {} });
  mkdirSync(join(box.root, SHARED, '..'), { recursive: true });
  symlinkSync(join(box.home, 'missing'), join(box.root, SHARED));
  symlinkSync(box.home, join(box.root, '.claude'));
  const { json } = await exits(0, box, 'init', '--skill', '--json');
  expect(json.skills).toMatchObject([{ outcome: 'kept' }, { outcome: 'blocked' }]);
  expect(readdirSync(box.home)).toEqual(['.gitconfig']);
});
