import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/config/defaults.ts';
import type { Fault, Pass } from '../../src/domain/records.ts';
import { stopAfter } from '../../src/domain/stop-rules.ts';

type Try = Partial<Fault> & { still?: boolean };

/** Why a task with nine passes stops after these, each a failed check on a changed tree unless it says otherwise. */
function reasonAfter(tries: Try[], passes = 9) {
  const history = tries.map(({ still, ...fault }, index) => ({
    startTree: 'before',
    tree: still ? 'before' : 'after',
    fault: { reason: 'verify', summary: 'The check failed.', evidence: `case ${index}`, ...fault },
  }));
  const spec = { id: 'a', title: 'a', paths: [], verify: [], after: [], passes };
  return stopAfter(history as Pass[], spec, DEFAULT_SETTINGS)?.reason ?? null;
}

const STILL = { still: true };
const CRASH = { reason: 'agent', still: true } as const;

test.each<[string, Try[], string | null]>([
  ['no pass yet', [], null],
  ['a fault that no pass can fix', [{ reason: 'review', final: true }], 'review'],
  ['two passes that change nothing', [{}, STILL, STILL], null],
  ['three that change nothing', [{}, STILL, STILL, STILL], 'stale'],
  ['a change between idle passes', [STILL, STILL, {}, STILL], null],
  ['passes that a hook kept from starting', Array(4).fill({ reason: 'setup', still: true }), null],
  ['two crashes', [CRASH, CRASH], null],
  ['three crashes, apart or not', [CRASH, {}, CRASH, CRASH], 'agent'],
  ['a time-out', [{ reason: 'timeout' }], 'timeout'],
  ['two defects in turn', [...'ababa'].map((evidence) => ({ evidence })), 'repeat'],
  ['the last pass', Array(9).fill({}), 'verify'],
])('%s', (_, tries, reason) => {
  expect(reasonAfter(tries)).toBe(reason);
});

test('a stall is named even in the last pass', () => {
  expect(reasonAfter([STILL, STILL, STILL], 3)).toBe('stale');
});

test.each([
  ['× sum 12ms', '× sum 1.5 s', '× sum 903µs'],
  ['× sum', '× sum (81ms)', '× sum'],
  ['duration_ms: 1.25', 'duration_ms: 31.9', 'duration_ms: 7'],
  ['2025-01-01T10:00:00Z down', '2025-01-01T10:04:11Z down', '2025-01-02T00:00:09Z down'],
  ['no /tmp/a1/x', 'no /var/folders/zz/T/b/x', 'no /tmp/pytest-7/x'],
  ['no tmp.Ab3dE', 'no tmp_9xQ2z', 'no tmpk2j4h1'],
  ['at 0x7f3a, pid 4', 'at 0x11b0, pid 981', 'at 0xdead, pid 77'],
  ['refused localhost:3001', 'refused localhost:4100', 'refused 127.0.0.1:9'],
  ['× a\n× b', '× b\n× a', '× a\n[…]\n× b'],
])('the same defect: %j, %j, %j', (...outputs) => {
  expect(reasonAfter(outputs.map((evidence) => ({ evidence })))).toBe('repeat');
});

test.each([
  ['9 failed', '4 failed', '1 failed'],
  ['× parses', '× prints', '× sorts'],
  ['wanted 10, got 7', 'wanted 10, got 8', 'wanted 10, got 9'],
])('progress: %j, %j, %j', (...outputs) => {
  expect(reasonAfter(outputs.map((evidence) => ({ evidence })))).toBeNull();
});
