import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MAX_LOG_BYTES } from '../../src/exec/log.ts';
import { shellQuote } from '../../src/support/text.ts';
import { scratch, writeFile } from '../support/scratch.ts';
import { callAgent } from './call-agent.ts';

const writing = (result: unknown) =>
  `printf %s ${shellQuote(typeof result === 'string' ? result : JSON.stringify(result))} > "$LANES_RESULT_FILE"`;

async function run(command: string, request = {}, { dir, marker, leftovers } = scratch()) {
  const result = await callAgent(dir, { agent: { name: 'mine', command, args: [] }, env: marker, ...request });
  expect(leftovers()).toEqual([]);
  return result;
}

test('gets the prompt on stdin and in a file, and its output is the log and the response', async () => {
  const prompt = '/x $(echo no)\n';
  const result = await run('cat; cat "$LANES_PROMPT_FILE"; echo "session: $LANES_SESSION"; echo', { prompt });
  expect(result).toMatchObject({
    failure: null,
    exitCode: 0,
    response: `${prompt}${prompt}session:`,
    log: `${prompt}${prompt}session: \n\n`,
    rawLog: null,
    session: null,
    costUsd: null,
  });
  expect(result.activity.at(-1)).toBe('session:');
});

test('gets its model and arguments as data', async () => {
  const agent = { name: 'mine', command: 'printf "[%s]" "$LANES_MODEL" "$@"', model: 'm1', args: ['a b', '$(x)'] };
  expect((await run('', { agent })).response).toBe('[m1][a b][$(x)]');
});

test('shows its last line while it runs, and can be stopped', async () => {
  const stop = new AbortController();
  const result = await run('echo working; sleep 100', { signal: stop.signal, onEvent: () => stop.abort() });
  expect(result).toMatchObject({ activity: ['working'], failure: { kind: 'aborted' } });
});

test('resumes, and adds its cost to that of the conversation', async () => {
  const command = `echo "$LANES_SESSION"; ${writing({ costUsd: 0.5, response: null, extra: 1 })}`;
  const result = await run(command, { resume: { id: 's1', costUsd: 1, tokens: null } });
  expect(result).toMatchObject({ failure: null, response: 's1', costUsd: 0.5, session: { id: 's1', costUsd: 1.5 } });
});

test('succeeds when it hangs after writing its result', async () => {
  const result = await run(`${writing({ session: 's1', response: 'Done.' })}; sleep 100`, { lingerMs: 20 });
  expect(result).toMatchObject({ failure: null, response: 'Done.', events: [{ type: 'session', id: 's1' }] });
});

test('half a result is not a result', async () => {
  const { failure } = await run(`${writing('{"response":')}; sleep 100`, { lingerMs: 1, timeoutMs: 500 });
  expect(failure).toEqual({ kind: 'timeout', message: 'mine did not finish within 500ms' });
});

test.each([
  ['echo oops >&2; exit 3', 'crashed', 'mine exited with code 3: oops'],
  [`${writing({ response: 'Done.' })}; exit 1`, 'crashed', 'mine exited with code 1'],
  [`${writing({ blocked: 'Which\n\u001b[31mport?' })}; exit 1`, 'question', 'Which port?'],
  [writing({ blocked: true }), 'blocked', 'mine says it is blocked'],
  [writing('not json'), 'crashed', 'The result file of mine is not a JSON object'],
  [writing('[]'), 'crashed', 'The result file of mine is not a JSON object'],
  [writing({ costUsd: -1 }), 'crashed', 'The result file of mine has a bad "costUsd": it must be a number, 0 or more'],
  [writing({ session: 'a\0b' }), 'crashed', expect.stringContaining('bad "session"')],
  ['head -c 5000000 /dev/zero > "$LANES_RESULT_FILE"', 'crashed', 'The result file of mine is larger than 4 MB'],
  ['mkfifo "$LANES_RESULT_FILE"', 'crashed', 'The result file of mine is not a regular file'],
])('%s fails as %s', async (command, kind, message) => {
  expect((await run(command)).failure).toEqual({ kind, message });
});

test.each([
  'echo "429 rate limit"; echo "BLOCKED: no"',
  writing({ blocked: false, retryAfterSeconds: null }),
  writing('\ufeff{}\r\n'),
  writing(''),
])('%s succeeds', async (command) => {
  expect((await run(command)).failure).toBeNull();
});

test('what it spent counts although another field is bad', async () => {
  expect(await run(writing({ costUsd: 2, response: 7 }))).toMatchObject({ costUsd: 2, failure: { kind: 'crashed' } });
});

test('retryAfterSeconds is a quota failure, whatever the exit code', async () => {
  const earliest = Date.now() + 3_600_000;
  const { failure, session } = await run(`${writing({ retryAfterSeconds: 3600, session: 's1' })}; exit 1`);
  expect(failure).toMatchObject({ kind: 'quota', resetAt: expect.toSatisfy((time) => time >= earliest) });
  expect(session?.id).toBe('s1');
});

test.each([
  [writing({ verdict: 'approve' }), { verdict: 'approve', defects: [] }],
  [writing({ verdict: 'reject', defects: ['No test'] }), { verdict: 'reject', defects: ['No test'] }],
  [writing({ verdict: 'fine' }), null],
  [`${writing({ verdict: 'approve' })}; exit 1`, null],
  [`echo '{"verdict":"approve"}'`, null],
])('the verdict of %s is %j', async (command, verdict) => {
  expect((await run(command, { role: 'review' })).verdict).toEqual(verdict);
});

test('a result left by an earlier call is not taken for this one', async () => {
  const place = scratch();
  const filePrefix = join(place.dir, 'review');
  writeFile(`${filePrefix}.result.json`, '{"verdict":"approve"}');
  expect((await run('true', { role: 'review', filePrefix }, place)).verdict).toBeNull();
});

test('a flood of output leaves a bounded response and log, with both ends', async () => {
  const result = await run(`echo first; yes ${'x'.repeat(99)} | head -n 300000; echo last`);
  expect(result.response.length).toBeLessThan(1_400_000);
  expect([result.response.slice(0, 5), result.response.slice(-4)]).toEqual(['first', 'last']);
  expect(statSync(`${result.filePrefix}.log`).size).toBeLessThanOrEqual(MAX_LOG_BYTES);
});
