import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { attachCommand } from '../../src/agents/attach.ts';
import { findProgram } from '../../src/exec/find-program.ts';
import { type Sandbox, until } from '../support/sandbox.ts';
import { CHOSEN, live } from './stage.ts';

/** Arguments that suit a call without a terminal, but not the interactive interface. */
const HEADLESS = {
  claude: ['--max-turns', '5', '--permission-prompts', 'none'],
  codex: ['--skip-git-repo-check', '--color', 'never'],
  opencode: ['--title', 'A lane', '--thinking'],
};

/** Runs a command in a tmux of its own. When it ends, the pane shows `exit <code>`. */
function inTerminal(box: Sandbox, cwd: string, command: string[]) {
  const tmux = (...words: string[]) =>
    execFileSync(findProgram('tmux') ?? 'tmux', ['-u', '-S', join(box.dir, 'tmux'), '-f', '/dev/null', ...words], {
      cwd,
      env: { ...box.env, PWD: cwd },
      encoding: 'utf8',
    });
  tmux('new-session', '-d', '-x', '120', '-y', '50', 'sh', '-c', '"$@"; echo "exit $?"; exec cat', 'sh', ...command);
  const screen = () => tmux('capture-pane', '-p');
  const shows = (text: string) =>
    until(() => screen().includes(text)).catch(() => {
      throw new Error(`The screen never showed "${text}":\n${screen()}`);
    });
  return {
    screen,
    shows,
    /** An Enter that comes right after the text may be taken for part of it, so it is pressed until it has effect. */
    async enter(text: string, effect: string) {
      tmux('set-buffer', text, ';', 'paste-buffer', '-p');
      await shows(text);
      const pressing = setInterval(() => tmux('send-keys', 'Enter'), 1000);
      await shows(effect).finally(() => clearInterval(pressing));
    },
    close: () => tmux('kill-server'),
  };
}

describe.each(CHOSEN)('$harness $version', (client) => {
  test('opens a conversation in its own interface, and takes it up again afterwards', async () => {
    const { call, agent, server, box, cwd } = await live(client);
    // This user has been through the questions of a first start, and trusts the repository.
    const account = { hasCompletedOnboarding: true, projects: { [box.root]: { hasTrustDialogAccepted: true } } };
    box.write(join(box.home, '.claude.json'), JSON.stringify(account));
    const config = `check_for_update_on_startup = false\n[projects."${box.root}"]\ntrust_level = "trusted"\n`;
    box.write(join(box.home, '.codex/config.toml'), config);
    const args = client.harness === 'pi' ? ['--session-dir', join(box.dir, 'own')] : (HEADLESS[client.harness] ?? []);
    // This is how Codex is started in Laneway's sandbox.
    const unconfined = client.harness === 'codex' ? ['-s', 'danger-full-access'] : [];
    const { session } = await call([{ say: 'The first answer.' }], { args: [...args, ...unconfined] });

    server.play({ say: 'The second answer.' });
    const terminal = inTerminal(box, cwd, attachCommand({ ...agent, args: [...agent.args, ...args] }, session.id, cwd));
    await terminal.shows('The first answer.');
    expect(terminal.screen()).not.toContain('YOLO');
    await terminal.enter('Words of a person', 'The second answer.');
    await terminal.enter(['pi', 'gemini'].includes(client.harness) ? '/quit' : '/exit', 'exit 0');
    terminal.close();
    await until(() => box.leftovers().length === 0);

    const resumed = await call([{ say: 'Done.' }], { args, resume: session });
    expect(resumed).toMatchObject({ failure: null, session: { id: session.id } });
    expect(server.requests.at(-1)).toMatch(/The first answer.*Words of a person.*The second answer/s);
  });
});
