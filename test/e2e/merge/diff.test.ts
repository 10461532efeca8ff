import { expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { shellQuote } from '../../../src/support/text.ts';
import { inTerminal } from '../view/terminal.ts';
import { adds, makeReady, paste, project, replaceLine, succeeds, TEN_LINES } from './helpers.ts';

test("into a pipe it is the patch that gives the lane's tree, whatever the files and git's settings", async () => {
  const files = { 'crlf.txt': 'one\r\n', 'old.txt': TEN_LINES, 'gaps.txt': 'a\n\nb\n', tool: 'true\n' };
  const box = project({ files: { ...files, '.gitattributes': '*.txt diff=upper\n' } });
  const settings = ['diff.noprefix=true', 'color.ui=always', 'diff.upper.textconv=wc', 'diff.external=false'];
  for (const setting of [...settings, 'diff.suppressBlankEmpty=true']) box.git('config', ...setting.split('='));
  const run = [
    String.raw`printf 'two\r\n\033]0;hidden\007 \342\200\256\n' >> crlf.txt`,
    String.raw`printf 'caf\351' > latin1.txt; printf '\0\1\377' > binary`,
    'mv old.txt "new name.txt"; echo c >> gaps.txt; chmod +x tool; ln -s tool link; touch empty',
  ].join('\n');
  await makeReady(box, { id: 'a', paths: '**', run });
  const tree = box.git('rev-parse', 'lanes/a^{tree}');
  const applied = async () => {
    const { code, output } = await paste(box, 'FORCE_COLOR=1 lanes diff a | git apply --index');
    expect(code, output).toBe(0);
    return box.git('write-tree');
  };
  expect(await applied()).toBe(tree);

  box.git('reset', '--hard');
  await succeeds(box, 'merge', 'a');
  box.git('switch', '--detach', 'HEAD~');
  expect(await applied()).toBe(tree);
});

test('--stat gives real names, and lists a rename under both of them', async () => {
  const box = project({ files: { 'old "name"': TEN_LINES } });
  box.git('config', 'diff.renames', 'copies');
  const lane = (await succeeds(box, 'open', 'a', '--paths', '**')).stdout.trim();
  const names = [' both ends ', '"quoted"', 'a => b', 'back\\101slash', 'new\nline', 'tab\there', 'é "修复" 😀'];
  for (const name of names) box.write(`${lane}/${name}`, 'one\ntwo\n');
  box.write(`${lane}/bi\tnary`, '\0');
  box.git('mv', 'old "name"', 'renamed {é}', { cwd: lane });

  const { files } = (await succeeds(box, 'diff', 'a', '--stat', '--json')).json;
  const expected = [
    ...names.map((path) => ({ path, added: 2, removed: 0, binary: false })),
    { path: 'bi\tnary', added: 0, removed: 0, binary: true },
    { path: 'old "name"', added: 0, removed: 10, binary: false },
    { path: 'renamed {é}', added: 10, removed: 0, binary: false },
  ];
  expect(new Set(files)).toEqual(new Set(expected));
  const { stdout, stderr } = await succeeds(box, 'diff', 'a', '--stat');
  expect(stderr).toBe('');
  for (const name of ['"quoted"', 'old "name"', 'é "修复" 😀', 'back\\101slash', 'new<U+000A>line'])
    expect(stdout).toContain(`  ${name}\n`);
});

test('--stat reports a git that fails without a word', async () => {
  const box = project();
  await makeReady(box, adds('a'));
  box.program('git', `case "$*" in *--numstat*) exit 1 ;; esac; exec ${shellQuote(findProgram('git') ?? '')} "$@"`);
  const { code, stderr } = await box.lanes('diff', 'a', '--stat');
  expect(code).toBe(1);
  expect(stderr).toContain('git diff failed');
});

test('a patch larger than the heap is streamed, and a reader may leave early', async () => {
  const box = project();
  const lane = (await succeeds(box, 'open', 'big', '--paths', 'big.txt')).stdout.trim();
  box.write(`${lane}/big.txt`, `${'x'.repeat(99)}\n`.repeat(500_000));
  const counted = await paste(box, 'NODE_OPTIONS=--max-old-space-size=40 lanes diff big | grep -c ^+x');
  expect(counted.stdout.trim()).toBe('500000');
  const cut = await paste(box, '{ lanes diff big; echo "exit $?" >&2; } | head -n 1');
  expect(cut).toMatchObject({ stdout: 'diff --git a/big.txt b/big.txt\n', stderr: 'exit 0\n' });
});

test('on a terminal, control characters are spelt out', async () => {
  const box = project();
  await makeReady(box, { id: 'a', paths: 'a.txt', run: String.raw`printf '\033]0;hidden\007 \342\200\256\n' > a.txt` });
  const terminal = inTerminal(box, ['diff', 'a']);
  expect((await terminal.ended()).text).toContain('+<U+001B>]0;hidden<U+0007> <U+202E>');
  terminal.close();
});

test('--unread leaves out what was read and what the target brought in, also after a conflict', async () => {
  const box = project({
    files: { 'a.txt': TEN_LINES, 'b.txt': 'b\n' },
    settings: { agent: 'a', agents: { a: { command: 'agent' } } },
  });
  const unread = async () => (await succeeds(box, 'diff', 'a', '--unread')).stdout.match(/^[-+](?![-+]{2}).*/gm) ?? [];
  const pass = async (script: string, ...command: string[]) => {
    box.program('agent', script);
    await succeeds(box, ...command);
    if (command[0] === 'retry') await succeeds(box, 'run');
  };
  const cheats = `${box.precompiledCommand} diff a --mark-read 2> "$HOME/refusal"`;
  await pass(
    `${replaceLine('a.txt', '1', 'one')}; echo lane > b.txt; ${cheats}; true`,
    'run',
    box.tasks([{ id: 'a', paths: '*.txt', prompt: 'Do it' }]),
  );
  expect(box.read(`${box.home}/refusal`)).toContain('a lane cannot mark');
  expect(await unread()).toEqual(['-1', '+one', '-b', '+lane']);
  expect((await succeeds(box, 'diff', 'a', '--mark-read')).stdout).toContain('+one');
  expect(await unread()).toEqual([]);

  box.commit('By a colleague', { 'a.txt': TEN_LINES.replace('10', 'ten'), 'b.txt': 'target\n', 'c.md': 'new\n' });
  await pass(`${replaceLine('a.txt', '5', 'five')}; echo both > b.txt`, 'retry', 'a', '--note', 'More');
  const lines = (await unread()).filter((line) => !/^-[<=>]{7}/.test(line));
  expect(lines).toEqual(['-5', '+five', '-target', '-lane', '+both']);
});

test('a version that was read and that git has pruned makes everything unread', async () => {
  const box = project();
  const lane = (await succeeds(box, 'open', 'a', '--paths', 'a.txt')).stdout.trim();
  box.write(`${lane}/a.txt`, 'one\n');
  expect((await succeeds(box, 'diff', 'a', '--unread', '--mark-read')).stdout).toContain('+one');
  box.write(`${lane}/a.txt`, 'one\ntwo\n');
  box.git('prune', '--expire=now');
  expect((await succeeds(box, 'diff', 'a', '--unread')).stdout).toContain('+one\n+two');
});
