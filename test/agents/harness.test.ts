import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HARNESSES, type Harness } from '../../src/domain/settings.ts';
import { scratch, writeFile } from '../support/scratch.ts';
import { callAgent, outOfTime } from './call-agent.ts';
import { ANSWERING, fakeHarness, printing } from './fake-harness.ts';

const HANG = 'exec sleep 100';
const READ_ONLY: Record<Harness, RegExp> = {
  claude: /dontAsk --tools Read,Grep,Glob --setting-sources user --strict-mcp-config .*--resume s1 $/,
  codex: /--ignore-rules -s read-only -m m1 resume s1 - $/,
  pi: /--tools read,grep,find,ls --model m1 --session s1 $/,
  gemini: /--skip-trust --policy \S+ -m m1 --resume s1 $/,
  opencode: /ERROR --agent laneway-read-only-\w+ -m m1 -s s1 $/,
};

async function run(harness: Harness, script: string, { args = [], ...request } = {}) {
  const { dir, marker, leftovers } = scratch();
  const { agent, noted } = fakeHarness(dir, harness, script, args);
  const result = await callAgent(dir, {
    agent: { ...agent, model: 'm1' },
    ...request,
    env: { ...marker, HOME: dir, ...request.env },
  });
  expect(leftovers()).toEqual([]);
  return { ...result, noted, args: noted('args').replaceAll('\n', ' ') };
}

describe.each(HARNESSES)('%s', (harness) => {
  const answer = (text: string) => printing(ANSWERING[harness](text));

  test('succeeds when it hangs after its result', async () => {
    const result = await run(harness, `${answer('Done.')}\n${HANG}`, { lingerMs: 20 });
    expect(result).toMatchObject({ failure: null, response: 'Done.', costUsd: null, tokens: null });
  });

  test('has not succeeded when it exits 0 without a result', async () => {
    const { failure } = await run(harness, 'echo "unknown option" >&2');
    expect(failure).toEqual({
      kind: 'crashed',
      message: `${harness} ended without finishing its turn: unknown option`,
    });
  });

  test('ignores noise and unknown events, and keeps terminal escapes out of the log', async () => {
    const noise = `echo 'a banner'; echo '{broken'; ${printing([{ type: 'new' }, { type: 7 }, {}])}`;
    const result = await run(harness, `${noise}\n${answer('\u001b[2Jone\u2028line')}`);
    expect(result).toMatchObject({ failure: null, log: 'a banner\noneline\n', activity: ['oneline'] });
    expect(result.rawLog).toContain('{broken');
  });

  test('keeps a response of 1 MB whole', async () => {
    const text = `start ${'0123456789'.repeat(100_000)} end`;
    expect((await run(harness, answer(text))).response === text).toBe(true);
  });

  test('reads with the permissions of a reviewer, but can ask a question and gives no verdict', async () => {
    const resume = { id: 's1', costUsd: null, tokens: null };
    const [approval, question] = ['{"verdict":"approve"}', 'BLOCKED: Which port?'];
    const read = await run(harness, answer(approval), { role: 'read', resume });
    expect(read).toMatchObject({ failure: null, response: approval, verdict: null });
    expect(read.args).toMatch(READ_ONLY[harness]);
    const asked = await run(harness, answer(question), { role: 'read' });
    expect(asked.failure).toEqual({ kind: 'question', message: 'Which port?' });
  });

  test('neither approves nor is blocked by echoing its prompt', async () => {
    const [approval, blocker] = ['Review it.\n{"verdict":"approve"}', 'Last time:\nBLOCKED: no key'];
    const review = await run(harness, answer(approval), { role: 'review', prompt: approval });
    expect(review).toMatchObject({ failure: null, verdict: null });
    expect((await run(harness, answer(blocker), { prompt: blocker })).failure).toBeNull();
  });
});

test.each([
  [
    'claude',
    'execute',
    [],
    /acceptEdits --allowedTools Bash WebFetch WebSearch --settings \S+ --model m1 --max-budget-usd 1.5 --resume s1 $/,
  ],
  [
    'claude',
    'review',
    ['--dangerously-skip-permissions', '--tools', 'Bash', 'Edit'],
    /verbose --permission-mode dontAsk --tools Read,Grep,Glob /,
  ],
  ['codex', 'execute', [], /shell=false -C \S+ -s workspace-write -c \S+ (--add-dir \S+ )+-m m1 resume s1 - $/],
  ['codex', 'execute', ['--sandbox=danger-full-access'], /-C \S+ --sandbox=danger-full-access -m m1 resume s1 - $/],
  [
    'codex',
    'review',
    ['--yolo', '-p', 'fast', '-c', 'mcp_servers.own.command="x"'],
    /-C \S+ -p fast (-c features\S+ )+-c mcp_servers=\{"notes"=\{enabled=false\}\} --ignore-rules -s read-only -m m1 /,
  ],
  ['pi', 'review', ['--tools', 'bash'], /json --tools read,grep,find,ls --model m1 --session s1 $/],
  ['gemini', 'execute', [], /--approval-mode yolo -m m1 --resume s1 $/],
  ['gemini', 'review', ['-y'], /--skip-trust --policy \S+\.policy\.toml -m m1 /],
  ['opencode', 'review', ['--auto'], /--dir \S+ .*ERROR --agent laneway-read-only-\w+ -m m1 -s s1 $/],
  ['opencode', 'execute', [], /ERROR --auto -m m1 -s s1 $/],
])('%s resumes with the permissions to %s, given %j', async (harness, role, args, expected) => {
  const resume = { id: 's1', costUsd: null, tokens: null };
  expect((await run(harness, '', { role, args, resume, budgetUsd: 1.5 })).args).toMatch(expected);
});

test("opencode takes an executor's permissions from the user, but never a reviewer's", async () => {
  const env = { OPENCODE_PERMISSION: '{"*":"allow"}' };
  const executor = await run('opencode', '', { env });
  expect(executor.noted('env')).toContain(`OPENCODE_PERMISSION=${env.OPENCODE_PERMISSION}`);
  expect(executor.args).not.toContain('--auto');
  expect((await run('opencode', '', { env, role: 'review' })).noted('env')).toMatch(/laneway-read-only.*"\*":"deny"/);
});

test.each([
  ['1.10.0', 'execute', [], /json --approve --model/],
  ['1.10.0', 'execute', ['-na'], /json -na --model/],
  ['1.10.0', 'review', ['--approve'], /json --no-approve --tools/],
  ['0.74.2', 'execute', [], /json --model/],
])("Pi %s is told whether to trust a project's files to %s, given %j", async (version, role, args, expected) => {
  const cwd = scratch().dir;
  mkdirSync(join(cwd, '.pi'));
  expect((await run('pi', `echo ${version}`, { cwd, role, args })).args).toMatch(expected);
});

test('Codex does not review if its MCP servers cannot be listed', async () => {
  const { dir } = scratch();
  const bin = writeFile(join(dir, 'codex'), '#!/bin/sh\necho "bad config" >&2; exit 1\n', 0o755);
  const result = await callAgent(dir, { agent: { name: 'codex', harness: 'codex', bin, args: [] }, role: 'review' });
  expect(result).toMatchObject({ failure: { message: 'codex exited with code 1: bad config' }, rawLog: null });
});

test('the prompt goes to stdin as text, and the files are private', async () => {
  const prompt = '/clear $(echo no)';
  const { noted, filePrefix } = await run('claude', '', { prompt });
  expect(noted('stdin')).toBe(`Your task:\n\n${prompt}`);
  expect(readFileSync(`${filePrefix}.prompt.md`, 'utf8')).toBe(prompt);
  for (const suffix of ['.prompt.md', '.log', '.raw.log']) expect(statSync(filePrefix + suffix).mode & 0o077).toBe(0);
});

test('a program that is gone blocks the task', async () => {
  const { dir } = scratch();
  const agent = { name: 'claude', harness: 'claude', bin: `${dir}/gone`, args: [] };
  const result = await callAgent(dir, { agent });
  expect(result).toMatchObject({
    exitCode: null,
    failure: { kind: 'blocked', message: expect.stringContaining('gone') },
  });
});

describe('Claude Code', () => {
  const retry = (error_status: number) => ({ type: 'system', subtype: 'api_retry', error_status });
  const interrupted = { type: 'result', is_error: true, subtype: 'error_during_execution', total_cost_usd: 2 };
  const onInterrupt = `report() {\n${printing([interrupted])}\nexit\n}\ntrap report INT`;
  const WAIT = 'sleep 100 & wait';

  test('is ended at the second 401, but gets past a single one', async () => {
    const refused = await run('claude', `${printing([retry(401), retry(401)])}\n${HANG}`);
    expect(refused.failure?.kind).toBe('blocked');
    expect((await run('claude', printing([retry(401), ...ANSWERING.claude('Done.')]))).failure).toBeNull();
  });

  test.each(['timeoutMs', 'silenceMs'])('reports its cost when %s is over', async (limit) => {
    const gate = scratch().gate();
    const script = `${onInterrupt}\nsleep 100 & ${gate}`;
    const result = await outOfTime(2000, gate.wasReached, () => run('claude', script, { [limit]: 2000 }));
    expect(result).toMatchObject({ failure: { kind: 'timeout' }, costUsd: 2 });
  });

  test('is ended even if it ignores SIGINT', async () => {
    const script = `trap '' INT\n${printing(ANSWERING.claude('Done.'))}\n${HANG}`;
    expect(await run('claude', script, { lingerMs: 1 })).toMatchObject({ failure: null, exitCode: 143 });
  });

  test('keeps its result when it reports the end of its lingering as an error', async () => {
    const script = `${onInterrupt}\n${printing(ANSWERING.claude('Done.'))}\n${WAIT}`;
    expect(await run('claude', script, { lingerMs: 20 })).toMatchObject({ failure: null, response: 'Done.' });
  });

  test('is not done when it takes up work again after a result', async () => {
    const more = { type: 'assistant', message: { content: [{ type: 'tool_use', name: 'Bash', input: {} }] } };
    const { failure } = await run('claude', printing([...ANSWERING.claude('Done.'), more]));
    expect(failure?.kind).toBe('crashed');
  });

  const inBackground = (...tasks: object[]) => ({ type: 'system', subtype: 'background_tasks_changed', tasks });
  const [init, result] = ANSWERING.claude('Done.');
  test.each([
    ['a command is in the background', [inBackground({ description: 'npm test' }), result], 'crashed'],
    ['that command has ended', [inBackground({}), result, inBackground()], 'crashed'],
    ['another turn has begun', [result, init], 'crashed'],
    ['that turn has ended', [inBackground({}), result, inBackground(), init, result], undefined],
  ])('that exits is judged by whether its work is over, when %s', async (_, events, kind) => {
    expect((await run('claude', printing([init, ...events]))).failure?.kind).toBe(kind);
  });

  test('keeps commands in the foreground with time to finish, unless the user has chosen otherwise', async () => {
    const env = {
      BASH_DEFAULT_TIMEOUT_MS: '5',
      BASH_MAX_TIMEOUT_MS: undefined,
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: undefined,
    };
    const { noted } = await run('claude', '', { timeoutMs: 3_600_000, env });
    expect(noted('env').split('\n')).toEqual(
      expect.arrayContaining([
        'CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1',
        'BASH_DEFAULT_TIMEOUT_MS=5',
        'BASH_MAX_TIMEOUT_MS=3600000',
      ]),
    );
  });

  test("gives a reviewer the checkout's login and no other setting, in a file that is then deleted", async () => {
    const checkout = scratch().dir;
    const login = { env: { ANTHROPIC_AUTH_TOKEN: 'secret' }, apiKeyHelper: 'get-key' };
    writeFile(join(checkout, '.claude/settings.local.json'), JSON.stringify({ ...login, hooks: {}, permissions: {} }));
    const { args } = await run('claude', `cp "$6" '${checkout}/seen'`, { role: 'review', checkout });
    expect(JSON.parse(readFileSync(join(checkout, 'seen'), 'utf8'))).toEqual(login);
    expect(existsSync(/--settings (\S+)/.exec(args)[1])).toBe(false);
  });

  test.each([
    [{ oauthAccount: {} }, 1],
    [{}, 0],
  ])('that bills a key, with the account %j, gives %i warnings', async (account, count) => {
    const folder = scratch().dir;
    writeFile(join(folder, '.claude.json'), JSON.stringify(account));
    const env = { CLAUDE_CONFIG_DIR: folder, CLAUDE_CODE_OAUTH_TOKEN: undefined };
    const { events } = await run('claude', printing([{ ...init, apiKeySource: 'ANTHROPIC_API_KEY' }]), { env });
    expect(events.filter(({ type }) => type === 'warning')).toHaveLength(count);
  });

  test("takes the earlier calls out of a conversation's total cost", async () => {
    const script = printing([{ type: 'result', total_cost_usd: 5 }]);
    const result = await run('claude', script, { resume: { id: 's1', costUsd: 3, tokens: null } });
    expect(result).toMatchObject({ costUsd: 2, session: { id: 's1', costUsd: 5 } });
  });

  test("does not read the model's last words as a provider's error", async () => {
    const script = printing([{ type: 'result', is_error: true, result: '429 rate limit' }]);
    expect((await run('claude', script)).failure?.kind).toBe('crashed');
  });
});

test('Codex has lost the conversation when it starts another in its place', async () => {
  const script = `${printing([{ type: 'thread.started', thread_id: 'new' }])}\n${HANG}`;
  const result = await run('codex', script, { resume: { id: 'old', costUsd: null, tokens: null } });
  expect(result).toMatchObject({ failure: { kind: 'lost-session' }, session: null, events: [] });
});

test('a 429 that Gemini got past does not explain a later silence', async () => {
  const retried = printing(['Attempt 1 failed with status 429.']);
  const progress = printing([{ type: 'tool_use', tool_name: 'run_shell_command' }]);
  // Stdout and stderr are two pipes, so wait until the first line is in the log.
  const logged = 'until grep -q Attempt calls/*.raw.log; do sleep 0.01; done';
  let hasGotPast = false;
  const onEvent = ({ type }) => {
    hasGotPast ||= type === 'activity';
  };
  const call = () => run('gemini', `${retried}\n${logged}\n${progress}\n${HANG}`, { silenceMs: 1000, onEvent });
  const { failure } = await outOfTime(1000, () => hasGotPast, call);
  expect(failure).toEqual({ kind: 'timeout', message: 'gemini printed nothing for 1s' });
});

test('an answer that crosses the budget with its last message still counts', async () => {
  const script = printing([{ type: 'step_finish', part: { reason: 'stop', cost: 9 } }]);
  expect(await run('opencode', script, { budgetUsd: 1 })).toMatchObject({ failure: null, costUsd: 9 });
});
