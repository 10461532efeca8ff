import { expect, test } from 'vitest';
import { attachCommand } from '../../src/agents/attach.ts';
import type { Harness } from '../../src/domain/settings.ts';

test.each<[Harness, string[], RegExp]>([
  ['claude', ['--max-turns', '80', '--settings', 'own.json'], /^--settings own.json --model m1 --resume=-x$/],
  [
    'codex',
    ['--skip-git-repo-check', '-p', 'fast', '--color=never'],
    /^resume (-c \S+ )+-C \/lane -p fast -m m1 -- -x$/,
  ],
  ['pi', ['--session-dir', '/own'], /^--session-dir \/own --model m1 --session -x$/],
  ['gemini', ['-e', 'none'], /^--skip-trust -e none -m m1 --resume=-x$/],
  ['opencode', ['--variant', 'high', '--agent', 'own'], /^\/lane --agent own -m m1 --session=-x$/],
])('%s is given the session as text, and those of %j that its interface takes', (harness, args, expected) => {
  const command = attachCommand({ name: 'own', harness, bin: '/opt/own', model: 'm1', args }, '-x', '/lane');
  expect(command[0]).toBe('/opt/own');
  expect(command.slice(1).join(' ')).toMatch(expected);
});

test('a custom agent has no interface to attach to', () => {
  expect(attachCommand({ name: 'mine', command: 'x', args: [] }, 's1', '/lane')).toBeUndefined();
});
