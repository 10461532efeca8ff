import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pathOf } from '../../support/manual.ts';
import { sandbox, until } from '../../support/sandbox.ts';
import { writes } from '../repos/helpers.ts';

test('a program gets results and errors, prints nothing, and leaves only its run behind', async () => {
  const box = sandbox();
  const gate = box.gate();
  mkdirSync(join(box.dir, 'node_modules'));
  symlinkSync(pathOf(''), join(box.dir, 'node_modules/laneway'));
  const program = box.write(
    join(box.dir, 'program.mjs'),
    `import { LanewayClient, LanewayError } from 'laneway';
    const lanes = new LanewayClient();
    const refused = await lanes.merge({ id: 'a' }).catch((error) => error instanceof LanewayError && error.code);
    await lanes.add({ tasks: [${JSON.stringify(writes('a', { run: `${gate}; echo a > a.txt` }))}] });
    await lanes.run({ merge: true });
    const interrupted = await new LanewayClient({ signal: AbortSignal.timeout(50) }).wait().catch(({ name }) => name);
    const status = await lanes.status();
    console.log(JSON.stringify({ refused, interrupted, status, handlers: process.listenerCount('SIGINT') }));`,
  );
  const { json, stderr } = await box.start('node', program).done;
  expect(stderr).toBe('');
  expect(json).toMatchObject({ refused: 'usage', interrupted: 'TimeoutError', handlers: 0 });
  const status = await box.status();
  expect([json.status, json.status.tasks[0]].map(Object.keys)).toEqual([status, status.tasks[0]].map(Object.keys));

  gate.open();
  await until(() => box.leftovers().length === 0);
  expect(box.read('a.txt')).toBe('a\n');
});
