// What a round of the soak works on: a plain backlog, or one in which every task meets an obstacle.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { TaskStatus } from '../../../src/api/index.ts';
import type { Finished } from '../../support/launch.ts';
import { agentTask, commandTask, type Scene, scene } from './scene.ts';

export interface Plot {
  box: Scene;
  tasks: { id: string; run?: string; readOnly?: boolean }[];
  /** Moments that are too short for a random kill to find often. Each is told by the output of the live run. */
  cues: Record<string, (output: string) => boolean>;
  /** Plays the person, again and again while a run is live. It returns true while the run must not be killed. */
  attend?(output: string): boolean;
  /** What must hold of the board after a kill, once a command has cleared up. */
  assertRecovered?(tasks: TaskStatus[]): void;
  /** `story` is all that the runs have printed. */
  assertOutcome?(story: string): Promise<void>;
}

type Merge = { depth: number; strategy: string };

function plain(merge: Merge): Plot {
  const tasks = [
    agentTask('plain'),
    commandTask('one'),
    agentTask('committer'),
    commandTask('two'),
    agentTask('later', { after: 'plain' }),
  ];
  return { box: scene({ manual: true, settings: { merge } }), tasks, cues: {} };
}

const [ANSWER, GUIDANCE, NOTE] = ['Paint it blue', 'Mind the gap', 'Mend it'];
const RIVALS = ['claimer', 'grower'];

/** Each of the three has a line of its own, far enough from the others for git to merge them. */
const contested = (state: string) => ['holder', ...RIVALS].map((id) => `${id} ${state}\n`).join('-\n-\n-\n');

/** Only the prompt tells it an answer, guidance or a result, so one that is lost shows in what lands. */
const agent = (work: string) => `work() {\n${work}\n}
told() { grep -q "$1" "$LANES_PROMPT_FILE"; }
keep() { mkdir -p "work/$LANES_TASK"; grep -o "$2" "$LANES_PROMPT_FILE" | head -n 1 > "work/$LANES_TASK/$1"; }
sign() { sed "s/^$LANES_TASK .*/$LANES_TASK signed/" contested > "$TMPDIR/$$" && mv "$TMPDIR/$$" contested; }
[ "$LANES_TASK" = fixer ] || [ -e work/fixer/done ] || echo "$LANES_TASK was called on a red target" >> "$MARKS/faults"
! told 'The test server' || echo "$LANES_TASK was called for a flake" >> "$MARKS/faults"
case $LANES_TASK in
  holder)
    work; sign
    for rival in claimer grower; do
      # A kill may have come after the rival's wait was recorded, and before it was printed.
      if [ -e "$MARKS/$rival.wants" ] && [ ! -e "$MARKS/$rival.met" ]; then
        lanes show $rival --json | grep -q '"contested"' && : > "$MARKS/$rival.met"
      fi
    done
    until [ -e "$MARKS/claimer.met" ] && [ -e "$MARKS/grower.met" ]; do sleep 0.05; done ;;
  claimer)
    # A claim takes a start-up, so it comes late, or the kills for the other tasks would always cut it off.
    work; until grep -q rejected "$MARKS/announced"; do sleep 0.05; done
    : > "$MARKS/claimer.wants"
    if told '^- contested' || lanes claim claimer contested; then sign; fi ;;
  grower) work; : > "$MARKS/grower.wants"; sign ;;
  asker)
    work
    if told 'Answer: '; then keep answer 'Answer: .*'; else echo '{"blocked": "Which colour?"}' > "$LANES_RESULT_FILE"; fi ;;
  guided)
    work
    if told '${GUIDANCE}'; then keep guidance '${GUIDANCE}'; exit; fi
    # It is slow to stop, so that a kill can come before the run has taken the guidance in.
    trap 'sleep 0.5; exit 1' TERM
    : > "$MARKS/guided.waits"; sleep 600 & wait ;;
  rejected) work; if told '${NOTE}'; then keep note '${NOTE}'; fi ;;
  survey) echo scribble > scribble; sleep "$PAUSE"; echo "finding-$$" ;;
  informed) work; keep finding 'finding-[0-9]*' ;;
  *) work ;;
esac`;

/** This reads git's files, because `git worktree list` can fail while another worktree is being made. */
const HAS_FOLDER = 'grep -qsx "ref: refs/heads/lanes/$LANES_TASK" "$MARKS"/../repo/.git/worktrees/*/HEAD';

/**
 * For two tasks it fails every other time in a folder. It also sees whether a lane that is landing has a folder. A lane
 * that fails to land gets its folder before the failure is recorded, so a kill may leave that one queued with it.
 */
const FLAKY = `case $PWD in */stage-*)
  [ "$LANES_TASK" != rejected ] || [ -e work/rejected/note ] || exit 0
  if ! git merge-base --is-ancestor HEAD main && ${HAS_FOLDER}; then
    echo "$LANES_TASK kept its folder in the queue" >> "$MARKS/faults"
  fi ;;
esac
case $LANES_TASK in fixer | informed) ;; *) exit 0 ;; esac
turn="$MARKS/flaked-$LANES_TASK-$(basename "$PWD")"
if rmdir "$turn" 2> /dev/null; then exit 0; fi
echo >> "$MARKS/flakes"; mkdir "$turn"; echo 'The test server did not answer.'; exit 1`;

const ATTENTION = `echo "$LANES_TASK" >> "$MARKS/announced"
${HAS_FOLDER} || echo "$LANES_TASK waited for a person with no folder" >> "$MARKS/faults"
case $LANES_TASK in
  asker) lanes answer asker '${ANSWER}' ;;
  rejected) lanes retry rejected --note '${NOTE}' ;;
esac`;

const printed = (pattern: RegExp) => (output: string) => pattern.test(output);
const waitsForPath = (id: string) => printed(new RegExp(`${id}: todo\\. Waits for its turn`));

function obstacles(merge: Merge): Plot {
  const box = scene({
    manual: true,
    agent,
    // The check is red for as long as this folder lacks the file that the fixer writes last.
    files: { 'work/fixer/begun': '', contested: contested('unsigned') },
    settings: {
      merge,
      parallel: 5,
      redTarget: 'wait',
      retry: { check: 1 },
      verify: ['sh check.sh', 'flaky'],
      hooks: { attention: 'attend' },
    },
  });
  const mark = (name: string) => join(box.dir, 'marks', name);
  const linesOf = (name: string) => box.read(mark(name)).split('\n').slice(0, -1);
  box.env.MARKS = mark('');
  for (const name of ['faults', 'flakes', 'announced']) box.write(mark(name), '');
  box.program('flaky', FLAKY);
  box.program('attend', ATTENTION);

  const tasks = [
    agentTask('holder', { paths: ['work/holder/', 'contested'] }),
    agentTask('claimer'),
    agentTask('grower', { scope: 'grow' }),
    agentTask('guided'),
    agentTask('asker'),
    { id: 'survey', prompt: 'Look around', readOnly: true },
    agentTask('rejected', { verify: { run: 'test -s work/rejected/note', at: 'merge' } }),
    commandTask('one'),
    agentTask('informed', { after: 'survey' }),
    agentTask('fixer', { fixesTarget: true }),
  ];

  let telling: Promise<void> | undefined;
  let told: Finished | undefined;

  return {
    box,
    tasks,
    cues: {
      'a red target': printed(/The target is red/),
      'a flake': printed(/is flaky/),
      'a refused claim': waitsForPath('claimer'),
      'a wait to grow': waitsForPath('grower'),
      'a question': printed(/Which colour\?/),
      guidance: () => told !== undefined,
      'a result': printed(/survey: done/),
      'a queued lane': printed(/(holder|claimer|informed): ready/),
      'a failed landing': printed(/rejected: failed/),
    },

    attend(output) {
      for (const id of RIVALS)
        if (waitsForPath(id)(output) && !box.exists(mark(`${id}.met`))) box.write(mark(`${id}.met`), '');
      const isDue =
        output.includes('guided: pass') && ['guided.waits', 'claimer.met'].every((name) => box.exists(mark(name)));
      if (isDue && !telling) {
        telling = box.lanes('tell', 'guided', GUIDANCE).then((finished) => {
          told = finished;
        });
      }
      // Guidance that is given after a kill would reach a queued task, and not a running agent.
      return telling !== undefined && !told;
    },

    assertRecovered(statuses) {
      for (const { id, state, worktree } of statuses) {
        if (state === 'failed') assert(worktree && existsSync(worktree), `${id} waits for a person, and has a folder`);
        if (state === 'ready' && id !== 'rejected')
          assert.equal(worktree, null, `${id} is queued to land, and has no folder`);
      }
    },

    async assertOutcome(story) {
      await telling;
      assert.match(told?.output ?? '', /is interrupted/);
      assert.deepEqual(linesOf('faults'), [], 'no agent, check or hook saw a fault');
      const order = box.landings().map((trailer) => trailer.replace('Lane: ', ''));
      assert.equal(order[0], 'fixer', 'the fix landed first');
      assert.equal(box.read('contested'), contested('signed'), 'the contested file has the work of all three');
      for (const id of RIVALS)
        assert(order.indexOf(id) > order.indexOf('holder'), `${id} landed after the lane that it waited for`);

      assert.deepEqual([...new Set(linesOf('announced'))].sort(), ['asker', 'rejected'], 'a person was called for two');
      const answers = [{ question: 'Which colour?', answer: ANSWER }];
      assert.deepEqual((await box.task('asker')).answers, answers, 'the question was answered once');
      assert.equal(box.read('work/asker/answer'), `Answer: ${ANSWER}\n`, 'the answer reached the agent');
      assert.equal(box.read('work/guided/guidance'), `${GUIDANCE}\n`, 'the guidance reached the agent');

      const { done, flaky } = (await box.lanes('report', '--all', '--json')).json;
      assert.match(done[0].result, /^finding-\d+/);
      assert.equal(box.read('work/informed/finding').trim(), done[0].result.trim(), 'the result reached its dependant');
      assert(!box.exists('scribble'), 'nothing of the read-only task landed');
      // A check that is killed between its failure and its retry has not been seen to flake.
      const [shown, counted, failed] = [story.split('is flaky').length - 1, flaky[0]?.count ?? 0, linesOf('flakes')];
      assert(failed.length > 0, 'the flaky check failed');
      assert(shown <= counted && counted <= failed.length, `${counted} flakes, of ${shown} to ${failed.length}`);
    },
  };
}

export const PLOTS = { plain, obstacles };
