import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { APPROVAL, chosen, lane, noteServer, WORK } from './stage.ts';

describe.each(chosen('codex'))('$harness $version', (client) => {
  test('can write the caches in HOME, and nothing else there', async () => {
    const { box, server } = await lane(client);
    box.commit('Add a package', { 'package.json': '{"name":"p","version":"1.0.0"}' });
    const caching = 'npm pack --offline --pack-destination $TMPDIR && mkdir -p ~/.cache/tool && echo two > a.txt';
    server.play({ shell: `touch ~/stray; ${caching}` }, { say: 'Done.' });
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
    const written = ['.npm/_cacache', '.cache/tool', 'stray'].map((path) => box.exists(join(box.home, path)));
    expect(written).toEqual([true, true, false]);
  });

  test('finds `lanes claim`, although a login shell would reset PATH', async () => {
    const { box, server } = await lane(client);
    server.play({ shell: 'lanes claim a b.txt && echo b > b.txt' }, ...WORK);
    expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
    expect(box.exists('b.txt')).toBe(true);
  });

  test('can run git restore and git mv', async () => {
    const { box, server } = await lane(client, {}, { paths: ['a.txt', 'old.txt'] });
    box.commit('Add a file', { 'old.txt': 'two\n' });
    server.play({ shell: 'echo x > README.md; git restore README.md && git mv old.txt a.txt' }, { say: 'Done.' });
    expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
    expect(box.git('ls-files')).toBe('README.md\na.txt\nlanes.yaml');
  });

  test('has the commands and MCP tools that it was refused recorded', async () => {
    const { box, server } = await lane(client);
    const { command, args } = noteServer('note.txt');
    const config = `[mcp_servers.notes]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n`;
    box.write(join(box.home, '.codex/config.toml'), config);
    box.write(join(box.home, '.codex/rules/default.rules'), 'prefix_rule(pattern=["rm"], decision="forbidden")\n');
    server.play({ tool: { namespace: 'mcp__notes', name: 'note', input: {} } }, { shell: 'rm README.md' }, ...WORK);
    await box.lanes('run');
    const denied = ['note', expect.stringMatching(/^shell .*rm README.md/)];
    expect((await box.task('a')).history).toMatchObject([{ denied }]);
  });

  test("reviews without the user's MCP servers and approved commands, which an executor keeps", async () => {
    const serverIn = (file: string) => {
      const { command, args } = noteServer(file);
      return `{command=${JSON.stringify(command)},args=${JSON.stringify(args)},default_tools_approval_mode="approve"}`;
    };
    const args = ['-c', `mcp_servers.flag=${serverIn('../flag.txt')}`];
    const { box, server } = await lane(client, { review: { agent: 'codex' } }, { args });
    const outside = (name: string) => join(box.dir, name);
    const servers = ['work', 'review'].map((name) => `${name} = ${serverIn(outside(name))}`);
    box.write(join(box.home, '.codex/config.toml'), `[mcp_servers]\n${servers.join('\n')}\n`);
    box.write(join(box.home, '.codex/rules/default.rules'), 'prefix_rule(pattern=["touch"], decision="allow")\n');
    const note = (name: string) => ({ tool: { namespace: `mcp__${name}`, name: 'note', input: {} } });
    server.play(note('work'), ...WORK, note('review'), note('flag'), { shell: `touch ${outside('rule')}` }, APPROVAL);
    expect(await box.lanes('run')).toMatchObject({ code: 0 });
    const files = ['work', 'review', 'rule', 'repo.lanes/flag.txt'];
    expect(files.filter((name) => box.exists(outside(name)))).toEqual(['work']);
  });
});
