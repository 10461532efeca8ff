// A real Gitea on loopback, one for each `describeWithGitea` that asks for a repository.
//
//   describeWithGitea('submit', () => {
//     test('opens a pull request', async () => {
//       const forge = await giteaRepository();
//       box.git('push', forge.dev.pushUrl, 'main');
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, describe } from 'vitest';
import type { MergeMethod } from '../../src/domain/settings.ts';
import { findProgram } from '../../src/exec/find-program.ts';
import {
  type ForgeUser,
  forgeUser,
  type Protection,
  type ReviewComment,
  type ReviewEvent,
  type StatusState,
} from './forge-user.ts';
import { freePort } from './free-port.js';
import { writeFile } from './scratch.ts';
import { unprivilegedUser } from './servers.ts';
import { until } from './until.ts';

const GITEA = findProgram('gitea');
const USERS = ['owner', 'dev', 'colleague', 'stranger'] as const;
const EVENTS = { approve: 'APPROVED', 'request-changes': 'REQUEST_CHANGES', comment: 'COMMENT' };

// Queues in memory are quicker, but one can note an item as waiting after it has been taken, and never accept it again.
// That would leave a pull request unchecked for good, so those checks keep Gitea's default queue.
const settings = (dir: string, port: number) => `WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[queue]
TYPE = channel
[queue.pr_patch_checker]
TYPE = level
[indexer]
ISSUE_INDEXER_TYPE = db
REPO_INDEXER_ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

let server: ReturnType<typeof start> | undefined;
let stop: (() => Promise<void>) | undefined;
let serial = 0;

/** Works like `describe`. Where Gitea is missing, it skips the tests and says so. */
export function describeWithGitea(name: string, tests: () => void): void {
  if (!GITEA) {
    const fix = 'Install it with `micromamba create -p DIR -c conda-forge gitea` or `brew install gitea`';
    // Vitest drops what `console` prints in a file whose tests are all skipped.
    process.stderr.write(`Skipped "${name}", which needs gitea on PATH. ${fix}.\n`);
  }
  // Gitea starts itself three times for each push, so these tests are long.
  describe.runIf(GITEA)(name, { timeout: 300_000 }, () => {
    afterAll(async () => {
      await stop?.();
      [server, stop] = [undefined, undefined];
    });
    tests();
  });
}

async function start() {
  const dir = mkdtempSync(join(tmpdir(), 'lanes-gitea-'));
  const port = await freePort();
  const config = writeFile(join(dir, 'app.ini'), settings(dir, port));
  // Gitea refuses to run as root.
  const user = unprivilegedUser();
  if (user) for (const path of [dir, config]) chownSync(path, user.uid, user.gid);
  const run = execa({ ...user, cwd: dir, env: { PATH: process.env.PATH, HOME: dir }, extendEnv: false });
  const gitea = (args: string, options = {}) => run(GITEA as string, ['--config', config, ...args.split(' ')], options);

  let web: ReturnType<typeof gitea> | undefined;
  stop = async () => {
    web?.kill('SIGKILL');
    await web;
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };

  await gitea('migrate');
  const tokens: Record<string, string> = {};
  for (const name of USERS) {
    const account = `--username ${name} --email ${name}@example.com --random-password --must-change-password=false`;
    const { stdout } = await gitea(`admin user create ${account} --access-token`);
    tokens[name] = /\b[0-9a-f]{40}\b/.exec(stdout)?.[0] as string;
  }

  const url = `http://127.0.0.1:${port}`;
  web = gitea('web', { reject: false, all: true });
  let log = '';
  web.all.on('data', (chunk) => {
    log += chunk;
  });
  await until(async () => web.exitCode !== null || (await fetch(`${url}/api/healthz`)).ok, 'Gitea to start');
  if (web.exitCode !== null) throw new Error(`Gitea did not start:\n${log}`);
  return { url, tokens, log: () => log };
}

export type GiteaRepository = Awaited<ReturnType<typeof giteaRepository>>;

/** Makes an empty repository whose default branch is `main`, and which allows every merge method. */
export async function giteaRepository({ isPrivate = false } = {}) {
  server ??= start();
  const { url, tokens, log } = await server;
  const name = `project-${++serial}`;
  const repo = `owner/${name}`;
  const cloneUrl = `${url}/${repo}.git`;
  const [owner, dev, colleague, stranger] = USERS.map((user) => {
    const push = cloneUrl.replace('//', `//${user}:${tokens[user]}@`);
    return forgeUser(user, tokens[user], { api: `${url}/api/v1`, repo, push });
  });

  await owner.api('POST', '/user/repos', { name, default_branch: 'main', private: isPrivate });
  for (const user of [dev, colleague, stranger])
    await owner.api('PUT', `collaborators/${user.name}`, { permission: user === stranger ? 'read' : 'write' });

  return {
    kind: 'gitea' as const,
    url,
    repo,
    cloneUrl,
    /** The repository's only admin. */
    owner,
    dev,
    colleague,
    /** Can only read. */
    stranger,
    protect: (branch: string, { checks = [], approvals = 0, upToDate = false }: Protection = {}) =>
      owner.api('POST', 'branch_protections', {
        rule_name: branch,
        enable_status_check: checks.length > 0,
        status_check_contexts: checks,
        required_approvals: approvals,
        block_on_rejected_reviews: true,
        block_on_outdated_branch: upToDate,
      }),
    setStatus: (commit: string, context: string, state: StatusState, description = '') =>
      owner.api('POST', `statuses/${commit}`, { context, state, description }),
    review: (user: ForgeUser, number: number, event: ReviewEvent, body = '', comments: ReviewComment[] = []) =>
      user.api('POST', `pulls/${number}/reviews`, {
        event: EVENTS[event],
        body,
        comments: comments.map(({ line, ...comment }) => ({ ...comment, new_position: line })),
      }),
    /** Merges as `colleague`, once Gitea has checked the pull request. */
    async mergePull(number: number, method: MergeMethod = 'merge') {
      const form = { Do: method === 'fast-forward' ? 'fast-forward-only' : method };
      const attempt = () => colleague.api('POST', `pulls/${number}/merge`, form).then(() => 'merged', String);
      const outcome = await until(async () => {
        const answer = await attempt();
        return !/try again later/.test(answer) && answer;
      }, `Gitea to find #${number} free of conflicts`).catch((error) => `${error.message}. Its log:\n${log()}`);
      if (outcome !== 'merged') throw new Error(outcome);
    },
    /** The first 50 pull requests in any state, oldest first, as the API gives them. */
    pulls: async () =>
      (await owner.api('GET', 'pulls?state=all&sort=oldest&limit=50')).sort((a, b) => a.number - b.number),
  };
}
