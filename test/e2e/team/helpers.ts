import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';

/** Another person's clone. Each `push` starts from the branch as the remote has it. */
export function colleagueOf(box: Sandbox, url: string) {
  const cwd = join(box.dir, 'colleague');
  const git = (...args: string[]) => box.git(...args, { cwd });
  box.git('clone', '--quiet', url, cwd);
  return {
    git,
    push(branch: string, files: Record<string, string>, from = branch) {
      git('fetch', '--quiet', 'origin', from);
      git('checkout', '--quiet', '--detach', 'FETCH_HEAD');
      for (const [path, text] of Object.entries(files)) box.write(join(cwd, path), text);
      git('add', '--all');
      git('commit', '--quiet', '--message', `Change ${Object.keys(files)}`);
      git('push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
      return git('rev-parse', 'HEAD');
    },
    /** Returns a file as the remote has it now. */
    read(branch: string, path: string) {
      git('fetch', '--quiet', 'origin', branch);
      return git('show', `FETCH_HEAD:${path}`);
    },
  };
}

/** The agent adds a line to `<id>.txt` in each pass, after it has taken out any conflict markers. */
const AGENT = `n=$(ls "$CALLS" | grep -c "^$LANES_TASK\\.")
cat > "$CALLS/$LANES_TASK.$((n + 1))"
touch "$LANES_TASK.txt"
grep -v '^[<=>]\\{7\\}' "$LANES_TASK.txt" > "$TMPDIR/$LANES_TASK"
cat "$TMPDIR/$LANES_TASK" > "$LANES_TASK.txt"
echo "call $((n + 1))" >> "$LANES_TASK.txt"
! command -v during-pass > /dev/null || during-pass
echo "Wrote call $((n + 1)) of $LANES_TASK."`;

export const writes = (id: string, more = {}) => ({ id, paths: `${id}.txt`, prompt: `Write ${id}.txt`, ...more });

/** A project whose remote is this repository on a forge. Git has no credentials for it, and Laneway has dev's token. */
export async function teamOn(
  forge,
  { settings = {}, files = { 'README.md': '# Project\n' }, via = (url: string) => url } = {},
) {
  const agent = { agent: 'writer', agents: { writer: { command: 'writer' } } };
  const where = forge.kind === 'github' && { forge: { kind: forge.kind, url: forge.url, repo: forge.repo } };
  const box = sandbox({ files, settings: { land: 'pr', verify: 'check', ...agent, ...where, ...settings } });
  const calls = join(box.dir, 'calls');
  box.write(join(calls, '.keep'), '');
  box.program('check', 'true');
  box.program('writer', AGENT);
  box.env.CALLS = calls;
  box.env[forge.kind === 'github' ? 'GH_TOKEN' : 'GITEA_TOKEN'] = forge.dev.token;
  box.git('push', '--quiet', forge.dev.pushUrl, 'main');
  // Gitea has no pull requests for a repository until it has processed the first push.
  await box.until(async () => !(await forge.dev.api('GET', '')).empty);
  box.git('remote', 'add', 'origin', via(forge.cloneUrl));
  return {
    box,
    colleague: colleagueOf(box, forge.colleague.pushUrl),
    /** The prompts that a task's agent has got. */
    prompts: (id: string) =>
      readdirSync(calls)
        .filter((name) => name.startsWith(`${id}.`))
        .sort()
        .map((name) => readFileSync(join(calls, name), 'utf8')),
  };
}

/** Returns the files under a folder that contain this text. */
export function filesWith(folder: string, text: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .map((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : ''))
    .filter((file) => existsSync(file) && readFileSync(file, 'latin1').includes(text));
}
