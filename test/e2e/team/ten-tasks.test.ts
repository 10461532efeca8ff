import { expect, test } from 'vitest';
import { Laneway } from '../../../src/api/index.ts';
import { describeWithGitea, giteaRepository } from '../../support/gitea.ts';
import { succeeds } from '../merge/helpers.ts';
import { teamOn, writes } from './helpers.ts';

describeWithGitea('a team', () => {
  test('ten tasks are merged through a failing status, a review, a conflicting push and a kill -9', async () => {
    const forge = await giteaRepository();
    const { box, colleague, prompts } = await teamOn(forge);
    await forge.protect('main', { checks: ['ci'], approvals: 1 });
    const ids = [...'abcdefghij'];
    const file = box.tasks(ids.map((id) => writes(id, id === 'j' ? { after: 'a', verify: 'test -e a.txt' } : {})));
    await succeeds(box, 'run', file, '--submit', '--detach');
    const board = await Laneway.open(box.root);
    const isSubmitted = (id: string) => board.task(id).state === 'submitted' && !board.task(id).phase;
    const numberOf = (id: string) => board.task(id).pullRequest?.number as number;
    const headOf = (id: string) =>
      box.git('for-each-ref', '--format=%(objectname)', `refs/remotes/origin/lanes/${id}.*`);

    // The forge then has a pull request that the board may not know of yet.
    await box.until(() => ids.slice(0, 9).every((id) => board.task(id).passes > 0));
    const opened = (await forge.pulls()).length;
    await box.until(async () => (await forge.pulls()).length >= Math.min(opened + 1, 9));
    process.kill(board.status().run?.pid as number, 'SIGKILL');
    await succeeds(box, 'run', '--submit', '--detach');
    for (const id of ids.slice(0, 9)) await box.until(() => isSubmitted(id), `${id} to be submitted`);

    await forge.setStatus(headOf('b'), 'ci', 'failure', 'b.txt is too short');
    await forge.review(forge.colleague, numberOf('c'), 'request-changes', 'Not yet.', [
      { path: 'c.txt', line: 1, body: 'More' },
    ]);
    colleague.push('theirs', { 'd.txt': 'theirs\n' }, 'main');
    const { number, head } = await forge.colleague.api('POST', 'pulls', {
      head: 'theirs',
      base: 'main',
      title: 'Theirs',
    });
    await forge.setStatus(head.sha, 'ci', 'success');
    await forge.review(forge.owner, number, 'approve');
    await forge.mergePull(number);
    for (const id of 'bcd') await box.until(() => prompts(id).length === 2 && isSubmitted(id), `${id} to come back`);
    expect((await succeeds(box, 'report')).output).toContain(`#${numberOf('c')}, no checks, changes requested`);

    const methods = ['squash', 'merge', 'rebase'] as const;
    for (const [index, id] of ids.entries()) {
      await box.until(() => isSubmitted(id), `${id} to be submitted`);
      await forge.setStatus(headOf(id), 'ci', 'success');
      await forge.review(forge.colleague, numberOf(id), 'approve');
      if (id === 'j') await succeeds(box, 'merge', id);
      else await forge.mergePull(numberOf(id), methods[index % 3]);
    }
    await box.until(() => board.status().run?.status === 'ended');

    const report = (await succeeds(box, 'report', '--json')).json;
    expect(report).toMatchObject({ exitCode: 0, warnings: [] });
    expect(report.landed.map(({ id, pullRequest }) => [id, pullRequest.checks, pullRequest.review])).toEqual(
      ids.map((id) => [id, 'passed', 'approved']),
    );
    const own = (await forge.pulls()).filter(({ user }) => user.login === 'dev');
    expect(own.map(({ merged }) => merged)).toEqual(Array(10).fill(true));
    expect([...'bcd'].map((id) => colleague.read('main', `${id}.txt`))).toEqual([
      'call 1\ncall 2',
      'call 1\ncall 2',
      'theirs\ncall 1\ncall 2',
    ]);
  }, 480_000);
});
