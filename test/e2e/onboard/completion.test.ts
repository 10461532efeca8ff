import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';

const ODD_ID = 'x$(true>ran)`id`*';
const zsh = findProgram('zsh');
let box: Sandbox;

beforeAll(async () => {
  box = sandbox({ manual: true });
  box.program('lanes', `exec ${box.lanesCommand} "$@"`);
  await box.lanes('add', '--file', box.tasks(['login', 'logout', 'api:v2', ODD_ID].map((id) => ({ id, run: 'true' }))));
  box.write(join(box.home, 'script.bash'), (await box.lanes('completion')).stdout);
});
afterAll(() => box.dispose());

/** Calls the function as bash does on Tab, and gives the words that bash would read from what it offers. */
async function offered(line: string, cwd = '.') {
  const script = `. ~/script.bash; COMP_LINE=$1; COMP_POINT=\${#1}; _lanes lanes "\${1##*[ :]}"; eval "printf '%s\\n' \${COMPREPLY[*]}"`;
  const { stdout, stderr } = await box.start('bash', '-c', script, 'bash', line, { cwd }).done;
  expect(stderr).toBe('');
  return stdout.split('\n').filter(Boolean);
}

test.each([
  ['lanes st', ['start', 'status', 'stop']],
  ['lanes run --m', ['--merge', '--max-passes']],
  ['lanes merge login log', ['logout']],
  ['lanes add a --prompt "two words" --after lo', ['login', 'logout']],
  ['lanes show api:', ['v2']],
  ['lanes logs x', [ODD_ID]],
  ['lanes add a --agent c', ['claude', 'codex']],
  ['lanes claim login ', []],
])('bash completes %j', async (line, expected) => {
  expect(await offered(line)).toEqual(expected);
  expect(box.exists('ran')).toBe(false);
});

test('outside a repository there are no ids, unless -C names one', async () => {
  expect(await offered('lanes show ', box.dir)).toEqual([]);
  expect(await offered('lanes -C repo show logi', box.dir)).toEqual(['login']);
});

test.skipIf(!zsh).each(['bash', 'zsh'])('Tab in an interactive %s completes an id as text', async (shell) => {
  const typist = `
    zmodload zsh/zpty
    zpty shell $1 $2
    zpty -w shell "source <(lanes completion $3); lanes() { if [[ \\$1 == show ]]; then printf '%s\\\\n' \\"\\$2\\"; else command lanes \\"\\$@\\"; fi; }"
    zpty -w shell $'lanes show x\\t > ~/typed-'$3
    zpty -w shell $'lanes show api:\\t >> ~/typed-'$3
    zpty -w shell exit
    zpty -r shell > /dev/null`;
  const program = shell === 'zsh' ? [String(zsh), '-f'] : ['bash', '--norc'];
  await box.start(String(zsh), '-fc', typist, 'zsh', ...program, shell, { env: { TERM: 'xterm' } }).done;
  expect(box.read(join(box.home, `typed-${shell}`))).toBe(`${ODD_ID}\napi:v2\n`);
  expect(box.exists('ran')).toBe(false);
});

test('another shell is refused', async () => {
  expect(await box.lanes('completion', 'fish')).toMatchObject({ code: 2, stdout: '' });
});
