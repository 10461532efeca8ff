// Files that an agent reads in the user's checkout must have the same effect in a lane.
import { describe, expect, test } from 'vitest';
import { APPROVAL, chosen, lane, WORK } from './stage.ts';

describe.each(chosen('pi'))('$harness $version', (client) => {
  test("trusts the project's own files as an executor", async () => {
    const { box, server } = await lane(client, { review: { agent: 'pi' } });
    box.commit('Add rules', { '.pi/APPEND_SYSTEM.md': 'Rule of the project.\n' });
    server.play(...WORK, APPROVAL);
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
    expect(server.requests[0]).toContain('Rule of the project.');
    // Pi 0.74 has no notion of trust, and always reads them.
    expect(server.requests[2].includes('Rule of the project.')).toBe(client.version === '0.74.2');
  });
});

describe.each(chosen('gemini'))('$harness $version', (client) => {
  test.each(['.env', '.gemini/.env'])('finds its key in an ignored %s that .worktreeinclude names', async (file) => {
    const { box, server } = await lane(client, { review: { agent: 'gemini' } });
    box.commit('Include the key', { '.gitignore': '.env\n', '.worktreeinclude': `${file}\n` });
    box.write(file, 'GEMINI_API_KEY=dummy\n');
    delete box.env.GEMINI_API_KEY;
    server.play(...WORK, APPROVAL);
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
  });
});

describe.each(chosen('claude'))('$harness $version', (client) => {
  test('reads the ignored rules and settings that .worktreeinclude names', async () => {
    const { box, server } = await lane(client);
    const files = {
      'CLAUDE.local.md': 'Private rule.\n',
      '.claude/settings.local.json': JSON.stringify({ env: { ANTHROPIC_AUTH_TOKEN: 'dummy' } }),
    };
    const list = `${Object.keys(files).join('\n')}\n`;
    box.commit('Include local files', { '.gitignore': list, '.worktreeinclude': list, ...files });
    delete box.env.CLAUDE_CODE_OAUTH_TOKEN;
    server.play(...WORK);
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
    expect(server.requests[0]).toContain('Private rule.');
  });
});
