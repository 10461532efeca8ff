import { charactersOf } from '../model/text.ts';

/** A question in the footer, which takes every key until it is answered. */
export type Prompt = Confirmation | Field;

interface Confirmation {
  kind: 'confirm';
  question: string;
  onYes(): void;
}

export interface Field {
  kind: 'field';
  label: string;
  /** This is shown while the field is empty. */
  placeholder: string;
  /** The text on either side of the cursor. */
  before: string;
  after: string;
  onSubmit(text: string): void;
  /** Called with the text after each edit, and with '' when the field is cancelled. */
  onEdit?(text: string): void;
}

export const confirm = (question: string, onYes: () => void): Prompt => ({ kind: 'confirm', question, onYes });

export function field(label: string, placeholder: string, onSubmit: Field['onSubmit'], text = ''): Field {
  return { kind: 'field', label, placeholder, before: text, after: '', onSubmit };
}

/** Returns the field after one key, with the usual line-editing keys. */
export function edited(prompt: Field, key: string): Field {
  const { before, after } = prompt;
  const last = charactersOf(before).at(-1) ?? '';
  const next = charactersOf(after)[0] ?? '';
  const withoutLast = before.slice(0, before.length - last.length);
  switch (key) {
    case 'backspace':
      return { ...prompt, before: withoutLast };
    case 'left':
      return { ...prompt, before: withoutLast, after: last + after };
    case 'right':
      return { ...prompt, before: before + next, after: after.slice(next.length) };
    case 'home':
    case 'ctrl-a':
      return { ...prompt, before: '', after: before + after };
    case 'end':
    case 'ctrl-e':
      return { ...prompt, before: before + after, after: '' };
    case 'ctrl-u':
      return { ...prompt, before: '' };
    case 'ctrl-w':
      return { ...prompt, before: before.replace(/\S*\s*$/, '') };
    default:
      return [...key].length === 1 ? { ...prompt, before: before + key } : prompt;
  }
}
