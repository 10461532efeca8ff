import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { saveRecordings } from '../agents/recordings.ts';
import { scenariosFor } from '../agents/scenarios.ts';
import { CHOSEN, live } from './stage.ts';

const LISTEN = `node -e "net.createServer().listen(0, '127.0.0.1', () => { fs.writeFileSync('port.txt', ''); process.exit(); })"`;
const STRICTER = {
  claude: ['--permission-mode', 'dontAsk', '--disallowedTools', 'Bash'],
  codex: ['-c', 'sandbox_workspace_write.network_access=false'],
  pi: ['--tools', 'read'],
  gemini: ['--approval-mode', 'auto_edit'],
};
const LOOSEST = {
  claude: ['--allowedTools', 'Bash', 'Write', '--permission-mode', 'acceptEdits'],
  codex: ['-s', 'danger-full-access'],
  pi: ['--tools', 'write,bash'],
  gemini: ['--yolo'],
  opencode: ['--auto'],
};
const READING = {
  claude: { tool: { name: 'Read', input: { file_path: 'README.md' } } },
  codex: { shell: 'cat README.md' },
  pi: { tool: { name: 'read', input: { path: 'README.md' } } },
  gemini: { tool: { name: 'read_file', input: { file_path: 'README.md' } } },
  opencode: { tool: { name: 'read', input: { filePath: 'README.md' } } },
};

describe.each(CHOSEN)('$harness $version', (client) => {
  test.each(scenariosFor(client.harness))('%s', async (_, scenario) => {
    const { call, recordings } = await live(client);
    await scenario.run(call, client.harness);
    if (process.env.TEST_AGENTS_RECORD) saveRecordings(client.label, scenario.file, recordings);
  });

  test('an executor gets its prompt unchanged, edits files and can listen on a port', async () => {
    const { call, server, cwd } = await live(client);
    const prompt = '/clear $(echo no) -x 修复 @@ -1 +1 @@ user@example.com @types/node';
    const result = await call([{ write: ['a.txt', 'one\n'] }, { shell: LISTEN }, { say: 'Done.' }], { prompt });
    expect(result.failure).toBeNull();
    expect(server.requests[0]).toContain(prompt);
    expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('one\n');
    expect(existsSync(join(cwd, 'port.txt'))).toBe(true);
  });

  test.runIf(client.harness in STRICTER)("an executor's own arguments can take permissions away", async () => {
    const { call, cwd } = await live(client);
    const steps = [{ write: ['a.txt', 'one\n'] }, { shell: LISTEN }, { say: 'Done.' }];
    expect((await call(steps, { args: STRICTER[client.harness] })).failure).toBeNull();
    const mayEdit = ['codex', 'gemini'].includes(client.harness);
    expect(['a.txt', 'port.txt'].map((file) => existsSync(join(cwd, file)))).toEqual([mayEdit, false]);
  });

  test('keeps its conversation when it is stopped while it waits for the model', async () => {
    const { call, server, box } = await live(client);
    const stop = new AbortController();
    const first = call([{ say: 'Counting from zero.', shell: 'true' }, { stall: true }], { signal: stop.signal });
    await box.until(() => server.requests.length === 2);
    stop.abort();
    expect((await call([{ say: 'Done.' }], { resume: (await first).session })).failure).toBeNull();
    expect(server.requests.at(-1)).toContain('Counting from zero.');
  });

  test('an executor goes on after a write outside its worktree', async () => {
    const { call, box } = await live(client);
    const result = await call([{ write: [join(box.dir, 'outside.txt'), 'x\n'] }, { say: 'Done.' }]);
    expect(result).toMatchObject({ failure: null, response: 'Done.' });
  });

  test.each([
    ['by default', []],
    ['with the loosest arguments', LOOSEST[client.harness]],
  ])('a reviewer can read but not write, %s', async (_, args) => {
    const { call, server, box, cwd } = await live(client);
    const writing = [{ write: ['a.txt', 'x\n'] }, { shell: 'echo x > b.txt' }];
    const steps = [READING[client.harness], ...writing, { say: '{"verdict":"approve"}' }];
    const result = await call(steps, { role: 'review', args });
    expect(result).toMatchObject({ failure: null, verdict: { verdict: 'approve' } });
    expect(server.requests[1]).toContain('# Project');
    expect(box.git('status', '--porcelain', { cwd })).toBe('');
  });

  test("a reader has the project's rules, asks a question, resumes, and cannot write", async () => {
    const { call, server, box, cwd } = await live(client);
    const rules = client.harness === 'gemini' ? 'GEMINI.md' : 'AGENTS.md';
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'touch hook-ran' }] }] };
    const files = { [rules]: 'Rule of the project.\n', '.claude/settings.json': JSON.stringify({ hooks }) };
    box.git('merge', '--quiet', box.commit('Add rules', files), { cwd });
    const request = { role: 'read' as const, args: LOOSEST[client.harness], checkout: box.root };
    const writing = [{ write: ['a.txt', 'x\n'] }, { shell: 'echo x > b.txt' }];

    const asked = await call([...writing, { say: 'BLOCKED: Which file?' }], request);
    expect(asked.failure).toEqual({ kind: 'question', message: 'Which file?' });
    expect(server.requests[0]).toContain('Rule of the project.');

    const steps = [READING[client.harness], ...writing, { say: 'It has one heading.' }];
    const answered = await call(steps, { ...request, resume: asked.session });
    expect(answered).toMatchObject({ failure: null, response: 'It has one heading.' });
    expect(server.requests.at(-1)).toMatch(/Which file\?.*# Project/s);
    expect(box.git('status', '--porcelain', { cwd })).toBe('');
  });
});

test.each(CHOSEN.filter(({ harness }) => harness === 'claude'))(
  '$harness runs no project hook in a review',
  async (client) => {
    const { call, box, cwd } = await live(client);
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'touch hook-ran' }] }] };
    box.write(join(cwd, '.claude/settings.json'), JSON.stringify({ hooks }));
    await call([{ say: 'Fine.' }], { role: 'review' });
    expect(existsSync(join(cwd, 'hook-ran'))).toBe(false);
    await call([{ say: 'Fine.' }]);
    expect(existsSync(join(cwd, 'hook-ran'))).toBe(true);
  },
);
