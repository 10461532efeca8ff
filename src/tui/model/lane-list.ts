import type { TaskStatus } from '../../api/status.ts';
import type { TaskState } from '../../domain/plan/types.ts';
import { isFinished } from '../../store/transitions.ts';

/** Live lanes come first, then what needs a person, what waits, and what is over. Within each, the board's order. */
const RANKS: Record<TaskState, number> = {
  running: 0,
  open: 0,
  failed: 1,
  ready: 2,
  cancelled: 3,
  todo: 4,
  merged: 5,
  reverted: 5,
  dropped: 5,
};

/** The rows of the list: their order, the filter, and which one is selected. */
export class LaneList {
  rows: TaskStatus[] = [];
  filter = '';
  private tasks: readonly TaskStatus[] = [];
  private selectedId: string | undefined;
  /** Until a person takes an interest in one lane, the selection stays with those that are at work. */
  private isChosen = false;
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

  show(tasks: readonly TaskStatus[]): void {
    this.tasks = tasks;
    const words = this.filter.toLowerCase().split(' ').filter(Boolean);
    this.rows = tasks.filter((task) => matches(task, words)).sort((a, b) => RANKS[a.state] - RANKS[b.state]);
    const { selected } = this;
    const isDull = selected && (isFinished(selected) || selected.state === 'todo');
    this.selectedId = (isDull && !this.isChosen ? this.rows[0] : selected)?.id ?? this.selectedId;
  }

  filterBy(text: string): void {
    this.filter = text;
    this.isChosen = true;
    this.show(this.tasks);
  }

  select(id = this.selectedId): void {
    this.selectedId = id;
    this.isChosen = true;
  }

  /** The person is done with the selected task, so the selection moves on once that has finished. */
  letGo(): void {
    this.isChosen = false;
  }

  move(by: number): void {
    this.select(this.rows[Math.max(0, Math.min(this.rows.length - 1, this.index + by))]?.id);
  }

  /** Selects the next of these tasks, going round at the end. */
  moveToNextOf(ids: ReadonlySet<string>): void {
    const after = this.index + 1;
    this.select([...this.rows.slice(after), ...this.rows.slice(0, after)].find(({ id }) => ids.has(id))?.id);
  }

  /** The rows that fit, scrolled no further than it takes to show the selected one. */
  visible(height: number): TaskStatus[] {
    const { index } = this;
    this.top = Math.max(0, index - height + 1, Math.min(this.top, index, this.rows.length - height));
    return this.rows.slice(this.top, this.top + height);
  }
}

function matches({ id, title, state, reason, paths }: TaskStatus, words: string[]): boolean {
  if (words.length === 0) return true;
  const text = [id, title, state, reason, ...paths].join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}
