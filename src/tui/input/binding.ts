import type { TaskStatus } from '../../api/status.ts';
import type { Cockpit } from '../model/cockpit.ts';
import type { Operations } from './operations.ts';

/** What a key acts on. */
export interface Controls {
  cockpit: Cockpit;
  operations: Operations;
  /** `interrupted` is Ctrl-C. */
  leave(how: 'left' | 'interrupted'): void;
  /** Draws every row again. */
  redraw(): void;
}

/** One entry serves the key itself, the footer and the help, so the three cannot disagree. */
export interface Binding {
  /** Single characters, or names such as `up` and `ctrl-d`. */
  keys: string[];
  help?: [keys: string, text: string];
  hint?: [keys: string, text: string];
  /** It undoes a zoom, search, filter or scroll. */
  isWayBack?: true;
  /** Without it, the key always applies. */
  applies?(cockpit: Cockpit): boolean;
  /** What to say when it is pressed and does not apply. */
  otherwise?: string;
  press(controls: Controls, key: string): void;
}

/** A binding that acts on the selected task. */
export function onTask(
  binding: Omit<Binding, 'applies' | 'press'> & {
    applies(task: TaskStatus): boolean;
    press(controls: Controls, task: TaskStatus): void;
  },
): Binding {
  return {
    ...binding,
    applies: ({ list: { selected } }) => selected !== undefined && binding.applies(selected),
    press(controls) {
      const { list } = controls.cockpit;
      list.select();
      if (list.selected) binding.press(controls, list.selected);
    },
  };
}
