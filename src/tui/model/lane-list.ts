import type { TaskState, TaskStatus } from '../../api/index.ts';
import { isFinishedState } from '../../api/index.ts';
import { type Lane, laneOf } from './lane.ts';
import { scrolledTo } from './pager.ts';

/** Live lanes come first, then those that need a person, waiting tasks and finished ones. Ties keep the board's order. */
const RANKS: Record<TaskState, number> = {
  running: 0,
  open: 0,
  failed: 1,
  ready: 2,
  submitted: 2,
  cancelled: 3,
  todo: 4,
  merged: 5,
  done: 5,
  reverted: 5,
  dropped: 5,
};

/** A question is the quickest to deal with, so it goes before the other failures. */
const rankOf = ({ state, question }: TaskStatus): number => RANKS[state] - (question ? 0.5 : 0);

/** The rows of the list: their order, the filter, and which one is selected. */
export class LaneList {
  rows: TaskStatus[] = [];
  filter = '';
  private tasks: readonly TaskStatus[] = [];
  private selectedId: string | undefined;
  /** Until the user picks a lane, the selection moves to the top row whenever its own task is waiting or finished. */
  private isPinned = false;
  private top = 0;

  get index(): number {
    return Math.max(
      0,
      this.rows.findIndex(({ id }) => id === this.selectedId),
    );
  }

  get selected(): TaskStatus | undefined {
    return this.rows[this.index];
  }

  setTasks(tasks: readonly TaskStatus[]): void {
    this.tasks = tasks;
    const words = this.filter.toLowerCase().split(' ').filter(Boolean);
    this.rows = tasks.filter((task) => matches(task, words)).sort((a, b) => rankOf(a) - rankOf(b));
    const { selected } = this;
    const isInactive = selected && (isFinishedState(selected.state) || selected.state === 'todo');
    this.selectedId = (isInactive && !this.isPinned ? this.rows[0] : selected)?.id ?? this.selectedId;
  }

  filterBy(text: string): void {
    this.filter = text;
    this.isPinned = true;
    this.setTasks(this.tasks);
  }

  select(id = this.selectedId): void {
    this.selectedId = id;
    this.isPinned = true;
  }

  /** Lets the selection move on once its task has finished, because the user is done with that task. */
  unpin(): void {
    this.isPinned = false;
  }

  move(by: number): void {
    this.select(this.rows[Math.max(0, Math.min(this.rows.length - 1, this.index + by))]?.id);
  }

  /** Selects the next of these tasks, and wraps around at the end of the list. */
  moveToNextOf(ids: ReadonlySet<string>): void {
    const after = this.index + 1;
    this.select([...this.rows.slice(after), ...this.rows.slice(0, after)].find(({ id }) => ids.has(id))?.id);
  }

  /** Returns the lanes that fit, scrolled no further than it takes to show the selected one. */
  visible(height: number, now: number): Lane[] {
    this.top = scrolledTo(this.index, { top: this.top, height, length: this.rows.length });
    return this.rows.slice(this.top, this.top + height).map((task) => laneOf(task, now));
  }
}

function matches({ id, title, state, reason, paths }: TaskStatus, words: string[]): boolean {
  if (words.length === 0) return true;
  const text = [id, title, state, reason, ...paths].join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}
