import { join } from 'node:path';
import { sandbox } from '../support/sandbox.ts';
import { clientsNamed } from './clients.js';
import { modelServer } from './model-server.ts';
import { PROFILES } from './profiles.ts';

if (!process.env.TEST_AGENTS) throw new Error('Start these tests with `npm run test:agents`.');

export const CHOSEN = clientsNamed(process.env.TEST_AGENTS.split(','));
export type Client = (typeof CHOSEN)[number];

/** A sandbox in which one installed agent talks to a scripted model. `definition` is its entry under `agents`. */
export async function stage({ harness, bin }: Client) {
  const profile = PROFILES.find((candidate) => candidate.harness === harness);
  if (!profile) throw new Error(`No profile for ${harness}`);
  const server = await modelServer(profile);
  const { model, args = [], env, home = {} } = profile.setUp(server.url);
  const box = sandbox();
  Object.assign(box.env, env);
  for (const [path, json] of Object.entries(home)) box.write(join(box.home, path), JSON.stringify(json));
  return { box, server, definition: { bin, model, args } };
}
