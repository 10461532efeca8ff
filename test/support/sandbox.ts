// The harness of the end-to-end tests. `lanes`, `status`, `task` and `until` are asynchronous; the rest is not.
//
//   const box = sandbox({ files: { 'a.txt': 'one\n' }, settings: { verify: 'true' } });
//   const gate = box.gate();
//   const run = box.spawn('run', '--merge', box.tasks([{ id: 'a', paths: 'a.txt', run: `${gate}; echo two > a.txt` }]));
//   await gate.reached();
//   expect(await box.task('a')).toMatchObject({ state: 'running' });
//   gate.open();
//   expect(await run.done).toMatchObject({ code: 0 });
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { shellQuote } from '../../src/support/text.ts';
import { type LaunchOptions, launch } from './launch.ts';
import { scratch, writeFile } from './scratch.ts';
import { toolsFolder } from './tools.ts';
import { until } from './until.ts';

export { until };

export const LANES_BIN = fileURLToPath(new URL('../../bin/lanes.js', import.meta.url));
/** See `precompile.ts`. The soak and the tests of real agents run without it. */
const LAUNCHER = process.env.PRECOMPILED_LANES ? [process.env.PRECOMPILED_LANES] : [];

const GIT_CONFIG = `[user]
  name = Test User
  email = test@example.com
[maintenance]
  auto = false
`;

type Files = Record<string, string | Uint8Array>;
/** Words, and at any place among them `{ cwd, env, stdin }`. A relative `cwd` starts at the checkout. */
type Arguments = (string | Partial<LaunchOptions>)[];

export interface SandboxOptions {
  /** The files of the first commit. One that starts with `#!` is executable. */
  files?: Files;
  /** Becomes `lanes.yaml` in the first commit. */
  settings?: object;
  branch?: string;
  /** The name of the checkout's folder. */
  folder?: string;
  /** For a sandbox that several tests share: call `dispose` after them. */
  manual?: boolean;
  /** The folder to make it in, instead of the temporary folder. */
  parent?: string;
}

export type Sandbox = ReturnType<typeof sandbox>;

/** A real repository with one commit, a throw-away HOME, and a PATH on which no real agent can be found. */
export function sandbox(options: SandboxOptions = {}) {
  const { files = { 'README.md': '# Project\n' }, branch = 'main', folder = 'repo' } = options;
  const { dir, marker, leftovers, gate, dispose } = scratch(options);
  const [root, home, bin, tmp] = [join(dir, folder), join(dir, 'home'), join(dir, 'bin'), join(dir, 'tmp')];
  const env: Record<string, string> = {
    PATH: `${bin}:${toolsFolder()}`,
    HOME: home,
    TMPDIR: tmp,
    SHELL: '/bin/sh',
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CEILING_DIRECTORIES: dir,
    ...marker,
  };
  let serial = 0;

  const parse = (args: Arguments) => {
    const given: Partial<LaunchOptions> = Object.assign({}, ...args.filter((arg) => typeof arg !== 'string'));
    return {
      words: args.filter((arg) => typeof arg === 'string'),
      cwd: resolve(root, given.cwd ?? '.'),
      env: { ...env, ...given.env },
      stdin: given.stdin,
    };
  };
  const start = (program: string, ...args: Arguments) => {
    const { words, ...how } = parse(args);
    return launch(program, words, how);
  };
  const spawn = (...args: Arguments) => start(process.execPath, ...LAUNCHER, LANES_BIN, ...args);
  const lanes = (...args: Arguments) => spawn(...args).done;
  const git = (...args: Arguments) => {
    const { words, stdin, ...how } = parse(args);
    return execFileSync('git', words, { ...how, input: stdin, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  };
  const write = (path: string, content: string | Uint8Array) =>
    writeFile(resolve(root, path), content, typeof content === 'string' && content.startsWith('#!') ? 0o755 : 0o644);
  const commitAll = (message: string, changes: Files) => {
    for (const [path, content] of Object.entries(changes)) write(path, content);
    git('add', '--all');
    git('commit', '--quiet', '--allow-empty', '--message', message);
  };
  const program = (name: string, script: string) =>
    write(join(bin, name), script.startsWith('#!') ? script : `#!/bin/sh\n${script}\n`);

  writeFile(join(home, '.gitconfig'), GIT_CONFIG);
  for (const path of [bin, tmp, join(root, '.git/hooks'), join(root, '.git/info')])
    mkdirSync(path, { recursive: true });
  git('init', '--quiet', '--template=', `--initial-branch=${branch}`);
  commitAll('Start', options.settings ? { ...files, 'lanes.yaml': stringify(options.settings) } : files);

  return {
    /** The checkout. */
    root,
    /** The folder around the checkout, for files that git must not see. */
    dir,
    home,
    /** The environment of all that is started here. A test may change it. */
    env,
    /** Runs the built command to its end: `{ code, stdout, stderr, output, json, events }`. */
    lanes,
    /** Runs the built command in the background. */
    spawn,
    /** Runs any other program in the background. */
    start,
    /** The shell words that run the built command, for a script that calls it. */
    lanesCommand: `node ${shellQuote(LANES_BIN)}`,
    /** The same from bytecode, as `lanes` runs it. This is for tests in which it does not matter how Node loads it. */
    precompiledCommand: ['node', ...LAUNCHER, LANES_BIN].map(shellQuote).join(' '),
    /** Returns stdout without its last newline, and throws when git fails. */
    git,
    /** Paths are absolute or start at the checkout. Returns the full path. */
    write,
    read: (path: string) => readFileSync(resolve(root, path), 'utf8'),
    exists: (path: string) => existsSync(resolve(root, path)),
    /** Writes the files, commits all that has changed in the checkout, and returns the commit's id. */
    commit(message = 'Change', changes: Files = {}) {
      commitAll(message, changes);
      return git('rev-parse', 'HEAD');
    },
    /** Replaces `lanes.yaml` and commits that file alone. */
    settings(settings: object) {
      write('lanes.yaml', stringify(settings));
      git('add', 'lanes.yaml');
      git('commit', '--quiet', '--allow-empty', '--message', 'Change the settings', '--', 'lanes.yaml');
    },
    /** Writes a task file outside the checkout and returns its path. */
    tasks: (tasks: object[]) => write(join(dir, `tasks-${++serial}.yaml`), stringify({ tasks })),
    status: async () => (await lanes('status', '--json')).json,
    task: async (id: string) => (await lanes('show', id, '--json')).json,
    /** Writes a scripted custom agent and returns its command, for `agents: { name: { command } }`. */
    agent: (script: string) => shellQuote(program(`agent-${++serial}`, script)),
    /** Puts a script on PATH under this name, and returns its path. */
    program,
    gate,
    until,
    leftovers,
    dispose,
  };
}
