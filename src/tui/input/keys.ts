import type { Key } from 'ink';
import type { Cockpit } from '../model/cockpit.ts';
import type { Operations } from '../operations.ts';
import { ACTION_KEYS } from './action-keys.ts';
import { NAVIGATION_KEYS } from './navigation-keys.ts';
import { edited, type Field, type Prompt } from './prompt.ts';
import { OPEN_REVIEW, REVIEW_KEYS } from './review-keys.ts';

/** What a key acts on. */
export interface Controls {
  cockpit: Cockpit;
  operations: Operations;
  /** Closes the view. `interrupted` stands for Ctrl-C. */
  leave(how: 'left' | 'interrupted'): void;
  /** Draws every row again. */
  redraw(): void;
}

/** One entry serves the key itself, the footer and the help, so the three cannot disagree. */
export interface Binding {
  /** Single characters, or names such as `up` and `ctrl-d`. */
  keys: string[];
  help?: Hint;
  hint?: Hint;
  /** The footer lists the keys that leave a zoom, search, filter or scroll first, since a user is stuck without them. */
  isShownFirst?: true;
  /** Set for the keys that give a lane what it waits for, or find the next such lane. The footer lists them next. */
  isSettling?: true;
  /** Without it, the key always applies. Of several bindings for one key, the first that applies is taken. */
  applies?(cockpit: Cockpit): boolean;
  /** The message for a key that is pressed when it does not apply. */
  otherwise?: string;
  press(controls: Controls, key: string): void;
}

export type Hint = [keys: string, text: string];

const KEY_NAMES = {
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
  // This is Ink's name for what most terminals send for Backspace.
  delete: 'backspace',
} as const;

const CONTROL_CHARACTERS: Record<string, string> = {
  '\r': 'enter',
  '\n': 'enter',
  '\t': 'tab',
  '\x7f': 'backspace',
  '\b': 'backspace',
};

/** Returns the keys that the footer offers at the moment, with the most important first. */
export function hintsFor(cockpit: Cockpit): Hint[] {
  const first = NAVIGATION_KEYS.filter(({ isShownFirst }) => isShownFirst);
  const settling = [...ACTION_KEYS, ...NAVIGATION_KEYS].filter(({ isSettling }) => isSettling);
  const reviewing = cockpit.isReviewing ? REVIEW_KEYS : [OPEN_REVIEW];
  const inOrder = new Set([...first, ...settling, ...reviewing, ...ACTION_KEYS, ...REVIEW_KEYS, ...NAVIGATION_KEYS]);
  return [...inOrder].flatMap(({ hint, applies }) => (hint && (applies?.(cockpit) ?? true) ? [hint] : []));
}

/** Handles one piece of input from Ink: a key, or several that came together. */
export function handleInput(controls: Controls, input: string, key: Key): void {
  const { cockpit } = controls;
  // Line breaks inside a pasted text must not end the field and have the rest taken for commands.
  const text = cockpit.prompt?.kind === 'field' ? input.replace(/[\r\n]+(?=[^\r\n])/g, ' ') : input;
  try {
    for (const name of namesOf(text, key)) press(controls, name);
  } catch (error) {
    // The board can change between a frame and the key that answers it.
    cockpit.showError(error);
  }
  cockpit.changed();
}

function namesOf(input: string, key: Key): string[] {
  const named = Object.entries(KEY_NAMES).find(([flag]) => key[flag as keyof typeof KEY_NAMES]);
  if (named) return [named[1]];
  if (key.tab) return [key.shift ? 'shift-tab' : 'tab'];
  if (key.ctrl) return [`ctrl-${input}`];
  // Escape and a quick next key arrive as one.
  const first = key.meta ? ['escape'] : [];
  const nameOf = (character: string): string =>
    CONTROL_CHARACTERS[character] ??
    (character < ' ' ? `ctrl-${String.fromCharCode(character.charCodeAt(0) + 96)}` : character);
  return [...first, ...[...input].map(nameOf)];
}

function press(controls: Controls, key: string): void {
  const { cockpit } = controls;
  if (key !== 'm' && key !== 'P') cockpit.landingKeyAt = undefined;
  if (cockpit.prompt) answer(cockpit, cockpit.prompt, key);
  else if (key === 'ctrl-c') controls.leave('interrupted');
  else if (key === 'q' && cockpit.isHelpOpen) cockpit.isHelpOpen = false;
  else if (key === 'q') controls.leave('left');
  else {
    cockpit.message = undefined;
    const bound = [...NAVIGATION_KEYS, ...ACTION_KEYS, ...REVIEW_KEYS].filter(({ keys }) => keys.includes(key));
    const binding = bound.find(({ applies }) => applies?.(cockpit)) ?? bound[0];
    // The help hides the lanes, and nobody should act on one unseen.
    if (binding && cockpit.isHelpOpen && !NAVIGATION_KEYS.includes(binding)) cockpit.isHelpOpen = false;
    else if (binding?.applies?.(cockpit) ?? true) binding?.press(controls, key);
    else if (binding?.otherwise) cockpit.say(binding.otherwise);
  }
  cockpit.refreshDetail();
}

function answer(cockpit: Cockpit, prompt: Prompt, key: string): void {
  cockpit.prompt = undefined;
  if (prompt.kind === 'confirm') {
    if (key.toLowerCase() === 'y') prompt.onYes();
  } else if (key === 'enter') submit(cockpit, prompt);
  else if (key === 'escape' || key === 'ctrl-c') prompt.onEdit?.('');
  else {
    const next = edited(prompt, key);
    cockpit.prompt = next;
    prompt.onEdit?.(next.before + next.after);
  }
}

/** A text that is refused stays in its field. */
function submit(cockpit: Cockpit, field: Field): void {
  try {
    field.onSubmit((field.before + field.after).trim());
  } catch (error) {
    cockpit.prompt = field;
    throw error;
  }
}
