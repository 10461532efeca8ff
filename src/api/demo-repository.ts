import { appendFileSync, cpSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { gitSync } from '../git/repository.ts';
import { messageOf, usageError } from '../support/errors.ts';
import { packageFile } from '../support/self.ts';

// This goes in the repository's own config, so that a kept repository still works under the user's git settings.
const GIT_CONFIG = `[user]
  name = Laneway demo
  email = demo@example.com
[core]
  hooksPath = ${devNull}
  excludesFile = ${devNull}
  attributesFile = ${devNull}
  autocrlf = false
[commit]
  gpgSign = false
[maintenance]
  auto = false
`;

interface Scratch {
  checkout: string;
  /** Removes the checkout and its lanes. */
  remove(): void;
}

/** Makes the demo's repository in a temporary folder, and makes this process ignore the user's git settings. */
export function makeScratch(): Scratch {
  isolateEnvironment();
  const folder = temporaryFolder();
  const checkout = join(folder, 'shop');
  const remove = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  const git = (...args: string[]): void => {
    const { ok, stderr } = gitSync(checkout, ...args);
    if (!ok) throw usageError(`The demo's repository could not be made: ${stderr}`, { fix: 'Run `lanes doctor`.' });
  };
  try {
    cpSync(packageFile('fixtures/demo/project'), checkout, { recursive: true });
    for (const file of ['agent.js', 'tasks.yaml', 'lanes.yaml'])
      cpSync(packageFile('fixtures/demo', file), join(checkout, file));
    git('init', '--quiet', '--template=', '--initial-branch=main');
    appendFileSync(join(checkout, '.git/config'), GIT_CONFIG);
    git('add', '--all');
    git('commit', '--quiet', '--message', 'Start the shop');
  } catch (error) {
    remove();
    throw error;
  }
  return { checkout, remove };
}

function temporaryFolder(): string {
  try {
    return realpathSync(mkdtempSync(join(tmpdir(), 'laneway-demo-')));
  } catch (cause) {
    throw usageError(`The demo could not make a temporary folder: ${messageOf(cause)}`, {
      fix: 'Set TMPDIR to a folder that you can write to.',
      cause,
    });
  }
}

function isolateEnvironment(): void {
  const { env } = process;
  for (const name of Object.keys(env)) if (name.startsWith('GIT_') && name !== 'GIT_EXEC_PATH') delete env[name];
  // With this set, `node --test` assumes that it is a nested runner and runs nothing.
  delete env.NODE_TEST_CONTEXT;
  env.GIT_CONFIG_GLOBAL = devNull;
  env.GIT_CONFIG_NOSYSTEM = '1';
  // The agent and the checks call `node`.
  env.PATH = [dirname(process.execPath), env.PATH].filter(Boolean).join(delimiter);
}
