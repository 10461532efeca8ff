import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/config/defaults.ts';
import { readText } from '../../src/config/read-text.ts';
import { parseSettings } from '../../src/config/settings.ts';
import { FIXTURES, ROOT, refusal } from './helpers.ts';

const read = (text) => parseSettings(text, 'lanes.yaml', ROOT);

test.each(['', '# nothing yet\n', '---\n', '{}', 'verify:\nretry:\nmerge: { depth: }\nreview: false\nsetup: []'])(
  '%j gives the defaults',
  (text) => {
    expect(read(text)).toStrictEqual(DEFAULT_SETTINGS);
  },
);

test('every key is read, into plain JSON', () => {
  expect(read(readText(join(FIXTURES, 'lanes.yaml')))).toStrictEqual({
    target: 'trunk',
    remote: 'upstream',
    land: 'pr',
    forge: { kind: 'gitea', url: 'https://git.example.com', repo: 'team/app' },
    holdsMs: 604_800_000,
    agent: 'quick',
    model: 'small',
    agents: {
      quick: { harness: 'claude', args: ['--effort', 'low'] },
      codex: { harness: 'codex', bin: '/opt/codex/bin/codex', model: 'large' },
      mine: { command: './agent.sh' },
    },
    verify: ['npm test', { run: 'npm run e2e', paths: ['web/'], at: 'merge' }],
    redTarget: 'wait',
    setup: { run: ['npm ci'], inputs: ['package-lock.json'] },
    env: { PORT: '$LANES_PORT' },
    protect: ['.github/'],
    parallel: 4,
    limits: { provider: 4, review: 5 },
    passes: 3,
    stale: 2,
    timeoutMs: 2_700_000,
    silenceMs: 90_000,
    lingerMs: 500,
    budget: 20,
    review: { agent: 'codex' },
    retry: { ...DEFAULT_SETTINGS.retry, agent: 0, conflict: 1, check: 1, quota: 'stop', quotaLimitMs: 7_200_000 },
    scope: 'grow',
    preflight: 'strict',
    shared: { 'CHANGELOG.md': 'union', 'package-lock.json': { regenerate: 'npm install --package-lock-only' } },
    merge: {
      strategy: 'merge',
      collisions: 'warn',
      depth: 3,
      message: '{id}: {title}',
      stage: 'reuse',
      recheck: false,
    },
    worktrees: { dir: '../app.lanes', keep: ['node_modules'] },
    hooks: { merged: ['./announce.sh'], attention: ['./notify.sh'] },
    notify: 'off',
    sandbox: { level: 'strict', write: ['/var/cache/app'], hide: ['/etc/app'], command: './wrap.sh' },
    keepAwake: false,
    retainMs: 90 * 86_400_000,
    written: { parallel: true, limits: true, retry: true },
  });
});

test.each([
  ['parallel: "4"', 'parallel', 4],
  ['setup: npm ci', 'setup', { run: ['npm ci'], inputs: [] }],
  ['setup: [a, b]', 'setup', { run: ['a', 'b'], inputs: [] }],
  ['review: true', 'review', {}],
  ['verify: true', 'verify', ['true']],
  ['target: 1.10', 'target', '1.10'],
  ['notify: desktop', 'notify', 'desktop'],
  ['retain: 0s', 'retainMs', 0],
  ['shared: { .\\docs\\: merge }', 'shared', { 'docs/': 'merge' }],
  ['worktrees: { dir: ~/lanes, keep: "*.cache" }', 'worktrees', { dir: `${homedir()}/lanes`, keep: ['*.cache'] }],
  ['sandbox: off', 'sandbox', undefined],
  ['sandbox: { level: false, write: a }', 'sandbox', undefined],
  ['sandbox: Strict', 'sandbox', { level: 'strict', write: [], hide: [] }],
  ['sandbox: true', 'sandbox', { level: 'repo', write: [], hide: [] }],
  [
    'sandbox: { write: ~/a/, hide: .env }',
    'sandbox',
    { level: 'repo', write: [`${homedir()}/a`], hide: [`${ROOT}/.env`] },
  ],
  ['limits: {}\nretry: {}', 'written', { parallel: false, limits: false, retry: false }],
])('%j is understood', (text, key, expected) => {
  expect(read(text)[key]).toStrictEqual(expected);
});

test.each([
  ['paralel: 2', 'Did you mean "parallel"?'],
  ['concurrency: 2', 'Did you mean "parallel"?'],
  ['constructor: 2', 'Unknown key "constructor"'],
  ['parallel: many', '"parallel" cannot be "many"'],
  ['parallel: -1', '1 or more'],
  ['limits: { provider: 0 }', '"limits.provider" cannot be "0"'],
  ['limits: 4', 'names with numbers'],
  ['retry: { agent: -1 }', '0 or more'],
  ['retry: { quota: wiat }', 'Did you mean "wait"?'],
  ['hooks: { run_start: x }', 'Did you mean "runStart"?'],
  ['agent: cluade', 'Did you mean "claude"?'],
  ['review: codx', 'Did you mean "codex"?'],
  ['agents: { x: { model: m } }', 'neither "command" nor "harness"'],
  ['agents: { x: { command: c, model: m } }', 'both "command" and "model"'],
  ['setup: { inputs: a }', '"setup.run" is missing'],
  ['setup: { run: a, input: b }', 'Did you mean "inputs"?'],
  ['shared: { a: ours }', 'merge, union or'],
  ['shared: { ../a: union }', 'outside the repository'],
  ['shared: { "!a": union }', 'takes paths out'],
  ['shared: { *.lock: union }', 'Put it in quotes'],
  ['merge: { message: "{titel}" }', '{id} {title} {prompt} {response} {agent}'],
  ['merge: { message: {title} }', 'a template in quotes'],
  ['worktrees: { keep: ../x }', 'inside the worktree'],
  ['sandbox: strcit', 'off, repo, strict'],
  ['sandbox: { writes: a }', 'Did you mean "write"?'],
  ['sandbox: { hide: "*.pem" }', 'no wildcard or variable'],
  ['sandbox: { write: $HOME/.npm }', 'such as ~/.npm'],
  ['silence: 600h', 'to 24d'],
  ['tasks: []', 'lanes add --file'],
])('%j is refused', async (line, expected) => {
  const message = await refusal(() => read(`stale: 3\n${line}`));
  expect(message).toMatch(/^lanes\.yaml:2: /);
  expect(message).toContain(expected);
});
