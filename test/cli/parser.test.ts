import { afterEach, expect, test, vi } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { parseArguments } from '../../src/cli/parser.ts';

async function parse(line: string | string[]) {
  const invocation = await parseArguments(typeof line === 'string' ? line.split(' ') : line);
  return { ...invocation, ...invocation?.args };
}

afterEach(() => vi.restoreAllMocks());

// Laneway 0.1 read each of these lines in the same way.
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
  ['open a -- true help - --x=1 007', { rest: ['true', 'help', '-', '--x=1', '007'] }],
  ['status --', { rest: [] }],
  ['show completion', { id: 'completion' }],
  ['show show', { id: 'show' }],
  [['show', ''], { id: '' }],
  ['merge --all true', { ids: ['true'], all: true }],
  ['logs -f false', { id: 'false', follow: true }],
  ['logs a -f=false', { follow: false }],
  ['status --json --no-json', { json: false }],
  ['run --merge=true --no-detach', { merge: true, detach: false }],
  ['--merge --parallel=2 run a.yaml', { file: 'a.yaml', merge: true, parallel: 2 }],
  ['-f logs a', { id: 'a', follow: true }],
  ['-C=a status -C b', { folder: 'b' }],
  ['-C help status', { folder: 'help' }],
  ['status -C -x', { folder: '-x' }],
  ['claim 1e3 007 - true', { id: '1e3', paths: ['007', '-', 'true'] }],
  ['add a --prompt one --prompt two', { prompt: 'two' }],
  ['add a --prompt=x=y --run=true --title=', { prompt: 'x=y', run: 'true', title: '' }],
  ['add a --prompt --paths=b', { prompt: '--paths=b' }],
  [['add', 'a', '--prompt', '--json is broken'], { prompt: '--json is broken' }],
  ['add a --paths="b" --review=\'c\' --title="d"', { paths: ['"b"'], review: "'c'", title: '"d"' }],
  ['add a --paths b - help --after true', { paths: ['b', '-', 'help'], after: ['true'] }],
  ['add a --args --help --args -- --args --json', { args: ['--help', '--', '--json'], json: false }],
  ['start a --args --merge=no --args --no-prompt', { args: ['--merge=no', '--no-prompt'], merge: false }],
  ['add a --review=', { review: '' }],
  ['add a --review codex', { review: 'codex' }],
  ['open --title t --paths=a login --after=b c', { id: 'login', paths: ['a'], after: ['b', 'c'] }],
  ['start --merge login --paths=a b', { id: 'login', paths: ['a', 'b'] }],
  ['run --only=a tasks.yaml', { only: ['a'], file: 'tasks.yaml' }],
  ['run --file tasks.yaml --only=a b', { only: ['a', 'b'], file: 'tasks.yaml' }],
  ['run --file=- --budget .5', { file: '-', budget: 0.5 }],
  ['plan --file -x', { file: '-x' }],
])('reads %j', async (line, expected) => {
  expect(await parse(line)).toMatchObject(expected);
});

test.each([
  ['run --parallel 0', 'whole number from 1 up, and is "0"'],
  ['run --parallel -1', 'and is "-1"'],
  ['run --parallel many', 'and is "many"'],
  ['run --parallel', '--parallel needs a value'],
  ['run --paralel 2', 'Unknown argument: paralel. Did you mean "--parallel"?'],
  ['run -merge', 'Unknown arguments: m, e, r, g'],
  ['run --maxPasses 2', 'Did you mean "--max-passes"?'],
  ['run a.yaml --file b.yaml', 'Give only one task file'],
  ['run --file a.yaml --file b.yaml', 'Give only one task file'],
  ['run --file=', '--file needs a value'],
  ['run --only=a b c', 'Unknown argument: c'],
  ['add a --prompt --help', 'write --prompt=--help'],
  ['add a --prompt -- b', 'write --prompt=--'],
  ['add a --no-paths', 'Unknown flag --no-paths'],
  ['show a help', 'Unknown argument: help.'],
  ['merge --ids a', 'Unknown flag --ids'],
  ['nonesuch --help', 'There is no command "nonesuch"'],
  ['help nonesuch', 'There is no command "nonesuch"'],
  ['run --merge=no', '--merge takes no value'],
  ['add a --prompt --paths b', 'write --prompt=--paths'],
  ['add a --prompt b --paths', '--paths needs a value'],
  ['add a --no-prompt', 'Unknown flag --no-prompt'],
  ['add a --id b', 'Unknown flag --id'],
  ['add a --verify npm test', 'Unknown argument: test. Quote text that has spaces.'],
  ['add a --verify test -- auth', 'takes no words after "--"'],
  ['show a -x', 'Unknown argument: x'],
  ['claim a', 'An argument is missing: lanes claim <id> <paths..>'],
  ['statsu', 'There is no command "statsu". Did you mean status?'],
  ['-C', '-C needs a value'],
  ['--verison', 'Did you mean "--version"?'],
])('refuses %j', async (line, message) => {
  await expect(parse(line)).rejects.toMatchObject({
    message: expect.stringContaining(message),
    fix: expect.stringContaining('--help'),
    exitCode: 2,
  });
});

test.each([
  [[], 'lanes <command> [options]'],
  ['help', 'lanes <command> [options]'],
  ['help help', 'lanes <command> [options]'],
  ['--json', 'lanes <command> [options]'],
  ['-h', 'lanes <command> [options]'],
  ['help show', 'lanes show <id>'],
  ['-C a help show b', 'lanes show <id>'],
  ['--help drop', 'lanes drop <ids..>'],
  ['drop a -h', 'lanes drop <ids..>'],
  ['run --parallel 0 --help', 'lanes run [file]'],
  ['--version', manifest.version],
  ['drop a --version', manifest.version],
])('%j runs nothing, and prints %j', async (line, firstLine) => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  expect(await parse(line)).toEqual({});
  expect(write).toHaveBeenCalledOnce();
  expect(String(write.mock.calls[0][0]).split('\n')[0]).toBe(firstLine);
});
