import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { literalPattern } from '../../../src/domain/paths/syntax.ts';
import { sandbox } from '../../support/sandbox.ts';

const HERE = fileURLToPath(new URL('../../..', import.meta.url));
/** `REPLAY_COMMITS=1000` replays more. */
const MAX_COMMITS = Number(process.env.REPLAY_COMMITS ?? 25);

const history = existsSync(join(HERE, '.git'))
  ? execFileSync('git', ['-c', 'safe.directory=*', 'rev-list', '--first-parent', '--reverse', 'HEAD'], {
      cwd: HERE,
      encoding: 'utf8',
    })
      .trim()
      .split('\n')
  : [];

// A shallow clone or a source archive has no history to replay.
test.skipIf(history.length < 5)(
  "replaying this repository's history in parallel ends on the same tree",
  { timeout: 900_000 },
  async () => {
    const box = sandbox();
    const [start, ...commits] = history.slice(0, MAX_COMMITS + 1);
    box.git(
      'fetch',
      '--quiet',
      '--update-shallow',
      `--upload-pack=git -c safe.directory='*' upload-pack`,
      HERE,
      'HEAD',
    );
    box.git('reset', '--quiet', '--hard', start);
    const tasks = commits.flatMap((commit, index) => {
      const range = [history[index], commit];
      const paths = box
        .git('diff', '--name-only', '--no-renames', '-z', ...range)
        .split('\0')
        .filter(Boolean);
      const run = `git diff --binary ${range.join(' ')} | git apply`;
      return paths.length > 0 ? { id: commit.slice(0, 10), paths: paths.map(literalPattern), run, verify: 'true' } : [];
    });

    const run = await box.lanes('run', box.tasks(tasks), '--merge', '--parallel', '4');
    expect(run.code, run.output).toBe(0);
    expect(box.git('rev-parse', 'main^{tree}')).toBe(box.git('rev-parse', `${commits.at(-1)}^{tree}`));
    expect(box.git('rev-list', '--count', `${start}..main`)).toBe(String(tasks.length));
    expect(box.git('status', '--porcelain')).toBe('');
  },
);
