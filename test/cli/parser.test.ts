import { expect, test } from 'vitest';
import { parseArguments } from '../../src/cli/parser.ts';

async function parse(line: string | string[]) {
  const invocation = await parseArguments(typeof line === 'string' ? line.split(' ') : line);
  return { ...invocation, ...invocation?.args };
}

test.each([
  ['show help', { id: 'help' }],
  ['show 007', { id: '007' }],
  ['show --json true', { id: 'true', json: true }],
  ['merge --all=false false 1e3 0x10 help', { ids: ['false', '1e3', '0x10', 'help'], all: false }],
  ['status --json --json=false', { json: false }],
  ['merge', { ids: [] }],
  ['add a --prompt help', { prompt: 'help' }],
  ['add a --prompt -x --title 007 --run true', { prompt: '-x', title: '007', run: 'true' }],
  [['add', 'a', '--prompt', '- one\n--two=2'], { prompt: '- one\n--two=2' }],
  [['add', 'a', '--prompt', '"a" "b"', '--paths', "'c'"], { prompt: '"a" "b"', paths: ["'c'"] }],
  [['add', 'a', '--title', '', '--after', ''], { title: '', after: [''] }],
  ['add a --prompt=--paths', { prompt: '--paths' }],
  ['add a --args --model --args big', { args: ['--model', 'big'] }],
  ['add --paths=a login', { id: 'login', paths: ['a'] }],
  ['add login --paths=a b --paths 1.10 --paths=-c', { id: 'login', paths: ['a', 'b', '1.10', '-c'] }],
  ['add a --review --verify x --verify y', { review: '', verify: ['x', 'y'] }],
  ['add a --no-review', { review: false }],
  ['add --file -', { file: '-' }],
  ['run - --parallel=2 --parallel 4', { file: '-', parallel: 4, merge: false }],
  ['plan --file a.yaml', { file: 'a.yaml' }],
  [['split', '- a list'], { goal: '- a list' }],
  ['logs -f a', { id: 'a', follow: true }],
  ['-C status --json show a', { folder: 'status', json: true, id: 'a' }],
  ['show a -C 007', { folder: '007', id: 'a' }],
  ['open a --paths b -- sh --help 1', { paths: ['b'], rest: ['sh', '--help', '1'] }],
])('reads %j', async (line, expected) => {
  expect(await parse(line)).toMatchObject(expected);
});

test.each([
  ['run --parallel 0', 'whole number from 1 up, and is "0"'],
  ['run --parallel -1', 'and is "-1"'],
  ['run --parallel many', 'and is "many"'],
  ['run --parallel', '--parallel needs a value'],
  ['run --paralel 2', 'Unknown flag --paralel. Did you mean "--parallel"?'],
  ['run -merge', 'Did you mean "--merge"?'],
  ['run --merge=no', '--merge takes no value'],
  ['add a --prompt --paths b', 'write --prompt=--paths'],
  ['add a --prompt b --paths', '--paths needs a value'],
  ['add a --no-prompt', 'Unknown flag --no-prompt'],
  ['add a --id b', 'Unknown flag --id'],
  ['add a --verify npm test', '"test" is one argument too many'],
  ['add a --verify test -- auth', 'takes no words after "--"'],
  ['show -x', 'Unknown flag -x'],
  ['claim a', 'An argument is missing: lanes claim <id> <paths..>'],
  ['stat', 'Did you mean "status"?'],
  ['stauts', 'Did you mean "status"?'],
  ['-C', '-C needs a value'],
  ['--verison', 'Did you mean "--version"?'],
])('refuses %j', async (line, message) => {
  await expect(parse(line)).rejects.toMatchObject({
    message: expect.stringContaining(message),
    fix: expect.stringContaining('--help'),
    exitCode: 2,
  });
});
