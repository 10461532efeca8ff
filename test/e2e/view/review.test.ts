import { expect, test } from 'vitest';
import { githubRepository } from '../../support/github.ts';
import { project } from '../loop/project.ts';
import { makeReady, succeeds, TEN_LINES } from '../merge/helpers.ts';
import { teamOn, writes } from '../team/helpers.ts';
import { inTerminal } from './terminal.ts';

/** On a slow machine, a diff's lines can show before git has ended. */
const WHOLE = /^(?!.*reading…)/s;

test('three lanes are reviewed from the keyboard: one is answered, one lands, and one is sent back', async () => {
  const box = project(
    {
      asks: { does: `[ $CALL = 1 ] && result '{"blocked":"Which database?"}' || work answered` },
      good: { does: 'work landed-work' },
      rough: {
        does: `if [ $CALL = 1 ]; then work first-work; echo "retries = 3" >> rough/old; else echo polished > rough/new; fi`,
      },
    },
    { files: { 'rough/old': TEN_LINES } },
  );
  await box.run();
  const size = { columns: 80, rows: 24 };
  const evening = inTerminal(box, ['watch'], size);
  await evening.shows('3 need you');
  evening.press('G', 'D');
  await evening.shows(WHOLE, '+first-work');
  evening.press('.', 'C');
  await evening.shows('rough/old:11');
  evening.enter('Make it $(five)');
  await evening.shows('1 comment unsent');
  evening.press('q');
  await evening.ended();

  const view = inTerminal(box, ['watch'], size);
  await view.shows('✎ 1 unsent');
  view.press('D');
  await view.shows('It asks: Which database?');
  view.press('t');
  await view.shows('Answer asks');
  view.enter('SQLite');
  await view.shows(WHOLE, '+landed-work');
  view.press('m');
  await view.shows(WHOLE, '+first-work', '✎ Make it $(five)', '1/3 landed', '! next for you');
  view.press('S');
  await view.shows('+answered');
  await box.until(async () => (await box.task('rough')).passes === 2);
  await view.shows('! next for you');
  view.press('!');
  const unread = await view.shows(WHOLE, 'Since you read it: 1 file', '+polished', '✓ ready');
  expect(unread).not.toMatch(/first-work|retries|landed-work|unsent/);

  expect(box.git('show', 'main:good/file')).toBe('landed-work');
  expect(box.git('show', 'lanes/rough:good/file')).toBe('landed-work');
  expect(box.prompt('asks', 2)).toContain('Answer: SQLite');
  expect(box.prompt('rough', 2)).toMatch(/rough\/old:11\s+```\s+retries = 3\s+```\s+Make it \$\(five\)/);
  expect(box.calls('rough')).toHaveLength(2);
});

test('a line is opened in the editor, and the edit is checked and submitted', async () => {
  const forge = await githubRepository();
  const { box, colleague } = await teamOn(forge, { files: { 'a.txt': TEN_LINES } });
  await makeReady(box, writes('a'));
  box.program('editor', 'echo "$1 $2" >> "$3"');
  const view = inTerminal(box, ['watch'], { env: { EDITOR: 'editor --wait' } });
  await view.shows('1 needs you');
  view.press('D');
  await view.shows(WHOLE, '+call 1');
  view.press('e');
  await view.shows('+--wait +11', 'Edited: its checks no longer count');
  view.press('v');
  await view.shows('a is ready.');
  view.press('P');
  await view.shows('Submitted a.', '↑ #1');

  expect(colleague.read((await forge.pulls())[0].head.ref, 'a.txt')).toContain('--wait +11');
  const { needsYou } = (await succeeds(box, 'report', '--json')).json;
  expect(needsYou).toMatchObject([{ id: 'a', why: 'pull-request', next: 'lanes merge a' }]);
});
