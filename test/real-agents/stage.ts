import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import type { Harness } from '../../src/domain/settings.ts';
import { callAgent } from '../agents/call-agent.ts';
import { recordingOf } from '../agents/recordings.ts';
import type { Call, Step } from '../agents/scenarios.ts';
import { sandbox } from '../support/sandbox.ts';
import { clientsNamed } from './clients.js';
import { modelServer } from './model-server.ts';
import { PROFILES } from './profiles.ts';

if (!process.env.TEST_AGENTS) throw new Error('Start these tests with `npm run test:agents`.');

export const CHOSEN = clientsNamed(process.env.TEST_AGENTS.split(','));
export type Client = (typeof CHOSEN)[number];

export const chosen = (...names: Harness[]) => CHOSEN.filter(({ harness }) => names.includes(harness));

/** A sandbox in which one installed agent talks to a scripted model. `definition` is its entry under `agents`. */
export async function stage({ harness, bin }: Client) {
  const profile = PROFILES.find((candidate) => candidate.harness === harness);
  if (!profile) throw new Error(`No profile for ${harness}`);
  const server = await modelServer(profile);
  const { model, args = [], env, home = {} } = profile.setUp(server.url);
  // Sandboxes treat /tmp specially, so a HOME in it would hide their faults.
  const box = sandbox({ parent: '/var/tmp' });
  Object.assign(box.env, env);
  for (const [path, json] of Object.entries(home)) box.write(join(box.home, path), JSON.stringify(json));
  return { box, server, definition: { bin, model, args } };
}

/** Calls the agent in a linked worktree, as a lane does. */
export async function live(client: Client) {
  const { box, server, definition } = await stage(client);
  const cwd = join(box.dir, 'lane');
  box.git('worktree', 'add', '--quiet', cwd);
  const nothingInherited = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  const agent = { name: client.harness, harness: client.harness, ...definition };
  const recordings = [];

  const call: Call = async (steps, { args = [], ...request } = {}) => {
    server.play(...steps);
    const env = { ...nothingInherited, ...box.env, ...request.env };
    const result = await callAgent(box.dir, {
      agent: { ...agent, args: [...agent.args, ...args] },
      cwd,
      ...request,
      env,
    });
    recordings.push(
      recordingOf(result, { [box.dir]: '/work', [client.folder]: '/agent', [server.url]: 'http://model' }),
    );
    return result;
  };
  return { call, agent, recordings, server, box, cwd };
}

/** A stage with one task, `a`, whose check wants "two" in a.txt. */
export async function lane(client: Client, settings: object = {}, { paths = ['a.txt'], args = [] } = {}) {
  const { box, server, definition } = await stage(client);
  const agent = client.harness;
  const agents = { [agent]: { ...definition, args: [...definition.args, ...args] } };
  box.settings({ agent, agents, verify: 'grep -q two a.txt', ...settings });
  const added = await box.lanes('add', 'a', '--paths', ...paths, '--prompt', 'Write the second number to a.txt');
  expect(added).toMatchObject({ code: 0 });
  return { box, server };
}

export const WORK: Step[] = [{ write: ['a.txt', 'two\n'] }, { say: 'Done.' }];
export const APPROVAL: Step = { say: '{"verdict":"approve","defects":[]}' };

/** The definition of an MCP server whose tool `note` writes `file`. */
export const noteServer = (file: string) => ({
  command: process.execPath,
  args: [fileURLToPath(new URL('mcp-server.js', import.meta.url)), file],
});
