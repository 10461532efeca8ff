import type { Key } from 'ink';
import { messageOf } from '../../support/errors.ts';
import type { Cockpit } from '../model/cockpit.ts';
import { ACTIONS } from './action-keys.ts';
import type { Controls } from './binding.ts';
import { LOOKING } from './looking-keys.ts';
import { edited, type Prompt } from './prompt.ts';

const NAMES = {
  upArrow: 'up',
  downArrow: 'down',
  leftArrow: 'left',
  rightArrow: 'right',
  pageUp: 'pageup',
  pageDown: 'pagedown',
  home: 'home',
  end: 'end',
  return: 'enter',
  escape: 'escape',
  backspace: 'backspace',
  // Ink's name for what most terminals send for Backspace.
  delete: 'backspace',
} as const;

const CONTROLS: Record<string, string> = {
  '\r': 'enter',
  '\n': 'enter',
  '\t': 'tab',
  '\x7f': 'backspace',
  '\b': 'backspace',
};

/** Takes one piece of input from Ink: a key, or several that came together. */
export function takeInput(controls: Controls, input: string, key: Key): void {
  const { cockpit } = controls;
  // Line breaks inside a pasted text must not end the field and have the rest taken for commands.
  const text = cockpit.prompt?.kind === 'field' ? input.replace(/[\r\n]+(?=[^\r\n])/g, ' ') : input;
  try {
    for (const name of namesOf(text, key)) press(controls, name);
  } catch (error) {
    // The board can change between a frame and the key that answers it.
    cockpit.say(messageOf(error), 'bad');
  }
  cockpit.changed();
}

function namesOf(input: string, key: Key): string[] {
  const named = Object.entries(NAMES).find(([flag]) => key[flag as keyof typeof NAMES]);
  if (named) return [named[1]];
  if (key.tab) return [key.shift ? 'shift-tab' : 'tab'];
  if (key.ctrl) return [`ctrl-${input}`];
  // Escape and a quick next key arrive as one.
  const first = key.meta ? ['escape'] : [];
  const nameOf = (character: string): string =>
    CONTROLS[character] ?? (character < ' ' ? `ctrl-${String.fromCharCode(character.charCodeAt(0) + 96)}` : character);
  return [...first, ...[...input].map(nameOf)];
}

function press(controls: Controls, key: string): void {
  const { cockpit } = controls;
  if (cockpit.prompt) answer(cockpit, cockpit.prompt, key);
  else if (key === 'ctrl-c') controls.leave('interrupted');
  else if (key === 'q' && cockpit.isHelping) cockpit.isHelping = false;
  else if (key === 'q') controls.leave('left');
  else {
    cockpit.message = undefined;
    const binding = [...LOOKING, ...ACTIONS].find(({ keys }) => keys.includes(key));
    // The help hides the lanes, and nobody should act on one unseen.
    if (binding && cockpit.isHelping && ACTIONS.includes(binding)) cockpit.isHelping = false;
    else if (binding?.applies?.(cockpit) ?? true) binding?.press(controls, key);
    else if (binding?.otherwise) cockpit.say(binding.otherwise);
  }
  cockpit.refreshDetail();
}

function answer(cockpit: Cockpit, prompt: Prompt, key: string): void {
  cockpit.prompt = undefined;
  if (prompt.kind === 'confirm') {
    if (key.toLowerCase() === 'y') prompt.onYes();
  } else if (key === 'enter') prompt.onSubmit((prompt.before + prompt.after).trim());
  else if (key === 'escape' || key === 'ctrl-c') prompt.onEdit?.('');
  else {
    const next = edited(prompt, key);
    cockpit.prompt = next;
    prompt.onEdit?.(next.before + next.after);
  }
}
