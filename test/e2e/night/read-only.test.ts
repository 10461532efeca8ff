import { describe, expect, test } from 'vitest';
import { sharedRun } from '../loop/project.ts';
import { landed } from '../merge/helpers.ts';
import { after, mark } from './helpers.ts';

const reader = (does: string) => ({ paths: undefined, readOnly: true, does });

describe('read-only tasks', () => {
  const shared = sharedRun(
    {
      // It holds every path, and ends only once the audit has begun.
      everything: { paths: undefined, does: `${after('reading')}; work; echo Renamed $PWD/table.` },
      audit: reader(`${mark('reading')}; echo changed > README.md; echo new > notes.txt; echo Three slow queries.`),
      long: reader(`echo Start; yes words | head -n 8000; echo End`),
      fix: { after: ['everything', 'audit', 'long'] },
    },
    {},
    '--merge',
  );

  test('run beside a task that holds every path, and end done with their response', async () => {
    const { box, run, tasks } = shared;
    expect(run.code, run.output).toBe(0);
    expect(tasks.audit).toMatchObject({ state: 'done', paths: [], branch: null, worktree: null, actions: [] });
    expect(run.stdout).toMatch(/Done\n {2}audit .*\n +Three slow queries./);
    expect((await box.task('audit')).response).toBe('Three slow queries.');
  });

  test('change nothing', () => {
    const { box, run } = shared;
    expect(run.stdout).toContain('It is read-only, so its changes were undone: README.md, notes.txt.');
    expect(landed(box)).toEqual(['everything', 'fix']);
    expect(box.git('diff', '--name-only', 'main~2', 'main')).toBe('everything/file\nfix/file');
    expect(box.git('branch', '--list', 'lanes/*')).toBe('');
  });

  test('reach the prompt of a later task, as does the response of a task that landed, within the limit', () => {
    const prompt = shared.box.prompt('fix', 1);
    expect(prompt).toMatch(/### everything.*Renamed \.\/table.*### audit.*Three slow.*### long.*Start.*left out.*End/s);
    expect(prompt.length).toBeGreaterThan(30_000);
    expect(prompt.length).toBeLessThan(33_000);
  });
});
