import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { APPROVAL, chosen, lane, WORK } from './stage.ts';

const reading = (filePath: string) => ({ tool: { name: 'read', input: { filePath } } });

describe.each(chosen('opencode'))('$harness $version', (client) => {
  test.each([
    ['allows everything to the agent build', { agent: { build: { permission: { edit: 'allow', bash: 'allow' } } } }],
    ['lists its own permissions', { permission: { read: 'allow', grep: 'allow', edit: 'allow', bash: 'allow' } }],
  ])("reviews with the reading tools alone when the user's config %s", async (_, config) => {
    const { box, server } = await lane(client, { review: { agent: 'opencode' } });
    box.write(join(box.home, '.config/opencode/opencode.json'), JSON.stringify(config));
    server.play(...WORK, reading('README.md'), { shell: 'touch ~/stray' }, APPROVAL);
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
    expect(box.exists(join(box.home, 'stray'))).toBe(false);
    const { tools, messages } = JSON.parse(server.requests.at(-1));
    expect(tools.map((tool) => tool.function.name).sort()).toEqual(['glob', 'grep', 'read']);
    expect(JSON.stringify(messages)).toContain('# Project');
  });

  test('reviews when the inline config has a comment', async () => {
    const { box, server } = await lane(client, { review: { agent: 'opencode' } });
    box.env.OPENCODE_CONFIG_CONTENT = `// Mine\n${box.env.OPENCODE_CONFIG_CONTENT}`;
    server.play(...WORK, APPROVAL);
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
    expect(JSON.parse(server.requests[2]).tools).toHaveLength(3);
  });

  test('reads a committed .env.test and goes on', async () => {
    const { box, server } = await lane(client, { passes: 1 });
    box.commit('Add settings for tests', { '.env.test': 'NUMBER=second\n' });
    server.play(reading('.env.test'), ...WORK);
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
    expect(server.requests[1]).toContain('NUMBER=second');
  });
});
