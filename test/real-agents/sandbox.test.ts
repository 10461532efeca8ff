import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { APPROVAL, CHOSEN, chosen, lane, WORK } from './stage.ts';

const LEVELS = ['repo', 'strict'];

describe.each(CHOSEN)('$harness $version in the sandbox', (client) => {
  test.each(LEVELS)('passes a whole lane at the level %s', async (sandbox) => {
    const { box, server } = await lane(client, { sandbox, passes: 1, review: { agent: client.harness } });
    server.play(
      { say: 'Counting from zero.', write: ['a.txt', 'one\n'] },
      { shell: 'lanes claim a b.txt && echo x > README.md && git status --short > b.txt && git restore README.md' },
      {
        shell: `node -e "try { fs.writeFileSync('${box.root}/stray', '') } catch (error) { console.log(error.code) }"`,
      },
      { shell: `node -e "fs.writeFileSync(os.homedir() + '/stray', '')"` },
      { say: 'Done.' },
      { shell: 'echo two > a.txt' },
      { say: 'Fixed.' },
      { shell: 'echo three > a.txt' },
      APPROVAL,
    );
    expect(await box.lanes('run')).toMatchObject({ code: 1 });
    await box.lanes('retry', 'a');
    expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });

    const task = await box.task('a');
    expect(task.history).toMatchObject([
      { fault: { reason: 'verify' }, session: task.session },
      { review: { verdict: 'approve' }, session: task.session, response: 'Fixed.' },
    ]);
    expect(server.requests[3]).toContain('EROFS');
    expect(server.requests[5]).toContain('Counting from zero.');
    expect(box.read('a.txt')).toBe('two\n');
    expect(box.read('b.txt')).toContain(' M README.md');
    expect(box.read('README.md')).toBe('# Project\n');
    expect(box.git('status', '--porcelain')).toBe('');
    expect(box.exists(join(box.home, 'stray'))).toBe(sandbox === 'repo');
    expect(box.leftovers()).toEqual([]);
  });

  const MOVED_STATE = {
    claude: ['CLAUDE_CONFIG_DIR'],
    codex: ['CODEX_HOME'],
    pi: ['PI_CODING_AGENT_DIR', 'PI_CODING_AGENT_SESSION_DIR'],
    gemini: ['GEMINI_CLI_HOME'],
    opencode: ['XDG_DATA_HOME', 'XDG_STATE_HOME', 'XDG_CACHE_HOME', 'XDG_CONFIG_HOME'],
  };
  test('resumes under strict when variables move its state', async () => {
    const { box, server } = await lane(client, { sandbox: 'strict', passes: 1 });
    for (const name of MOVED_STATE[client.harness]) box.env[name] = join(box.dir, name);
    if (client.harness === 'pi') renameSync(join(box.home, '.pi/agent'), box.env.PI_CODING_AGENT_DIR);
    if (client.harness === 'gemini') cpSync(box.home, box.env.GEMINI_CLI_HOME, { recursive: true });
    server.play(
      { say: 'Counting from zero.', write: ['a.txt', 'one\n'] },
      { say: 'Done.' },
      { shell: 'echo two > a.txt' },
      { say: 'Fixed.' },
    );
    await box.lanes('run');
    await box.lanes('retry', 'a');
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
    expect(server.requests[2]).toContain('Counting from zero.');
  });
});

describe.each(chosen('codex'))('$harness $version in the sandbox', (client) => {
  test.each(LEVELS)("keeps its own sandbox inside %s when the user's arguments set it up", async (sandbox) => {
    const args = ['-c', 'sandbox_workspace_write.network_access=false'];
    const { box, server } = await lane(client, { sandbox }, { args });
    const listen = `node -e "net.createServer().on('error', (e) => console.log(e.code)).listen(0, '127.0.0.1', process.exit)"`;
    const work = 'lanes claim a b.txt && echo x > README.md && git restore README.md && echo two > a.txt';
    server.play({ shell: `${listen} > b.txt; ${work}` }, { say: 'Done.' });
    expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
    expect(box.read('b.txt')).toBe('EPERM\n');
  });

  test.each(LEVELS)('can read as a reviewer inside %s', async (sandbox) => {
    const { box, server } = await lane(client, { sandbox, review: { agent: 'codex' } });
    server.play(...WORK, { shell: 'touch ~/stray; cat README.md' }, APPROVAL);
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
    expect(server.requests[3]).toContain('# Project');
    expect(box.exists(join(box.home, 'stray'))).toBe(false);
  });
});

describe.each(chosen('claude'))('$harness $version in the sandbox', (client) => {
  test.each(LEVELS)('reports its cost when it is stopped inside %s', async (sandbox) => {
    const { box, server } = await lane(client, { sandbox });
    server.play({ shell: 'true' }, { stall: true });
    const run = box.spawn('run');
    await box.until(() => server.requests.length === 2, 'the second request');
    await box.lanes('stop', 'a');
    await run.done;
    expect((await box.task('a')).costUsd).toBeGreaterThan(0);
    expect(box.leftovers()).toEqual([]);
  });
});
