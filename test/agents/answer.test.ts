import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answerInstructions, blockerIn, verdictIn } from '../../src/agents/answer.ts';

const AGENT = { name: 'pi', harness: 'pi', bin: 'pi', args: [] };
const APPROVE = '{"verdict": "approve", "defects": []}';
const approval = { verdict: 'approve', defects: [] };
const rejection = (...defects: string[]) => ({ verdict: 'reject', defects });

test.each([
  [APPROVE, approval],
  [`All is well.\n\`\`\`json\n${APPROVE}\n\`\`\`\n`, approval],
  ['Verdict: {"verdict":"APPROVE"}', approval],
  [`First I thought ${APPROVE}, but:\n{"defects":["a } b"],"verdict":"reject"}`, rejection('a } b')],
  [JSON.stringify(rejection(APPROVE)), rejection(APPROVE)],
  ['{"verdict":"reject","defects":[{"verdict":"approve"}]}', rejection('{"verdict":"approve"}')],
  ['{"verdict":"reject","defects":"No \\u001b[1mtest"}', rejection('No test')],
  [`${APPROVE} is what I would say if it had tests.`, null],
  ['{"verdict":"reject","example":{"verdict":"approve"}', null],
  ['{"example":{"verdict":"approve"}}', null],
  ['{"verdict":"approve with changes"}', null],
  ['{"verdict":"approve","defects":3}', null],
  ['I approve.', null],
  ['', null],
])('the verdict in %j is %j', (response, verdict) => {
  expect(verdictIn(response, 'Review this.')).toEqual(verdict);
});

test.each([
  ['I tried.\nBLOCKED: no login', 'no login'],
  ['**BLOCKED:** which port?', 'which port?'],
  ['**BLOCKED: which port?**', 'which port?'],
  ['BLOCKED: no login\nThen I found one.', null],
  ['The log says BLOCKED: by the firewall', null],
  ['BLOCKED: none', null],
  ['`BLOCKED: <why>`', null],
  ['BLOCKED:', null],
])('the blocker in %j is %j', (response, why) => {
  expect(blockerIn(response, 'Do this.')).toBe(why);
});

test('an answer counts although the prompt quotes it', () => {
  const prompt = `The diff:\n+${APPROVE}\nLast time:\nBLOCKED: no key\nNow answer.`;
  expect(verdictIn(APPROVE, prompt)).toEqual(approval);
  expect(verdictIn(`Looks right.\n${APPROVE}`, prompt)).toEqual(approval);
  expect(blockerIn('Still none.\nBLOCKED: no key', prompt)).toBe('no key');
});

test('a prompt that is echoed, whole or up to any line, is never an answer', () => {
  const line = fc.oneof(fc.constantFrom(APPROVE, 'BLOCKED: no key', '```', '```json', ''), fc.string());
  const instructions = fc.constantFrom(answerInstructions(AGENT, 'review'), answerInstructions(AGENT, 'execute'));
  const intro = fc.constantFrom('', 'You wrote:\n');
  const echoes = fc.property(fc.array(line), instructions, intro, fc.nat(), (body, last, before, cut) => {
    const lines = ['# The task that this lane has to carry out, in full detail', ...body, last];
    const echo = `${before}${lines.slice(0, 1 + (cut % lines.length)).join('\n')}`.trim();
    expect([verdictIn(echo, lines.join('\n')), blockerIn(echo, lines.join('\n'))]).toEqual([null, null]);
  });
  fc.assert(echoes, { seed: 1, numRuns: 1000 });
});

test('a reader is told how to ask a question, as an executor is', () => {
  expect(answerInstructions(AGENT, 'read')).toBe(answerInstructions(AGENT, 'execute'));
});

test('a custom agent is told to use its result file', () => {
  for (const role of ['execute', 'review'] as const) {
    expect(answerInstructions({ name: 'mine', command: 'x', args: [] }, role)).toContain('LANES_RESULT_FILE');
    expect(answerInstructions(AGENT, role)).not.toContain('LANES_RESULT_FILE');
  }
});
