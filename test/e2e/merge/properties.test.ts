import fc from 'fast-check';
import { expect, test } from 'vitest';
import { landed, project, succeeds, tasksOf } from './helpers.ts';

// Each lane passes alone. Of the lanes that are `rival`, or that `clash` on a shared file, only one can land.
// One that is `local` passes only with its ignored file.
const WORK = {
  good: 'echo $LANES_TASK >> log',
  rival: 'touch $LANES_TASK/rival',
  clash: 'echo $LANES_TASK > single',
  local: 'touch $LANES_TASK/needs-local $LANES_TASK/local',
};
const CHECK = `test "$(ls */rival 2> /dev/null | wc -l)" -le 1 || exit 1
  for need in */needs-local; do test ! -e "$need" || test -e "$(dirname "$need")/local" || exit 1; done`;

const scenario = fc.record({
  lanes: fc.array(
    fc.record({
      kind: fc.constantFrom<keyof typeof WORK>('good', 'good', 'rival', 'rival', 'clash', 'clash', 'local'),
      meetsOutsideCommit: fc.constantFrom(false, false, true),
    }),
    { minLength: 4, maxLength: 7 },
  ),
  depth: fc.integer({ min: 1, max: 4 }),
  strategy: fc.constantFrom('squash', 'merge'),
  processes: fc.integer({ min: 1, max: 2 }),
});

test('every landed commit is green, and every good lane lands exactly once', { timeout: 600_000 }, async () => {
  const property = fc.asyncProperty(scenario, async ({ lanes, depth, strategy, processes }) => {
    const box = project({
      files: { '.gitignore': 'local\n', log: '', single: '' },
      settings: { target: 'main', parallel: 4, shared: { log: 'union', single: 'merge' }, merge: { depth, strategy } },
    });
    const tasks = lanes.map((lane, index) => ({ ...lane, id: `${lane.kind}${index}` }));
    box.program('check', CHECK);
    const specs = tasks.map(({ id, kind }) => ({
      id,
      paths: `${id}/`,
      run: `mkdir ${id}; touch ${id}/x; ${WORK[kind]}`,
    }));
    await succeeds(box, 'run', box.tasks(specs));

    // The outside commits come from inside the checks, so each falls in the middle of a verification.
    for (const { id } of tasks.filter((task) => task.meetsOutsideCommit)) box.write(`${box.dir}/due/${id}`, '');
    box.git('switch', '-q', '--detach');
    box.program(
      'check',
      `if [ -e ${box.dir}/due/$LANES_TASK ]; then
        tip=$(git rev-parse main); outside=$(git commit-tree -p $tip -m "Outside $LANES_TASK" $tip^{tree})
        (trap '' TERM; git update-ref refs/heads/main $outside $tip && rm ${box.dir}/due/$LANES_TASK && echo $outside >> ${box.dir}/outside)
      fi
      ${CHECK}
      git rev-parse HEAD >> ${box.dir}/green`,
    );
    await Promise.all(Array.from({ length: processes }, () => box.lanes('merge', '--all')));

    const ids = landed(box);
    const ofKind = (kind: string, among = tasks.map(({ id }) => id)) =>
      among.filter((id) => id.startsWith(kind)).sort();
    expect(ofKind('good', ids)).toEqual(ofKind('good'));
    for (const kind of ['rival', 'clash']) expect(ofKind(kind, ids)).toHaveLength(Math.min(ofKind(kind).length, 1));
    expect(ofKind('local', ids)).toEqual([]);
    expect(box.git('show', 'main:log').split('\n').filter(Boolean).sort()).toEqual(ofKind('good'));

    const recorded = (name: string) =>
      box.exists(`${box.dir}/${name}`) ? box.read(`${box.dir}/${name}`).trim().split('\n') : [];
    const line = box.git('rev-list', '--first-parent', 'main').split('\n');
    expect(line).toEqual(expect.arrayContaining(recorded('outside')));
    const landings = box.git('rev-list', '--first-parent', '--grep=^Lane: ', 'main').split('\n').filter(Boolean);
    expect(recorded('green')).toEqual(expect.arrayContaining(landings));

    const board = await tasksOf(box);
    for (const { id, kind } of tasks) {
      const failed = { state: 'failed', reason: kind === 'clash' ? 'conflict' : 'integration' };
      expect(board[id]).toMatchObject(ids.includes(id) ? { state: 'merged' } : failed);
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 5, endOnFailure: true });
});
