import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';

const utf16 = (text: string) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');

test('files as editors and shells save them read like the clean one', async () => {
  const box = sandbox({ files: { 'src/a.ts': '', 'src/ui/b.ts': '' } });
  const clean = 'tasks:\n  - id: "7"\n    prompt: |\n      One\n      Two\n    paths: [src/a.ts, src/ui/]\n';
  await box.lanes('add', '--file', box.write('clean.yaml', clean));
  for (const saved of [
    `\ufeff# Tasks\n\n${clean.replace('"7"', '7')}\n`.replaceAll('\n', '\r\n'),
    utf16(clean.replace('src/a.ts, src/ui/', './src/a.ts, src\\ui\\')),
    utf16(clean.replace('src/a.ts', `${box.root}/src/a.ts`)).swap16(),
  ])
    expect((await box.lanes('add', '--file', '-', '--json', { stdin: saved })).json.unchanged).toEqual(['7']);

  box.write('lanes.yaml', utf16('# Mine\n\nparallel: "4"\n'));
  expect((await box.lanes('plan', '--json')).json.parallel).toBe(4);
  expect(await box.lanes('show', '8')).toMatchObject({ code: 2, stderr: expect.stringContaining('no task "8"') });
  box.write('lanes.yaml', 'passes: 2\nparalel: 4\n');
  expect((await box.lanes('plan')).stderr).toMatch(/lanes\.yaml:2: .*Did you mean "parallel"\?/);
});

describe('a faulty file adds nothing', () => {
  let box: Sandbox;
  beforeAll(async () => {
    box = sandbox({ manual: true });
    await box.lanes('add', 'login', '--run', 'true');
  });
  afterAll(() => box.dispose());

  test.each([
    ['a misspelt key', '- id: b\n  promt: Do it', 4, 'Did you mean "prompt"?'],
    ['an unquoted glob', '- id: b\n  paths: *.md', 4, "quotes: '*.md'"],
    ['a path outside', '- id: b\n  paths: ../other/', 4, 'outside'],
    ['a duplicate id', '- id: a', 3, 'Duplicate id'],
    ['a cycle', '- { id: b, after: c }\n- { id: c, after: b }', 3, 'b → c → b'],
    ['a misspelt id', '- { id: b, after: logni }', 3, 'Did you mean "login"?'],
    ['too many patterns', `- id: b\n  paths: [${Array.from({ length: 1001 }, (_, n) => `f${n}`)}]`, 4, '1,000'],
  ])('%s', async (_, text, line, words) => {
    box.write('tasks.yaml', `- id: a\n  run: "true"\n${text}\n`);
    const { code, stderr, json } = await box.lanes('add', '--file', 'tasks.yaml', '--json');
    expect(code).toBe(2);
    expect(json.error).toMatchObject({ code: 'invalid-input', where: `tasks.yaml:${line}`, fix: expect.any(String) });
    expect(stderr).toContain(words);
  });

  test('and a mistyped id gets a suggestion', async () => {
    expect((await box.lanes('show', 'logn')).stderr).toContain('Did you mean "login"?');
    expect((await box.status()).tasks).toMatchObject([{ id: 'login' }]);
  });
});
