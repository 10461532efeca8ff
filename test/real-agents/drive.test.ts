import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Step } from '../agents/scenarios.ts';
import { blockOf } from '../support/manual.ts';
import { until } from '../support/sandbox.ts';
import { modelServer } from './model-server.ts';
import { PROFILES } from './profiles.ts';
import { type Client, chosen, stage } from './stage.ts';

const IDS = ['a', 'b', 'c'];

/** Follows the manual's recipe. The agent that drives has a model of its own, and the lanes have `server`. */
async function driver(client: Client, settings: object = {}) {
  const { harness, bin } = client;
  const isCodex = harness === 'codex';
  const { box, server, definition } = await stage(client);
  const profile = PROFILES.find((each) => each.harness === harness);
  const model = await modelServer(profile);
  const { args = [] } = profile.setUp(model.url);
  const env = isCodex ? {} : { ANTHROPIC_BASE_URL: model.url };
  // The lanes' key is not set here, so it has to come through the server.
  const lanesEnv = isCodex ? {} : { ANTHROPIC_BASE_URL: server.url };
  box.settings({ agent: harness, agents: { [harness]: definition }, parallel: 1, env: lanesEnv, ...settings });
  // Claude Code keeps this token from its servers, but passes on a key.
  if (!isCodex) Object.assign(box.env, { CLAUDE_CODE_OAUTH_TOKEN: undefined, ANTHROPIC_API_KEY: 'dummy' });
  box.program('lanes', `exec ${box.lanesCommand} "$@"`);
  box.program(harness, `exec ${bin} "$@"`);

  const lines = blockOf('your-agent', 'sh', 'mcp add').split('\n');
  const recipe = blockOf('your-agent', 'sh', 'init --skill') + lines.find((line) => line.startsWith(harness));
  expect(await box.start('sh', '-ec', recipe).done).toMatchObject({ code: 0 });
  if (isCodex) {
    const config = join(box.home, '.codex/config.toml');
    const approval = 'default_tools_approval_mode = "approve"\n';
    box.write(config, box.read(config) + blockOf('your-agent', 'toml', 'env_vars') + approval);
  }

  const call = (name: string, input = {}): Step => ({
    tool: isCodex ? { namespace: 'mcp__laneway', name, input } : { name: `mcp__laneway__${name}`, input },
  });
  const words = isCodex ? ['exec', ...args, '-'] : ['-p', '--model', 'sonnet', '--allowedTools', 'mcp__laneway'];
  const drive = async (...steps: Step[]) => {
    model.play(...steps, { say: 'Done.' });
    const { code, output } = await box.start(bin, ...words, { env, stdin: 'Run these in parallel.' }).done;
    expect(code, output).toBe(0);
    return model.requests;
  };
  return { box, server, call, drive };
}

describe.each(chosen('claude', 'codex'))('$harness $version drives', (client) => {
  test('three tasks from `add` to landed through the server, and finds the skill', async () => {
    const { box, server, call, drive } = await driver(client);
    const work = IDS.flatMap((id): Step[] => [{ write: [`${id}.txt`, `made by ${id}\n`] }, { say: 'Done.' }]);
    // The second lane's agent has the user's server too, and tries to land the first.
    server.play(...work.toSpliced(2, 0, call('merge', { ids: ['a'] })));
    const verify = 'test -s $LANES_TASK.txt -a -z "$CLAUDE_PROJECT_DIR$CLAUDE_CODE_MESSAGING_TOKEN"';
    const tasks = IDS.map((id) => ({ id, paths: [`${id}.txt`], prompt: 'Write it', verify }));
    const requests = await drive(
      call('add', { tasks }),
      call('plan'),
      call('run'),
      call('wait'),
      call('diff', { id: 'b' }),
      call('merge', { all: true }),
    );

    expect(requests[0]).toMatch(/- laneway: (Run coding tasks|\(file: \w+\/laneway\/SKILL.md)/);
    expect(requests.at(-1)).toContain('+made by b');
    expect(server.requests[3]).toContain('a lane cannot land');
    expect((await box.status()).tasks).toMatchObject(IDS.map((id) => ({ id, state: 'merged' })));
    expect(box.git('ls-files', '*.txt')).toBe('a.txt\nb.txt\nc.txt');
    await until(() => box.leftovers().length === 0);
  });

  test('a run and a slow merge, which go on after it has left', async () => {
    const { box, call, drive } = await driver(client);
    const [work, check] = [box.gate('work'), box.gate('check')];
    const tasks = [
      { id: 'a', paths: 'a.txt', run: 'echo a > a.txt', verify: { run: `${check}`, at: 'merge' } },
      { id: 'b', paths: 'b.txt', run: `${work}; echo b > b.txt`, verify: 'true' },
    ];
    const requests = await drive(
      call('add', { tasks }),
      call('run', { parallel: 2 }),
      call('wait', { ids: ['a'] }),
      call('merge', { ids: ['a'] }),
    );
    expect(requests.at(-1)).toContain('The work goes on.');

    work.open();
    check.open();
    expect((await box.lanes('wait', '--json')).json.tasks).toMatchObject([{ state: 'merged' }, { state: 'ready' }]);
  });
});
