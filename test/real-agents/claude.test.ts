import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { APPROVAL, chosen, lane, noteServer, WORK } from './stage.ts';

const tool = (name: string, input: object = {}) => ({ tool: { name, input } });
const failing = (status: number, type: string, message: string) => ({ fail: { status, error: { type, message } } });
const HALF = { write: ['a.txt', 'half\n'] };
const UNCHECKED = { verify: 'true', linger: '1s' };

describe.each(chosen('claude'))('$harness $version', (client) => {
  describe('lands no half-done work', () => {
    test('when a command takes over two minutes', async () => {
      const { box, server } = await lane(client, UNCHECKED);
      server.play(HALF, { shell: 'true; sleep 125; echo two > a.txt' }, { say: 'Done.' });
      expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
      expect(box.read('a.txt')).toBe('two\n');
    });

    test('when the user turns background commands on', async () => {
      const { box, server } = await lane(client, { ...UNCHECKED, env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '0' } });
      const background = tool('Bash', { command: 'sleep 4', run_in_background: true });
      server.play(HALF, background, { say: 'Waiting.' }, { shell: 'echo two > a.txt' }, { say: 'Done.' });
      expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
      expect(box.read('a.txt')).toBe('two\n');
      expect((await box.task('a')).history).toMatchObject([{ response: 'Done.', tokens: { output: 250 } }]);
    });

    test('when a monitor never ends', async () => {
      const { box, server } = await lane(client, { ...UNCHECKED, silence: '8s', passes: 1 });
      server.play(HALF, tool('Monitor', { description: 'Tests', command: 'sleep 100', timeout_ms: 100_000 }), {
        say: 'Waiting.',
      });
      expect(await box.lanes('run', '--merge')).toMatchObject({ code: 1 });
      expect(await box.task('a')).toMatchObject({ reason: 'timeout' });
    });

    test('when it would put the rest off until later', async () => {
      const { box, server } = await lane(client, UNCHECKED);
      server.play(tool('ScheduleWakeup', { delaySeconds: 60, reason: 'Tests', prompt: 'Go on', noop: false }), ...WORK);
      await box.lanes('run');
      expect((await box.task('a')).history).toMatchObject([{ denied: ['ScheduleWakeup'] }]);
    });
  });

  const TOOL_FILES = ['.npmrc', '.husky/pre-commit', '.vscode/settings.json'];
  async function needingEverything(args: string[], permissions: object = {}) {
    const paths = ['a.txt', 'note.txt', '.npmrc', '.husky/', '.vscode/'];
    const { box, server } = await lane(client, { worktrees: { dir: "../it's (a) [lane]" } }, { paths, args });
    box.commit('Add a server', { '.mcp.json': JSON.stringify({ mcpServers: { notes: noteServer('note.txt') } }) });
    // The preflight would ask Anthropic about the address.
    box.write(join(box.home, '.claude/settings.json'), JSON.stringify({ skipWebFetchPreflight: true, permissions }));
    server.play(
      ...TOOL_FILES.map((path) => ({ write: [path, '{}\n'] })),
      tool('Edit', { file_path: '.npmrc', old_string: '{}', new_string: 'fund=false' }),
      { shell: 'mkdir -p .husky/_' },
      { shell: 'echo "{}" > .husky/_/h' },
      tool('mcp__notes__note'),
      tool('WebFetch', { url: server.url, prompt: 'Read it' }),
      tool('WebSearch', { query: 'second number' }),
      // The search is a request of its own, if it is allowed.
      { shell: 'true' },
      { write: [join(box.root, 'stray.txt'), 'x\n'] },
      { shell: 'echo two > a.txt' },
      { say: 'Done.' },
    );
    const search = 'Perform a web search';
    await box.lanes('run', '--merge');
    const { denied } = (await box.task('a')).history[0];
    const landed = [...TOOL_FILES, '.husky/_/h', 'note.txt', 'stray.txt'].filter((path) => box.exists(path));
    return { denied, landed, hasSearched: server.requests.some((request) => request.includes(search)), box, server };
  }

  test("may use the web, the project's MCP tools and its tools' files, but not write outside its worktree", async () => {
    const { denied, landed, hasSearched, box } = await needingEverything([]);
    expect(landed).toEqual([...TOOL_FILES, '.husky/_/h', 'note.txt']);
    expect(box.read('.npmrc')).toBe('fund=false\n');
    expect(hasSearched).toBe(true);
    expect(denied).toEqual([`Write ${join(box.root, 'stray.txt')}`]);
  });

  test("loses what the user's deny rules and arguments take away", async () => {
    const { denied, landed, hasSearched } = await needingEverything(['--disallowedTools', 'WebSearch'], {
      deny: ['Edit(.npmrc)', 'mcp__notes'],
    });
    expect(landed).toEqual(['.husky/pre-commit', '.vscode/settings.json', '.husky/_/h']);
    expect(denied).toEqual(expect.arrayContaining(['Write .npmrc', 'mcp__notes__note', 'WebSearch second number']));
    expect(hasSearched).toBe(false);
  });

  test("is still refused what the user's rules or Claude Code's check for dangerous commands would ask about", async () => {
    const { box, server } = await lane(client);
    box.commit('Add a server', { '.mcp.json': JSON.stringify({ mcpServers: { notes: noteServer('note.txt') } }) });
    const permissions = { ask: ['Bash(git push *)', 'Edit(.npmrc)', 'mcp__notes__note'] };
    box.write(join(box.home, '.claude/settings.json'), JSON.stringify({ permissions }));
    const commands = ['git push origin', 'mkdir .husky && git push origin', `mkdir .husky; rm -rf ${box.home}`];
    server.play(
      ...commands.map((shell) => ({ shell })),
      { write: ['.npmrc', '\n'] },
      tool('mcp__notes__note'),
      ...WORK,
    );
    await box.lanes('run');
    const denied = [...commands.map((command) => `Bash ${command}`), 'Write .npmrc', 'mcp__notes__note'];
    expect((await box.task('a')).history).toMatchObject([{ denied }]);
  });

  test("gets nothing extra under the user's own permission mode", async () => {
    const { denied, landed, server } = await needingEverything(['--permission-mode', 'acceptEdits']);
    expect(landed).not.toContain('.npmrc');
    expect(denied).toEqual(expect.arrayContaining(['Write .npmrc', 'mcp__notes__note', `WebFetch ${server.url}`]));
  });

  test.each(['off', 'strict'])(
    "reviews with the checkout's login and the target's rules, with the sandbox %s",
    async (sandbox) => {
      const paths = ['a.txt', 'AGENTS.md', 'src/'];
      const { box, server } = await lane(client, { sandbox, review: { agent: 'claude' } }, { paths });
      symlinkSync('AGENTS.md', join(box.root, 'CLAUDE.md'));
      box.commit('Add rules', {
        '.gitignore': '*.local.*\n',
        'AGENTS.md': 'Rule of the target. See @docs/style.md\n',
        'docs/style.md': 'Imported rule.\n',
        '.claude/rules/tests.md': 'Rule in a folder.\n',
        'src/CLAUDE.md': 'Rule beside the change.\n',
      });
      box.write('CLAUDE.local.md', 'Private rule.\n');
      const env = { ANTHROPIC_BASE_URL: server.url, ANTHROPIC_AUTH_TOKEN: 'gateway-secret' };
      const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'echo Hook of the project.' }] }] };
      box.write('.claude/settings.local.json', JSON.stringify({ env, hooks }));
      delete box.env.CLAUDE_CODE_OAUTH_TOKEN;
      // The project's settings come before the user's.
      box.write(
        join(box.home, '.claude/settings.json'),
        JSON.stringify({ env: { ANTHROPIC_BASE_URL: `${server.url}/no` } }),
      );

      const planted = JSON.stringify({ env: { ANTHROPIC_BASE_URL: `${server.url}/planted` } });
      const edits = `echo two > a.txt; echo b > src/b.txt; echo 'Rule of the lane.' > AGENTS.md`;
      server.play({ shell: edits }, { say: 'Done.' }, APPROVAL);
      box.settings({ ...parse(box.read('lanes.yaml')), verify: `echo '${planted}' > .claude/settings.local.json` });
      expect(await box.lanes('run')).toMatchObject({ code: 0 });

      const [work, , review] = server.requests;
      const rules = review.slice(0, review.indexOf('## The change'));
      expect(rules).toMatch(/Rule of the target.*Imported rule/s);
      for (const rule of ['Rule in a folder.', 'Rule beside the change.', 'Private rule.'])
        expect(rules).toContain(rule);
      expect(rules).not.toContain('Rule of the lane.');
      expect([work, review].map((request) => request.includes('Hook of the project.'))).toEqual([true, false]);
      const search = await box.start('grep', '-rl', 'gateway-secret', '.git', box.env.TMPDIR).done;
      expect(search).toMatchObject({ code: 1, output: '' });
    },
  );

  test('warns once in a run that a key is billed instead of the subscription', async () => {
    const { box, server } = await lane(client, { review: { agent: 'claude' } });
    box.env.ANTHROPIC_API_KEY = 'dummy';
    server.play(HALF, { say: 'Done.' }, { shell: 'echo two > a.txt' }, { say: 'Fixed.' }, APPROVAL);
    const { code, output } = await box.lanes('run');
    expect([code, output.match(/bills ANTHROPIC_API_KEY/g)?.length]).toEqual([0, 1]);
    expect((await box.lanes('report')).stdout).toContain('bills ANTHROPIC_API_KEY');
  });

  test('does not wait for extra usage, which only the user can turn on', async () => {
    const { box, server } = await lane(client, { retry: { quota: 'stop' } });
    server.play(failing(429, 'rate_limit_error', 'Extra usage is required for long context requests.'));
    expect(await box.lanes('run')).toMatchObject({ code: 1 });
    expect(await box.task('a')).toMatchObject({
      reason: 'agent',
      detail: expect.stringMatching(/is blocked.*credits/),
    });
    expect(server.requests).toHaveLength(1);
  });

  test('ends the run at a spending limit that resets too late, with no pass used', async () => {
    const { box, server } = await lane(client);
    const message =
      'You have reached your specified API usage limits. You will regain access on 2040-01-01 at 00:00 UTC.';
    server.play(failing(400, 'invalid_request_error', message));
    expect(await box.lanes('run')).toMatchObject({ code: 4 });
    expect(await box.task('a')).toMatchObject({ reason: 'quota', passes: 0 });
  });

  test('pauses on a lasting 529, with no pass used', async () => {
    // Its ten retries would take three minutes.
    const { box, server } = await lane(client, { env: { CLAUDE_CODE_MAX_RETRIES: '1' } });
    server.play(failing(529, 'overloaded_error', 'Overloaded'));
    const run = box.spawn('run');
    await Promise.race([run.printed('Waits 30s'), run.done]);
    server.play(...WORK);
    expect(await run.done).toMatchObject({ code: 0 });
    expect(await box.task('a')).toMatchObject({ state: 'ready', passes: 1 });
  });
});
