import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, writes } from '../repos/helpers.ts';

/** Makes Laneway throw an error that it does not expect, each time that it writes the record of a pass of `a`. */
const BREAK = `const { stringify } = JSON;
  JSON.stringify = (value, ...rest) => (value?.task === 'a' && value.step ? null.boom : stringify(value, ...rest));`;

test('an unexpected error in a lane is reported as a bug, and its work and the other lanes go on', async () => {
  const box = sandbox();
  const env = { NODE_OPTIONS: `--require ${box.write('../break.cjs', BREAK)}` };
  await exits(1, box, 'run', '--merge', box.tasks([writes('a'), writes('b')]), { env });
  expect(await box.task('a')).toMatchObject({
    reason: 'bug',
    detail: expect.stringMatching(/^This is a bug in Laneway.*boom[\s\S]*\n +at /),
    next: 'lanes retry a',
  });
  expect(await box.task('b')).toMatchObject({ state: 'merged' });

  await exits(0, box, 'retry', 'a');
  await exits(0, box, 'run', '--merge');
  expect(box.read('a.txt')).toBe('a\n');
});
