import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';

const ODD_ID = 'x$(true>ran)`id`*';
const zsh = findProgram('zsh');
let box: Sandbox;

const currentScript = (shell: string) => join(box.home, `script.${shell}`);
/** As Laneway 0.1 printed it, and as users have it in their start-up files. */
const savedScript = (shell: string) => join(import.meta.dirname, `../../cli/saved-completion/0.1.${shell}`);

beforeAll(async () => {
  box = sandbox({ manual: true });
  box.program('lanes', `exec ${box.precompiledCommand} "$@"`);
  await box.lanes('add', '--file', box.tasks(['login', 'logout', 'api:v2', ODD_ID].map((id) => ({ id, run: 'true' }))));
  for (const shell of ['bash', 'zsh']) box.write(currentScript(shell), (await box.lanes('completion', shell)).stdout);
});
afterAll(() => box.dispose());

describe.each([
  ['the current script', currentScript],
  ['a script saved from 0.1', savedScript],
])('%s', (_, scriptFor) => {
  /** Calls the function as bash does on Tab, and returns the words that bash would read from what it offers. */
  async function offered(line: string, options = {}) {
    const words = line.match(/"[^"]*"|:|[^ :]+|(?<= )$/g) ?? [];
    const script = `. "$1"; COMP_LINE=$2; COMP_POINT=\${#2}; COMP_WORDS=("\${@:3}"); COMP_CWORD=$(($# - 3))
      spec=$(complete -p lanes); name=\${spec##*-F }; \${name% *} lanes "\${2##*[ :]}"
      eval "printf '%s\\n' \${COMPREPLY[*]}"`;
    const { stdout, stderr } = await box.start('bash', '-c', script, 'bash', scriptFor('bash'), line, ...words, options)
      .done;
    expect(stderr).toBe('');
    return stdout.split('\n').filter(Boolean);
  }

  test.each([
    ['lanes st', ['start', 'status', 'stop']],
    ['lanes help sh', ['show']],
    ['lanes run --m', ['--merge', '--max-passes']],
    ['lanes merge login log', ['logout']],
    ['lanes add a --prompt "two words" --after lo', ['login', 'logout']],
    ['lanes run --parallel many --only logout l', ['login']],
    ['lanes show api:v', ['v2']],
    ['lanes logs -f x', [ODD_ID]],
    ['lanes add a --agent c', ['claude', 'codex']],
    ['lanes completion ', ['bash', 'zsh']],
    ['lanes add lo', []],
    ['lanes claim login ', []],
    ['lanes open login -- l', []],
  ])('completes %j in bash', async (line, expected) => {
    expect(await offered(line)).toEqual(expected);
    expect(box.exists('ran')).toBe(false);
  });

  test('works in bash when the login shell is zsh', async () => {
    expect(await offered('lanes sh', { env: { SHELL: '/bin/zsh' } })).toEqual(['show']);
  });

  test('never runs the command that is being typed', async () => {
    expect(await offered('lanes drop login logo')).toEqual(['logout']);
    expect(await box.task('login')).toMatchObject({ state: 'todo' });
  });

  test('offers no ids outside a repository, unless -C names one', async () => {
    expect(await offered('lanes show ', { cwd: box.dir })).toEqual([]);
    expect(await offered('lanes -C repo show logi', { cwd: box.dir })).toEqual(['login']);
  });

  test.skipIf(!zsh).each(['bash', 'zsh'])('completes an id as text on Tab in an interactive %s', async (shell) => {
    const typed = box.write(join(box.home, 'typed'), '');
    const typist = `
      zmodload zsh/zpty
      zpty shell $1 $2
      zpty -w shell "source $3; lanes() { if [[ \\$1 == s* ]]; then printf '%s\\\\n' \\"\\$*\\"; else command lanes \\"\\$@\\"; fi; }"
      for line in 'show x' 'show ap' 'show api:v' 'statu' 'status --js'; do zpty -w shell "lanes $line"$'\\t >> ~/typed'; done
      zpty -w shell exit
      zpty -r shell > /dev/null`;
    const program = shell === 'zsh' ? [String(zsh), '-f'] : ['bash', '--norc'];
    await box.start(String(zsh), '-fc', typist, 'zsh', ...program, scriptFor(shell), { env: { TERM: 'xterm' } }).done;
    expect(box.read(typed)).toBe(`show ${ODD_ID}\nshow api:v2\nshow api:v2\nstatus\nstatus --json\n`);
    expect(box.exists('ran')).toBe(false);
  });
});

test('with no shell named, the script is for the one that SHELL names', async () => {
  const { json } = await box.lanes('completion', '--json', { env: { SHELL: '/bin/zsh' } });
  expect(json).toEqual({ shell: 'zsh', script: box.read(currentScript('zsh')).trimEnd() });
});

test('another shell is refused', async () => {
  expect(await box.lanes('completion', 'fish')).toMatchObject({ code: 2, stdout: '' });
});
