import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../../src/exec/find-program.ts';
import { shellQuote } from '../../../src/support/text.ts';
import { LANES_BIN, type Sandbox, until } from '../../support/sandbox.ts';

let serial = 0;

/** Runs `lanes` in a tmux of its own. When it ends, the pane shows `exit <code>` and whether the terminal echoes. */
export function inTerminal(box: Sandbox, args: string[], { columns = 120, rows = 30, env = {} } = {}) {
  const program = findProgram('tmux');
  if (!program) throw new Error('The tests of the live view need tmux. Install it.');
  const socket = join(box.dir, `tmux-${++serial}`);
  const tmux = (...words: string[]) =>
    execFileSync(program, ['-u', '-S', socket, '-f', '/dev/null', ...words], {
      cwd: box.root,
      env: { ...box.env, ...env },
      encoding: 'utf8',
    });
  const [pidFile, written] = [`${socket}.pid`, `${socket}.out`];
  const lanes = ['sh', '-c', 'echo $$ > "$0"; exec "$@"', pidFile, process.execPath, LANES_BIN, ...args];
  const script = `trap : INT; ${lanes.map(shellQuote).join(' ')}; code=$?
    stty -a | grep -q -- ' -echo ' && mode=raw || mode=cooked; echo "exit $code, $mode"; exec cat`;
  const size = ['-x', String(columns), '-y', String(rows)];
  tmux('new-session', '-d', ...size, 'sh', '-c', script, ';', 'pipe-pane', `cat > ${shellQuote(written)}`);

  const screen = () => tmux('capture-pane', '-p');
  const shows = async (...wanted: (string | RegExp)[]) => {
    const isThere = (text: string) =>
      wanted.every((each) => (typeof each === 'string' ? text.includes(each) : each.test(text)));
    return until(() => [screen()].find(isThere)).catch(() => {
      throw new Error(`The screen never showed ${wanted.join(' and ')}:\n${screen()}`);
    });
  };
  return {
    screen,
    /** Waits for a screen that shows all of these, and returns it. */
    shows,
    /** Keys as tmux names them. */
    press: (...keys: string[]) => void tmux('send-keys', ...keys),
    /** Types a line and presses Enter. */
    enter: (text: string) => void tmux('send-keys', '-l', '--', `${text}\r`),
    resize: (width: number, height: number) => void tmux('resize-window', '-x', String(width), '-y', String(height)),
    /** Writes to the terminal from outside, as another program might. */
    scribble: (text: string) => writeFileSync(tmux('display-message', '-p', '#{pane_tty}').trim(), text),
    /** Every byte that the terminal has been sent. */
    written: () => box.read(written),
    pid: () => Number(box.read(pidFile)),
    close: () => void tmux('kill-server'),
    /** Waits for the end. Returns the exit code, what was left on the screen, and whether the terminal is as it was. */
    async ended() {
      await shows(/^exit \d+/m);
      const text = tmux('capture-pane', '-p', '-J', '-S', '-');
      const modes = tmux('display-message', '-p', '#{alternate_on}#{cursor_flag}#{wrap_flag}').trim();
      return {
        code: Number(/^exit (\d+)/m.exec(text)?.[1]),
        text,
        isRestored: modes === '011' && text.includes('cooked'),
      };
    },
  };
}
