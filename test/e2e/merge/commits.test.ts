import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';
import { adds, landed, makeReady, project, snapshot, succeeds } from './helpers.ts';

const hook = (box: Sandbox, name: string, script: string) => box.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`);
const twoCommits = 'for n in 1 2; do echo $n > a.txt; git add a.txt; git commit -qm "Step $n"; done';

describe('strategies', () => {
  test("squash makes one commit from the template, and a ref keeps the lane's own", async () => {
    const message = 'feat({id}): {title}\n\n{response}\n\nCo-authored-by: {agent} <bot@example.com>';
    const box = project({ settings: { agents: { bot: { command: 'bot' } }, agent: 'bot', merge: { message } } });
    box.program('bot', `${twoCommits}; echo '{"response": "# Done {id}"}' > "$LANES_RESULT_FILE"`);
    await makeReady(box, { id: 'a', title: 'Use $(it) $&', paths: 'a.txt', prompt: 'Count' });
    const head = box.git('rev-parse', 'lanes/a');
    await succeeds(box, 'merge');

    const trailers = 'Co-authored-by: bot <bot@example.com>\nLane: a';
    expect(box.git('log', '-1', '--format=%B')).toBe(`feat(a): Use $(it) $&\n\n# Done {id}\n\n${trailers}`);
    expect(box.git('log', '-1', '--format=%(trailers)')).toBe(trailers);
    expect(box.git('rev-list', '--count', 'main')).toBe('2');
    expect(box.git('for-each-ref', '--contains', head, '--format=%(refname)')).toMatch(/^refs\/lanes\/a\./);
  });

  test.each([false, true])(
    'merge makes a merge commit, also where it could fast-forward (hooks: %s)',
    async (hooks) => {
      const box = project({ settings: { merge: { strategy: 'merge', depth: 2 } } });
      await makeReady(box, adds('a', { run: twoCommits }), adds('b'));
      const [start, a, b] = box.git('rev-parse', 'main', 'lanes/a', 'lanes/b').split('\n');
      if (hooks) hook(box, 'pre-merge-commit', `echo $LANES_TASK >> ${box.dir}/ran`);
      await succeeds(box, 'merge', '--all');

      expect(box.git('rev-parse', 'main^2', 'main^^2', 'main^^').split('\n')).toEqual([b, a, start]);
      expect(landed(box)).toEqual(['a', 'b']);
      if (hooks) expect(box.read(`${box.dir}/ran`)).toBe('a\nb\n');
      await succeeds(box, 'revert', 'a');
      expect([box.exists('a.txt'), box.exists('b.txt')]).toEqual([false, true]);
    },
  );
});

describe('hooks', () => {
  test('one that rejects, hangs or commits refuses the landing; one that reformats is verified', async () => {
    const box = project();
    hook(box, 'pre-commit', 'echo lint says no; exit 1');
    await makeReady(box, adds('a'));
    const config = box.read('.git/config');
    const isRefused = async (cause: string) => {
      const before = snapshot(box);
      expect(await box.lanes('merge', 'a')).toMatchObject({ code: 1, output: expect.stringContaining(cause) });
      expect(snapshot(box)).toEqual(before);
    };
    await isRefused('lint says no');

    hook(
      box,
      'pre-commit',
      'git diff --cached --name-only | grep a.txt && echo A > a.txt && git add a.txt; echo loose > a.txt',
    );
    hook(box, 'commit-msg', 'echo needs a ticket; exit 1');
    await isRefused('needs a ticket');

    hook(box, 'commit-msg', 'sleep 600');
    box.write('lanes.yaml', 'verify: check\ntimeout: 1s\n');
    await isRefused('timed out');
    box.git('checkout', 'lanes.yaml');

    hook(box, 'commit-msg', 'echo "Change-Id: 7" >> "$1"');
    hook(box, 'post-commit', 'git -c core.hooksPath=/dev/null commit -q --allow-empty -m More');
    await isRefused('made or removed commits');

    hook(box, 'post-commit', 'true');
    box.program('check', `cat a.txt > ${box.dir}/saw`);
    await succeeds(box, 'merge', 'a');
    expect([box.read('a.txt'), box.read(`${box.dir}/saw`)]).toEqual(['A\n', 'A\n']);
    expect(box.git('log', '-1', '--format=%(trailers)')).toBe('Lane: a\nChange-Id: 7');
    expect(box.read('.git/config')).toBe(config);
  });

  test('those in an ignored folder run, and a missing folder is refused until `setup` makes it', async () => {
    const box = project({ files: { '.gitignore': '.husky/_\n' } });
    const script = `#!/bin/sh\necho $LANES_TASK >> ${box.dir}/ran\n`;
    box.git('config', 'core.hooksPath', '.husky/_');
    box.write('.husky/_/pre-commit', script);
    await makeReady(box, adds('a'), adds('b'));
    await succeeds(box, 'merge', 'a');

    rmSync(`${box.root}/.husky`, { recursive: true });
    const missing = await box.lanes('merge', 'b');
    expect(missing).toMatchObject({ code: 1, output: expect.stringContaining('core.hooksPath names .husky/_') });
    box.settings({ verify: 'check', setup: `mkdir -p .husky/_; cp ${box.program('pre-commit', script)} .husky/_` });
    await succeeds(box, 'merge', 'b');
    expect(box.read(`${box.dir}/ran`)).toBe('a\nb\n');
  });
});

test('landings are signed, and a signer that hangs is a refusal', async () => {
  const box = project();
  const key = `${box.dir}/key`;
  await box.start('ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', key).done;
  box.git('config', 'gpg.format', 'ssh');
  box.git('config', 'user.signingKey', key);
  box.git(
    'config',
    'gpg.ssh.allowedSignersFile',
    box.write(`${box.dir}/signers`, `test@example.com ${box.read(`${key}.pub`)}`),
  );
  // A key with no value means true.
  box.git('config', 'includeIf.onbranch:main.path', box.write(`${box.dir}/signing`, '[commit]\ngpgSign\n'));
  await makeReady(box, adds('a'));

  box.git('config', 'gpg.ssh.program', box.program('hanging-signer', 'sleep 600'));
  box.write('lanes.yaml', 'verify: check\ntimeout: 1s\n');
  expect(await box.lanes('merge')).toMatchObject({ code: 1, output: expect.stringContaining('timed out in signing') });
  expect(box.leftovers()).toEqual([]);

  box.git('config', '--unset', 'gpg.ssh.program');
  box.git('checkout', 'lanes.yaml');
  const config = box.read('.git/config');
  await succeeds(box, 'merge');
  await succeeds(box, 'revert', 'a');
  expect(box.git('log', '-2', '--format=%G?')).toBe('G\nG');
  expect(box.read('.git/config')).toBe(config);
});
