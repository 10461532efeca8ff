import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { hasBwrap } from '../../support/bubblewrap.ts';
import { sandbox } from '../../support/sandbox.ts';
import { toolsFolder } from '../../support/tools.ts';

const TASK = { id: 'a', paths: 'a.txt', run: 'echo a > a.txt', verify: 'true' };
const NO_NAMESPACES = 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1';
const finding = async (box, name) => (await box.lanes('doctor', '--json')).json.findings.find((f) => f.check === name);

describe.runIf(hasBwrap)('bubblewrap', () => {
  test('that cannot start refuses every command that would use it, and `init` leaves it off', async () => {
    const box = sandbox({ settings: { sandbox: 'repo' } });
    box.settings({ sandbox: 'repo', agent: 'mine', agents: { mine: { command: 'touch "$HOME/called"' } } });
    expect(await box.lanes('run', box.tasks([TASK]))).toMatchObject({ code: 0 });

    box.program('bwrap', NO_NAMESPACES);
    const more = box.tasks([{ id: 'b', paths: 'b.txt', prompt: 'Write' }]);
    for (const words of [
      ['run', more],
      ['merge', 'a'],
      ['finish', 'a'],
      ['open', 'a'],
      ['split', 'Do it all'],
    ]) {
      const { code, stderr } = await box.lanes(...words);
      expect({ words, code }).toEqual({ words, code: 2 });
      expect(stderr).toMatch(/cannot start: bwrap: setting up uid map.*user namespaces.*`sandbox: off`/s);
    }
    expect(box.exists('../home/called')).toBe(false);
    expect((await box.status()).tasks).toMatchObject([{ id: 'a', state: 'ready' }]);
    expect(await finding(box, 'sandbox')).toMatchObject({ level: 'error' });

    const { json } = await box.lanes('init', '--force', '--json');
    expect(json).toMatchObject({
      sandbox: null,
      missing: expect.arrayContaining([expect.stringContaining('uid map')]),
    });
    expect(box.read('lanes.yaml')).toContain('\n# sandbox: repo\n');
  });

  test('that is not installed is named, with the command that installs it', async () => {
    const box = sandbox({ settings: { sandbox: 'strict' } });
    for (const name of readdirSync(toolsFolder()).filter((each) => each !== 'bwrap'))
      symlinkSync(join(toolsFolder(), name), join(box.dir, 'bin', name));
    const run = await box.lanes('run', box.tasks([TASK]), { env: { PATH: join(box.dir, 'bin') } });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('apt install bubblewrap') });
  });

  test.each([
    [{ sandbox: { write: 'README.md/x' } }, /`sandbox.write` names .*README.md\/x.*ENOTDIR/],
    [{ sandbox: { hide: '/usr' } }, /cannot start.*Check the paths/s],
    [{ sandbox: 'repo', worktrees: { dir: '..' } }, /need to write to .*home.*`worktrees.dir`/s],
  ])('with %j is refused, and the setting is named', async (settings, message) => {
    const box = sandbox({ settings });
    expect(await box.lanes('run', box.tasks([TASK]))).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });

  test('a refused write names the setting, which then allows it, and hooks stay outside', async () => {
    const box = sandbox({ settings: { sandbox: 'strict', hooks: { laneEnd: 'touch "$HOME/hook-ran"' } } });
    const tasks = box.tasks([{ ...TASK, verify: 'mkdir -p ~/.cache/tool/1 && echo {} > "$LANES_RESULT_FILE"' }]);
    const { code, output } = await box.lanes('run', tasks);
    expect(code).toBe(1);
    expect(output).toContain(`refused a write to ${box.home}/.cache; to allow it, add its folder to \`sandbox.write\``);
    expect(box.exists('../home/hook-ran')).toBe(true);

    box.write('lanes.yaml', 'sandbox: { level: strict, write: [~/.cache/tool, ~/.netrc, ~/tool.json] }');
    expect(await box.lanes('finish', 'a')).toMatchObject({ code: 0 });
    expect(['.cache/tool/1', '.netrc', 'tool.json'].map((name) => box.exists(`../home/${name}`))).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('commit hooks run in the sandbox, and the landing is signed with a key that it hides', async () => {
    const box = sandbox({ settings: { sandbox: 'strict', merge: { strategy: 'merge' } } });
    const key = box.write('../home/.ssh/key.pub', '').replace(/\.pub$/, '');
    await box.start('ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', key).done;
    const signers = box.write('../signers', `test@example.com ${box.read(`${key}.pub`)}`);
    const config = { 'gpg.format': 'ssh', 'user.signingKey': key, 'gpg.ssh.allowedSignersFile': signers };
    for (const entry of Object.entries({ ...config, 'commit.gpgSign': 'true' })) box.git('config', ...entry);
    box.write(
      '.git/hooks/pre-commit',
      `#!/bin/sh\ntouch ${box.root}/escaped; cat ${key} >> a.txt; echo formatted >> a.txt; git add a.txt`,
    );
    const run = await box.lanes('run', '--merge', box.tasks([TASK]));
    expect(run.code, run.output).toBe(0);
    expect(box.read('a.txt')).toBe('a\nformatted\n');
    expect(box.exists('escaped')).toBe(false);
    expect(box.git('log', '-1', '--format=%G? %p')).toMatch(/^G \w+ \w+$/);
  });

  test('after a kill, the next command ends a daemon that hid, and keeps the work', async () => {
    const box = sandbox({ settings: { sandbox: 'repo' } });
    const hold = box.gate();
    const marker = Object.keys(box.env).find((name) => name.startsWith('SANDBOX_'));
    const daemon = `(setsid env -i ${marker}=1 /bin/sleep 600 &)`;
    const run = box.spawn('run', box.tasks([{ ...TASK, run: `echo a > a.txt; ${daemon}; ${hold}` }]));
    await hold.reached();
    run.kill('SIGKILL');
    await run.done;
    expect(await box.task('a')).toMatchObject({ state: 'todo', changes: { files: 1 } });
    expect(box.leftovers()).toEqual([]);
    expect(readdirSync(box.env.TMPDIR).filter((name) => name.startsWith('lanes-'))).toEqual([]);
  });

  test('lanes get the same process ids, and so a temporary folder each, which ends with the run', async () => {
    const box = sandbox({ settings: { sandbox: 'repo', verify: 'test -d "$TMPDIR/2"' } });
    const tasks = ['a', 'b'].map((id) => ({ id, paths: id, run: `mkdir "$TMPDIR/$$" && touch ${id}` }));
    expect(await box.lanes('run', box.tasks(tasks))).toMatchObject({ code: 0 });
    expect(readdirSync(box.env.TMPDIR).filter((name) => name.startsWith('lanes-'))).toEqual([]);
  });

  test("a lane's setup and checks can claim paths too", async () => {
    const box = sandbox({ settings: { sandbox: 'repo', setup: 'lanes claim a b.txt' } });
    const run = await box.lanes('run', box.tasks([{ ...TASK, verify: 'lanes claim a c.txt' }]));
    expect(run.code, run.output).toBe(0);
    expect(await box.task('a')).toMatchObject({ paths: ['a.txt', 'b.txt', 'c.txt'], changes: { files: 1 } });
  });

  const lfs = findProgram('git-lfs');
  test.runIf(lfs)('git works on LFS files, and with hooks and config turned off by /dev/null', async () => {
    const box = sandbox({ settings: { sandbox: 'strict' } });
    symlinkSync(lfs, join(box.dir, 'bin/git-lfs'));
    box.git('lfs', 'install');
    box.git('lfs', 'track', '*.bin');
    box.commit('Add', { 'a.bin': 'one' });
    box.git('config', 'core.hooksPath', '/dev/null');
    const run = 'set -e; echo x > a.bin; git diff > /dev/null; git restore a.bin; echo " two" >> a.bin';
    const { code, output } = await box.lanes('run', '--merge', box.tasks([{ ...TASK, paths: 'a.bin', run }]));
    expect(code, output).toBe(0);
    expect(box.read('a.bin')).toBe('one two\n');
  });
});

describe('sandbox.command', () => {
  test("wraps each command with the checkout's wrapper, and warns if that protects nothing", async () => {
    const wrapper = `#!/bin/sh
echo "$1 $LANES_SANDBOX $LANES_ROLE $PWD" >> "$HOME/calls"
printf '%s\\n' "$LANES_SANDBOX_WRITE" > "$HOME/write"; printf '%s\\n' "$LANES_SANDBOX_READ" > "$HOME/read"
shift; exec "$@"`;
    const box = sandbox({ files: { 'wrap.sh': wrapper }, settings: { sandbox: { command: "./wrap.sh 'a b'" } } });
    const task = { ...TASK, paths: 'wrap.sh', run: `echo 'exit 9' > wrap.sh; echo "it's $0"` };
    expect(await finding(box, 'sandbox')).toMatchObject({ level: 'ok' });
    expect(box.exists('../home/calls')).toBe(false);
    const run = await box.lanes('run', '--merge', box.tasks([task]));
    expect(run.code, run.output).toBe(0);
    expect(run.output).toContain('`sandbox.command` leaves');
    const lanes = `${box.dir}/repo.lanes`;
    expect(box.read('../home/calls').trimEnd().split('\n').slice(1)).toEqual(
      ['lane-1', 'lane-1', 'stage-1'].map((folder) => `a b repo execute ${lanes}/${folder}`),
    );
    expect(box.read('../home/write')).toBe(`${lanes}/stage-1\n${box.root}/.git/worktrees/stage-1\n`);
    expect(box.read('../home/read').split('\n')).toEqual(expect.arrayContaining([box.root, `${box.root}/.git`, lanes]));
  });

  test.each([
    ['true', 'it did not run the command'],
    ['no-such-wrapper --', 'not found'],
  ])('%j is refused', async (command, cause) => {
    const box = sandbox({ settings: { sandbox: { command } } });
    expect(await box.lanes('run', box.tasks([TASK]))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  });
});
