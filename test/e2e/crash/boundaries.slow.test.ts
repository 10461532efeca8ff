import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { KILL_AFTER, KILL_BEFORE, shimGit } from './git-shim.ts';
import { agentTask, commandTask, type Scene, scene } from './scene.ts';

const SLOW = { timeout: 600_000 };

interface Scenario {
  command: string[];
  /** What the user runs after the crash; the same command unless given. */
  next?: string[];
  /** Effects that a clean run must show, so that the scenario stays what its name says. */
  covers: string[];
  check: () => void | Promise<void>;
}

/** Finds the command's git effects in a clean run. Then kills it before and after each, from the same start. */
async function crashAtEveryBoundary(box: Scene, { command, next = command, covers, check }: Scenario) {
  const shim = shimGit(box);
  const parts = ['repo', 'repo.lanes', 'ledger'].map((name) => join(box.dir, name));
  const copy = (from: string, to: string) => {
    rmSync(to, { recursive: true, force: true });
    if (box.exists(from)) cpSync(from, to, { recursive: true });
  };
  for (const part of parts) copy(part, `${part}.start`);
  const restore = () => {
    for (const part of parts) copy(`${part}.start`, part);
    box.git('status');
  };
  expect(await shim.lanes(command, 'nowhere', '')).toMatchObject({ code: 0 });
  await check();
  const effects = shim.effects();
  expect(effects).toEqual(expect.arrayContaining(covers));

  for (const effect of effects) {
    for (const [when, script] of Object.entries({ before: KILL_BEFORE, after: KILL_AFTER })) {
      restore();
      const crashed = await shim.lanes(command, effect, script);
      const resumed = await box.lanes(...next);
      try {
        expect([crashed.code, resumed.code]).toEqual([137, 0]);
        expect(resumed.output).not.toMatch(/warning/i);
        await check();
        box.assertSound();
      } catch (cause) {
        throw new Error(`Killed ${when} ${effect}:\n${crashed.output}\nThen:\n${resumed.output}`, { cause });
      }
    }
  }
}

async function succeed(box: Scene, ...command: string[]) {
  expect(await box.lanes(...command)).toMatchObject({ code: 0 });
}

test('a run in new folders: checkpoint, landing and release', SLOW, async () => {
  const box = scene();
  const tasks = [agentTask('a')];
  await crashAtEveryBoundary(box, {
    command: ['run', '--merge', box.tasks(tasks)],
    covers: ['worktree.add 1', 'worktree.add 2', 'update-index 1', 'update-ref 1', 'merge 1', 'update-ref 2'],
    check: () => box.assertLandedOnce(tasks),
  });
});

test('a run in reused folders, of a command that is not idempotent', SLOW, async () => {
  const box = scene();
  const tasks = [commandTask('first'), commandTask('second')];
  await succeed(box, 'run', '--merge', box.tasks(tasks.slice(0, 1)));
  await crashAtEveryBoundary(box, {
    command: ['run', '--merge', box.tasks(tasks)],
    covers: ['checkout 1', 'clean 1', 'clean 2'],
    check: () => box.assertLandedOnce(tasks),
  });
});

test('merge, onto a target that is not checked out', SLOW, async () => {
  const box = scene({ settings: { target: 'trunk', merge: { strategy: 'merge' } } });
  box.git('branch', 'trunk');
  await succeed(box, 'run', box.tasks([agentTask('a')]));
  await crashAtEveryBoundary(box, {
    command: ['merge', 'a'],
    covers: ['update-ref 1', 'update-ref 2'],
    check() {
      expect(box.lines('log', '--first-parent', '--format=%(trailers)', 'trunk')).toEqual(['Lane: a']);
      expect(box.lines('ls-tree', '-r', '--name-only', 'trunk')).toEqual(expect.arrayContaining(box.ledger()));
      expect(box.lines('branch', '--list', 'lanes/*')).toEqual([]);
    },
  });
});

test('a retry that catches up with the target', SLOW, async () => {
  const box = scene();
  const tasks = [agentTask('a', { verify: 'test -e work/b/done', passes: 1 }), agentTask('b')];
  expect(await box.lanes('run', '--merge', '--parallel', '1', box.tasks(tasks))).toMatchObject({ code: 1 });
  await succeed(box, 'retry', 'a');
  await crashAtEveryBoundary(box, {
    command: ['run', '--merge'],
    covers: ['reset 1'],
    check: () => box.assertLandedOnce(tasks),
  });
});

test('drop, of a lane with a file that was never committed', SLOW, async () => {
  const box = scene();
  await succeed(box, 'run', box.tasks([agentTask('a')]));
  const { worktree } = await box.task('a');
  box.write(join(worktree, 'notes'), 'By hand\n');
  await crashAtEveryBoundary(box, {
    command: ['drop', 'a'],
    // This task is given the folder, and wipes it.
    next: ['run', '--merge', box.tasks([commandTask('next')])],
    covers: ['update-ref 1', 'update-index 1'],
    check() {
      const refs = box.lines('for-each-ref', '--format=%(refname)', 'refs/lanes/');
      const saved = refs.flatMap((ref) => box.lines('ls-tree', '-r', '--name-only', ref));
      expect(saved).toEqual(expect.arrayContaining([...box.ledger(), 'notes']));
      expect(box.lines('branch', '--list', 'lanes/*')).toEqual([]);
    },
  });
});

test('revert', SLOW, async () => {
  const box = scene();
  await succeed(box, 'run', '--merge', box.tasks([commandTask('a')]));
  await crashAtEveryBoundary(box, {
    command: ['revert', 'a'],
    next: ['status'],
    covers: ['merge 1'],
    async check() {
      // The board agrees with git: a second try is taken only if the first did not land.
      const hasLanded = box.landings().length === 2;
      expect(await box.lanes('revert', 'a')).toMatchObject({ code: hasLanded ? 2 : 0 });
      expect(box.landings()).toEqual(['Lane: a', 'Reverts-Lane: a']);
      expect(box.read('counter')).toBe('');
    },
  });
});
