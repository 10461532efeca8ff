import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pathOf } from '../../support/manual.ts';
import { LANES_BIN, sandbox } from '../../support/sandbox.ts';
import { exits, writes } from '../repos/helpers.ts';

const REFUSED = [
  ['merge', { ids: ['a'] }],
  ['run', { merge: true }],
  ['stop', { all: true }],
  ['drop', { ids: ['a'] }],
  ['retry', { ids: ['a'], fresh: true }],
  ['edit', { id: 'a', verify: ['true'] }],
  ['finish', { id: 'a' }],
  ['answer', { id: 'a', text: 'Yes' }],
  ['tell', { id: 'b', text: 'More' }],
  ['claim', { id: 'a', paths: ['other'] }],
];

/** It tries the package, and then a server that it starts in the checkout. */
const agentIn = (checkout: string) => `
import { Client } from '${pathOf('node_modules/@modelcontextprotocol/client/dist/index.mjs')}';
import { StdioClientTransport } from '${pathOf('node_modules/@modelcontextprotocol/client/dist/stdio.mjs')}';
import { LanewayClient } from '${pathOf('dist/client.mjs')}';

const replies = [{ error: await new LanewayClient().merge({ ids: ['a'] }).catch((error) => error) }];
const client = new Client({ name: 'lane', version: '1' });
await client.connect(new StdioClientTransport({ command: 'node', args: ['${LANES_BIN}', 'mcp'], cwd: '${checkout}' }));
for (const [name, input] of ${JSON.stringify([...REFUSED, ['status', {}]])})
  replies.push(JSON.parse((await client.callTool({ name, arguments: input })).content[0].text));
await client.close();
console.log(JSON.stringify(replies));
`;

test("a lane's agent gains no rights from the server or the package, even with a cleared environment", async () => {
  const box = sandbox();
  const script = box.write(join(box.home, 'agent.mjs'), agentIn(box.root));
  const command = box.agent(`env -i PATH="$PATH" HOME="$HOME" node ${script} > ~/said; echo b > b.txt`);
  box.settings({ agent: 'bot', agents: { bot: { command } } });
  const lane = writes('b', { run: undefined, prompt: 'Write b.txt' });
  await exits(0, box, 'run', '--parallel', '1', box.tasks([writes('a'), lane]));

  const replies = JSON.parse(box.read(join(box.home, 'said')));
  expect(replies.pop().tasks).toContainEqual(expect.objectContaining({ id: 'a', state: 'ready', next: null }));
  expect(replies.map(({ error }) => error?.code)).toEqual(Array(REFUSED.length + 1).fill('user-only'));
});
