import { describe, expect, test } from 'vitest';
import { project, sharedRun } from './project.ts';

const SUITE = `seq 300 | sed 's/.*/ ✓ passing case &/'; echo ' × rounds half up'; echo '   wanted 3, got 2'
seq 301 600 | sed 's/.*/ ✓ passing case &/'; echo 'Tests: 1 failed, 600 passed'; exit 1`;

describe('the morning after', () => {
  const seen = sharedRun(
    {
      good: {
        title: 'Add the greeting',
        does: `echo thinking; work hello; echo more >> README.md; ln -s ../lanes.yaml good/link
result '{"session":"s-good","response":"I greeted.","costUsd":0.25}'`,
        paths: ['good/', 'README.md'],
        verify: 'grep hello good/file',
        reviews: `result '{"verdict":"approve","costUsd":0.5}'`,
      },
      bad: {
        title: 'A *bold* <try>',
        does: `work; result '{"session":"s-bad","costUsd":1}'`,
        verify: 'sh suite',
        passes: 1,
      },
      unverified: {},
    },
    { files: { 'README.md': '# Project\n', suite: SUITE }, settings: { verify: [] } },
    '--merge',
  );

  test('a pass leaves its prompt, log, check output and record', async () => {
    const { box } = seen;
    const { evidence, history } = await box.task('good');
    const record = JSON.parse(box.read(`${evidence}/pass-1/pass.json`));
    expect(record).toEqual({ task: 'good', ...history[0] });
    expect(record).toMatchObject({
      exitCode: 0,
      session: 's-good',
      agent: 'bot',
      costUsd: 0.75,
      tokens: null,
      response: 'I greeted.',
    });
    expect(record.wallSeconds).toBeGreaterThan(0);
    expect(box.git('rev-parse', `${record.commit}^{tree}`)).toBe(record.tree);
    expect(box.read(record.prompt)).toBe(box.prompt('good', 1));
    expect(box.read(record.log)).toContain('thinking');
    expect(box.read(record.checks[0].log)).toBe('$ grep hello good/file\nhello\n');
    expect(box.git('status', '--porcelain')).toBe('');
  });

  test("the run's folder and report --json have the totals", async () => {
    const { box } = seen;
    const report = (await box.lanes('report', '--json')).json;
    expect(report).toMatchObject({
      total: 3,
      succeeded: 2,
      failed: [{ id: 'bad', reason: 'verify', session: 's-bad', next: 'lanes retry bad' }],
      costUsd: 1.75,
      exitCode: seen.run.code,
    });
    expect(JSON.parse(box.read(`${report.folder}/report.json`))).toEqual(report);
    expect(JSON.parse(box.read(`${report.folder}/status.json`))).toMatchObject({
      status: 'ended',
      passes: 3,
      costUsd: 1.75,
    });
  });

  test('report shows the failing test and none that passed', async () => {
    const { stdout } = await seen.box.lanes('report');
    expect(stdout).toMatch(
      /^Needs you.*→ lanes retry bad.*→ lanes merge unverified.*\$1\.75.*Landed, for \$0\.75\n +good/s,
    );
    expect(stdout).toMatch(/× rounds half up\n +wanted 3, got 2.*1 failed/s);
    expect(stdout).not.toContain('passing case');
  });

  test('show tells of each pass', async () => {
    const { stdout } = await seen.box.lanes('show', 'bad');
    expect(stdout).toMatch(
      /Do bad\..*Pass 1 +bot.*\$1\.00.*failed \(1\) +sh suite.*rounds half up.*→ lanes retry bad/s,
    );
  });

  test('why leads from a line to its task, prompt, response and proof', async () => {
    const { box } = seen;
    expect((await box.lanes('why', 'README.md:2')).stdout).toMatch(
      /task good.*Do good\..*I greeted\..*passed +grep hello.*approve/s,
    );
    expect((await box.lanes('why', 'README.md:1', '--json')).json).toMatchObject({ task: null, subject: 'Start' });
    expect((await box.lanes('why', 'link', '--json', { cwd: 'good' })).json).toMatchObject({
      file: 'good/link',
      task: 'good',
      session: 's-good',
      checks: [{ exitCode: 0, tree: box.git('rev-parse', 'main^{tree}') }],
    });
  });

  test.each([
    ['README.md:99', 'has no line 99'],
    ['README.md:0', 'has no line 0'],
    ['bad/file:1', 'is not a file on main'],
    ['../notes/calls', 'is not a file on main'],
  ])('why %s is refused', async (place, words) => {
    expect(await seen.box.lanes('why', place)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
  });
});

test('logs -f follows a lane through its passes, prints each line once, and ends with it', async () => {
  const box = project({ a: { verify: 'echo checked $LANES_PASS; test $LANES_PASS = 2' } });
  const gate = box.gate();
  box.script('a', `echo began $CALL; ${gate}; work`);
  const run = box.spawn('run', box.file);
  await gate.reached();
  const logs = box.spawn('logs', 'a', '-f');
  await logs.printed('began 1');
  gate.open();

  const [{ code, stdout }] = await Promise.all([logs.done, run.done]);
  expect(code).toBe(0);
  expect(stdout.match(/^(began|checked) \d/gm)).toEqual(['began 1', 'checked 1', 'began 2', 'checked 2']);
  expect((await box.lanes('logs', 'a')).stdout).toBe(stdout);
});
