// What a run does with a harness's reports, and what it gives a harness.
import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeRules } from '../../src/agents/claude-rules.ts';
import { Git } from '../../src/git/git.ts';
import { sandbox } from '../support/sandbox.ts';
import { ANSWERING, printing } from './fake-harness.ts';

const [init, result] = ANSWERING.claude('Done.');
const hasSandbox = spawnSync('bwrap', ['--unshare-pid', '--dev-bind', '/', '/', 'true']).status === 0;

function withClaude(script: string, settings: object) {
  const box = sandbox({ settings: { agent: 'claude', verify: 'true', ...settings } });
  box.program('claude', script);
  const run = () => box.lanes('run', box.tasks([{ id: 'a', paths: 'a.txt', prompt: 'Write a.txt' }]));
  return { box, run };
}

test('a lane that fails names the refused tools, and a warning comes once in a run', async () => {
  const permission_denials = [{ tool_name: 'WebFetch', tool_input: { url: 'https://example.com' } }];
  const events = [
    { ...init, apiKeySource: 'ANTHROPIC_API_KEY' },
    { ...result, permission_denials },
  ];
  const { box, run } = withClaude(printing(events), { passes: 2, env: { CLAUDE_CODE_OAUTH_TOKEN: 'dummy' } });
  const { output } = await run();
  expect(output).toContain('No file was changed. The agent was refused: WebFetch https://example.com.');
  expect(output.match(/bills ANTHROPIC_API_KEY/g)).toHaveLength(1);
  const denied = ['WebFetch https://example.com'];
  expect((await box.task('a')).history).toMatchObject([{ denied }, { denied }]);
  expect((await box.lanes('show', 'a')).stdout).toMatch(/Pass 1.*\n {2}refused {2}WebFetch/);
});

test.runIf(hasSandbox)('under strict, an agent can write its own state, and a refused write is explained', async () => {
  const script = `touch ~/.claude/state ~/stray 2>&1\n${printing([init, result])}`;
  const { box, run } = withClaude(script, { passes: 1, sandbox: 'strict' });
  expect((await run()).output).toContain(`No file was changed (the sandbox refused a write to ${box.home}/stray;`);
  expect(box.exists(join(box.home, '.claude/state'))).toBe(true);
});

test.runIf(hasSandbox)('a command that fails on a refused write names the setting that would allow it', async () => {
  const box = sandbox({ settings: { sandbox: 'strict', passes: 1 } });
  const { output } = await box.lanes('run', box.tasks([{ id: 'a', paths: 'a.txt', run: 'touch ~/stray' }]));
  expect(output).toMatch(/failed \(agent\)\. The command failed: .*add its folder to `sandbox.write`/);
});

test("Claude Code's rules come from a commit, through links and imports, for the changed folders", async () => {
  const box = sandbox();
  symlinkSync('AGENTS.md', join(box.root, 'CLAUDE.md'));
  const commit = box.commit('Add rules', {
    'AGENTS.md': 'See @docs/style.md, and ask @someone.',
    'docs/style.md': 'Back to @../CLAUDE.md',
    'src/AGENTS.md': 'Nearby',
    'other/CLAUDE.md': 'Elsewhere',
    '.claude/rules/tests.md': 'Tests',
  });
  box.write('AGENTS.md', 'Edited');
  box.write('CLAUDE.local.md', 'Private');
  const rules = await claudeRules({ git: Git.at(box.root), commit, checkout: box.root, changed: ['src/deep/a.ts'] });
  expect(Object.fromEntries(rules)).toEqual({
    'CLAUDE.md': 'See @docs/style.md, and ask @someone.',
    'src/AGENTS.md': 'Nearby',
    '.claude/rules/tests.md': 'Tests',
    'CLAUDE.local.md': 'Private',
    'docs/style.md': 'Back to @../CLAUDE.md',
  });
});
