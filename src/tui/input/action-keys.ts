import type { ViewAction } from '../model/actions.ts';
import type { Lane } from '../model/lane.ts';
import type { Binding, Controls } from './keys.ts';
import { confirm, field } from './prompt.ts';
import { land, moveOn } from './settling.ts';

const NO_RUN = 'No run is under way. R starts one.';

const NEW_TASK_FIELDS = [
  ['id', 'a short name, such as login'],
  ['paths', 'what it may touch, such as src/auth/ test/auth/'],
  ['prompt', 'what the agent is to do, or $ and a command'],
  ['check', 'optional: a command that proves it done'],
] as const;

/** The keys that change the board. `model/actions.ts` decides when each is available. */
export const ACTION_KEYS: Binding[] = [
  onLane({
    keys: ['m'],
    help: ['m', 'Merge the lane'],
    hint: ['m', 'merge'],
    isSettling: true,
    action: 'merge',
    otherwise: 'Only a ready lane can be merged.',
    press: (controls, lane) => land(controls, lane, 'Merge'),
  }),
  onLane({
    keys: ['P'],
    help: ['P', 'Submit it as a pull request'],
    hint: ['P', 'submit'],
    isSettling: true,
    action: 'submit',
    otherwise: 'Only a ready lane can be submitted, and only under `land: pr`.',
    press: (controls, lane) => land(controls, lane, 'Submit'),
  }),
  onLane({
    keys: ['t'],
    help: ['t', 'Answer its question, or tell its agent'],
    hint: ['t', 'answer'],
    isSettling: true,
    action: 'answer',
    otherwise: 'Only an agent that asks, runs or waits can be told something.',
    press: (controls, { id }) =>
      askFor(controls, `Answer ${id}`, 'your answer', (text) => controls.operations.answer(id, text)),
  }),
  onLane({
    keys: ['c'],
    help: ['c', 'Claim the paths it wrote outside its own'],
    hint: ['c', 'claim'],
    isSettling: true,
    action: 'claim',
    otherwise: 'This lane has written nothing outside its paths.',
    press: ({ operations }, { id, outsidePaths }) => operations.claim(id, outsidePaths),
  }),
  onLane({
    keys: ['r'],
    help: ['r', 'Retry, with a note for the agent'],
    hint: ['r', 'retry'],
    isSettling: true,
    action: 'retry',
    otherwise: 'Only a failed, cancelled or ready lane can be retried.',
    press(controls, { id, isReady }) {
      const placeholder = isReady ? 'what to change' : 'optional; Enter retries';
      controls.cockpit.prompt = field(`Retry ${id} with a note`, placeholder, (note) => {
        controls.operations.retry(id, note || undefined);
        if (note || !isReady) moveOn(controls);
      });
    },
  }),
  onLane({
    keys: ['t'],
    hint: ['t', 'tell'],
    action: 'tell',
    press: (controls, { id }) =>
      askFor(controls, `Tell ${id}`, 'guidance for its agent', (text) => controls.operations.tell(id, text)),
  }),
  onLane({
    keys: ['v'],
    help: ['v', 'Verify a lane fixed by hand (finish)'],
    hint: ['v', 'verify'],
    isSettling: true,
    action: 'verify',
    otherwise: 'Only an open, failed or cancelled lane can be verified by hand.',
    press: ({ operations }, { id }) => operations.finish(id),
  }),
  onLane({
    keys: ['s'],
    help: ['s', 'Stop the lane, keeping its work'],
    hint: ['s', 'stop'],
    action: 'stop',
    otherwise: 'There is nothing to stop here.',
    press({ cockpit, operations }, { id }) {
      cockpit.prompt = confirm(`Stop ${id}? Its work is kept.`, () => operations.stop(id));
    },
  }),
  onLane({
    keys: ['d'],
    help: ['d', 'Drop the task, saving its work'],
    hint: ['d', 'drop'],
    action: 'drop',
    otherwise: 'Only an unfinished task can be dropped.',
    press(controls, { id }) {
      controls.cockpit.prompt = confirm(`Drop ${id}? Its work is saved under a ref.`, () => {
        controls.operations.drop(id);
        moveOn(controls, { isDone: true });
      });
    },
  }),
  onLane({
    keys: ['o'],
    help: ['o', 'Open a shell in the lane'],
    hint: ['o', 'shell'],
    action: 'shell',
    otherwise: 'This task has no folder.',
    press: ({ operations }, { id }) => operations.shell(id),
  }),
  {
    keys: ['M'],
    help: ['M', 'Merge every ready lane'],
    hint: ['M', 'merge all'],
    applies: (cockpit) => cockpit.can('merge-all'),
    otherwise: 'No lane waits to be merged.',
    press: ({ operations }) => operations.confirmMergeAll(),
  },
  { keys: ['a'], help: ['a', 'Add a task'], hint: ['a', 'add'], press: (controls) => askForTask(controls) },
  {
    keys: ['R'],
    help: ['R', 'Run the tasks that wait'],
    hint: ['R', 'run'],
    applies: (cockpit) => cockpit.can('run'),
    otherwise: 'A run is under way, or no task waits for one.',
    press: ({ operations }) => operations.confirmRun(),
  },
  {
    keys: ['p'],
    help: ['p', 'Pause admission, or resume it'],
    hint: ['p', 'pause/resume'],
    applies: (cockpit) => cockpit.can('steer'),
    otherwise: NO_RUN,
    press: ({ operations }) => operations.togglePause(),
  },
  {
    keys: ['+', '=', '-'],
    help: ['+ -', 'Run more lanes at once, or fewer'],
    hint: ['+/-', 'width'],
    applies: (cockpit) => cockpit.can('steer'),
    otherwise: NO_RUN,
    press: ({ operations }, key) => operations.changeWidth(key === '-' ? -1 : 1),
  },
];

interface LaneBinding extends Omit<Binding, 'applies' | 'press'> {
  action: ViewAction;
  press(controls: Controls, lane: Lane): void;
}

/** Makes a binding that acts on the selected lane. */
function onLane({ action, press, ...binding }: LaneBinding): Binding {
  return {
    ...binding,
    applies: (cockpit) => cockpit.can(action),
    press(controls) {
      const { list, selectedLane } = controls.cockpit;
      list.select();
      if (selectedLane) press(controls, selectedLane);
    },
  };
}

/** Asks for a text for the lane's agent, and does nothing if it is left empty. */
function askFor(controls: Controls, label: string, placeholder: string, send: (text: string) => void): void {
  controls.cockpit.prompt = field(label, placeholder, (text) => {
    if (!text) return;
    send(text);
    moveOn(controls);
  });
}

/** Asks for a task one field at a time. If the task is refused, it asks again with what was typed. */
function askForTask(controls: Controls, answers: string[] = [], step = 0): void {
  const { cockpit, operations } = controls;
  const question = NEW_TASK_FIELDS[step];
  if (!question) {
    const [id = '', paths = '', prompt = '', check = ''] = answers;
    operations.add({ id, paths: splitPaths(paths), prompt, check }, () => askForTask(controls, answers));
    return;
  }
  const [name, placeholder] = question;
  const next = (answer: string): void => askForTask(controls, answers.toSpliced(step, 1, answer), step + 1);
  cockpit.prompt = field(`New task ${step + 1}/${NEW_TASK_FIELDS.length}, ${name}`, placeholder, next, answers[step]);
}

/** Splits at spaces. Quotes keep a path with spaces together. */
function splitPaths(text: string): string[] {
  return Array.from(text.matchAll(/"([^"]+)"|'([^']+)'|\S+/g), ([word, double, single]) => double ?? single ?? word);
}
