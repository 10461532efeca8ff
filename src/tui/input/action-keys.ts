import type { TaskStatus } from '../../api/status.ts';
import { straysOf } from '../../store/collisions.ts';
import { isFinished } from '../../store/transitions.ts';
import { listSome, plural } from '../../support/text.ts';
import { hasLiveRun } from '../model/snapshot.ts';
import { askForTask } from './add-task.ts';
import { type Binding, onTask } from './binding.ts';
import { confirm, field } from './prompt.ts';

const isIdle = ({ state, phase }: TaskStatus, ...states: TaskStatus['state'][]): boolean =>
  states.includes(state) && phase === null;

const NO_RUN = 'No run is under way. R starts one.';

/** The keys that change the board. The operations behind them have the last word on what is allowed. */
export const ACTIONS: Binding[] = [
  onTask({
    keys: ['m'],
    help: ['m', 'Merge the lane'],
    hint: ['m', 'merge'],
    applies: (task) => isIdle(task, 'ready') || task.reason === 'collision',
    otherwise: 'Only a ready lane can be merged.',
    press({ cockpit, operations }, { id, reason, collisions }) {
      cockpit.list.letGo();
      if (reason !== 'collision') return operations.merge({ ids: [id] });
      const question = `Merge ${id} despite its collisions on ${listSome(
        collisions.map(({ path }) => path),
        2,
      )}?`;
      cockpit.prompt = confirm(question, () => operations.merge({ ids: [id], acceptCollisions: true }));
    },
  }),
  onTask({
    keys: ['c'],
    help: ['c', 'Claim the paths that it trespassed on'],
    hint: ['c', 'claim'],
    applies: (task) => straysOf(task).length > 0 && !isFinished(task),
    otherwise: 'This lane has written nothing outside its paths.',
    press: ({ operations }, task) =>
      operations.claim(
        task.id,
        straysOf(task).map(({ path }) => path),
      ),
  }),
  onTask({
    keys: ['r'],
    help: ['r', 'Retry, with a note for the agent'],
    hint: ['r', 'retry'],
    applies: (task) => isIdle(task, 'failed', 'cancelled', 'ready'),
    otherwise: 'Only a failed, cancelled or ready lane can be retried.',
    press({ cockpit, operations }, { id, state }) {
      const placeholder = state === 'ready' ? 'what to change' : 'optional; Enter retries';
      cockpit.prompt = field(`Retry ${id} with a note`, placeholder, (note) => operations.retry(id, note || undefined));
    },
  }),
  onTask({
    keys: ['v'],
    help: ['v', 'Verify a lane mended by hand (finish)'],
    hint: ['v', 'verify'],
    applies: (task) => isIdle(task, 'open', 'failed', 'cancelled') && task.worktree !== null,
    otherwise: 'Only an open, failed or cancelled lane can be verified by hand.',
    press: ({ operations }, { id }) => operations.finish(id),
  }),
  onTask({
    keys: ['s'],
    help: ['s', 'Stop the lane, keeping its work'],
    hint: ['s', 'stop'],
    applies: (task) => !isFinished(task) && task.state !== 'failed' && task.state !== 'cancelled',
    otherwise: 'There is nothing to stop here.',
    press({ cockpit, operations }, { id }) {
      cockpit.prompt = confirm(`Stop ${id}? Its work is kept.`, () => operations.stop(id));
    },
  }),
  onTask({
    keys: ['d'],
    help: ['d', 'Drop the task, saving its work'],
    hint: ['d', 'drop'],
    applies: (task) => !isFinished(task),
    otherwise: 'Only an unfinished task can be dropped.',
    press({ cockpit, operations }, { id }) {
      cockpit.prompt = confirm(`Drop ${id}? Its work is saved under a ref.`, () => {
        cockpit.list.letGo();
        operations.drop(id);
      });
    },
  }),
  onTask({
    keys: ['o'],
    help: ['o', 'Open a shell in the lane'],
    hint: ['o', 'shell'],
    applies: ({ worktree }) => worktree !== null,
    otherwise: 'This task has no folder.',
    press: ({ operations }, { id }) => operations.shell(id),
  }),
  {
    keys: ['M'],
    help: ['M', 'Merge every ready lane'],
    hint: ['M', 'merge all'],
    applies: ({ snapshot }) => snapshot.queue.some((id) => snapshot.needPerson.has(id)),
    otherwise: 'No lane waits to be merged.',
    press({ cockpit, operations }) {
      const question = `Merge ${plural(cockpit.snapshot.queue.length, 'ready lane')}?`;
      cockpit.prompt = confirm(question, () => operations.merge({ ids: [], all: true }));
    },
  },
  { keys: ['a'], help: ['a', 'Add a task'], hint: ['a', 'add'], press: (controls) => askForTask(controls) },
  {
    keys: ['R'],
    help: ['R', 'Run the tasks that wait'],
    hint: ['R', 'run'],
    applies: ({ snapshot }) =>
      snapshot.run?.status === 'abandoned' ||
      (!hasLiveRun(snapshot) && snapshot.tasks.some(({ state }) => state === 'todo')),
    otherwise: 'A run is under way, or no task waits for one.',
    press({ cockpit, operations }) {
      const waiting = cockpit.snapshot.tasks.filter(({ state }) => state === 'todo');
      cockpit.prompt = confirm(`Run ${plural(waiting.length, 'waiting task')}?`, () => operations.run(null));
    },
  },
  {
    keys: ['p'],
    help: ['p', 'Pause admission, or resume it'],
    hint: ['p', 'pause/resume'],
    applies: ({ snapshot }) => hasLiveRun(snapshot),
    otherwise: NO_RUN,
    press: ({ cockpit, operations }) => operations.pause(cockpit.snapshot.run?.status !== 'paused'),
  },
  {
    keys: ['+', '=', '-'],
    help: ['+ -', 'Run more lanes at once, or fewer'],
    hint: ['+/-', 'width'],
    applies: ({ snapshot }) => hasLiveRun(snapshot),
    otherwise: NO_RUN,
    press: ({ cockpit, operations }, key) => operations.setWidth(cockpit.snapshot.parallel + (key === '-' ? -1 : 1)),
  },
];
