import { expect, test } from 'vitest';
import { fillTemplate, refill } from '../../src/engine/remote/description.ts';

const PARTS = { task: 'TASK', summary: 'SUMMARY', proof: 'PROOF' };

/** The lines of a body that a reader sees. */
const shown = (body: string) => body.split('\n').filter((line) => line && !/^<!-- \/?lanes:/.test(line));

test.each([
  ['no template', '', ['## Task', 'TASK', '## Summary', 'SUMMARY', '## Proof', 'PROOF']],
  [
    'headings for each part, with Windows line ends',
    '# What changed\r\n\r\n### How was it tested?\r\n- [ ] By hand\r\n# Motivation\r\n',
    ['# What changed', 'SUMMARY', '### How was it tested?', '- [ ] By hand', 'PROOF', '# Motivation', 'TASK'],
  ],
  [
    'a heading that asks for two parts',
    '## What and why\n',
    ['## What and why', 'TASK', '## Summary', 'SUMMARY', '## Proof', 'PROOF'],
  ],
  [
    'headings in a comment and in a code block',
    '<!--\n## Why\n-->\n```\n# tests\n```',
    ['<!--', '## Why', '-->', '```', '# tests', '```', '## Task', 'TASK', '## Summary', 'SUMMARY', '## Proof', 'PROOF'],
  ],
])('a body has each part once, given %s', (_, template, lines) => {
  expect(shown(fillTemplate(template, PARTS))).toEqual(lines);
});

test('an update replaces the parts, and keeps what people have written or removed', () => {
  const edited = `Closes #4\n${fillTemplate('', PARTS).replace(/## Proof.*/s, 'Looks good.')}`;

  const body = refill(edited.replaceAll('\n', '\r\n'), { task: 'costs $& more', summary: 'NEW', proof: 'NEW' });

  expect(shown(body.replaceAll('\r', ''))).toEqual([
    'Closes #4',
    '## Task',
    'costs $& more',
    '## Summary',
    'NEW',
    'Looks good.',
  ]);
});
