import type { TaskState, TaskStatus } from '../../api/index.ts';
import { isFinishedState } from '../../api/index.ts';
import { groupedBy } from '../../support/collections.ts';
import { type Group, groupLane, memberLane } from './group.ts';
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

type Row = TaskStatus | Group;

const isGroup = (row: Row | undefined): row is Group => row !== undefined && 'members' in row;

/** The rows of the list: their order, the filter, which groups are open, and which row is selected. */
export class LaneList {
  rows: Row[] = [];
  filter = '';
  private tasks: readonly TaskStatus[] = [];
  /** The rows with every group folded. A group stands where its first member would. */
  private folded: Row[] = [];
  private readonly openGroups = new Set<string>();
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

  /** This is undefined on the row of a group, so that no key acts on a task that is out of sight. */
  get selected(): TaskStatus | undefined {
    const row = this.rows[this.index];
    return isGroup(row) ? undefined : row;
  }

  get selectedGroup(): Group | undefined {
    const row = this.rows[this.index];
    return isGroup(row) ? row : undefined;
  }

  /** The group that the selected task is listed under. */
  get parent(): Group | undefined {
    return this.folded.filter(isGroup).find(({ members }) => members.some(({ id }) => id === this.selectedId));
  }

  setTasks(tasks: readonly TaskStatus[]): void {
    this.tasks = tasks;
    const words = this.filter.toLowerCase().split(' ').filter(Boolean);
    const sorted = tasks.filter((task) => matches(task, words)).sort((a, b) => rankOf(a) - rankOf(b));
    // What a filter finds is always in sight.
    const groups = groupedBy(sorted, (task) => (words.length === 0 && task.group) || task);
    this.folded = [...groups.values()].map((members) =>
      members.length > 1 ? { id: `${members[0].group}/`, members } : members[0],
    );
    this.layOut();
    const task = this.selectedGroup?.members[0] ?? this.selected;
    const isInactive = task && (isFinishedState(task.state) || task.state === 'todo');
    this.selectedId = this.rows[isInactive && !this.isPinned ? 0 : this.index]?.id ?? this.selectedId;
  }

  /** The selected task is always in sight, so its group opens. */
  private layOut(): void {
    const { parent } = this;
    if (parent) this.openGroups.add(parent.id);
    this.rows = this.rowsWith((group) => this.openGroups.has(group.id));
  }

  private rowsWith(isOpen: (group: Group) => boolean): Row[] {
    return this.folded.flatMap((row) => (isGroup(row) && isOpen(row) ? [row, ...row.members] : row));
  }

  /** Opens or folds the selected group, or the one that has the selected task. */
  toggleGroup(): void {
    const group = this.selectedGroup ?? this.parent;
    if (!group) return;
    if (!this.openGroups.delete(group.id)) this.openGroups.add(group.id);
    this.select(group.id);
  }

  filterBy(text: string): void {
    this.filter = text;
    this.isPinned = true;
    this.setTasks(this.tasks);
  }

  select(id = this.selectedId): void {
    this.selectedId = id;
    this.isPinned = true;
    this.layOut();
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
    const rows = this.rowsWith(() => true);
    const after = rows.findIndex(({ id }) => id === this.selectedId) + 1;
    this.select([...rows.slice(after), ...rows.slice(0, after)].find(({ id }) => ids.has(id))?.id);
  }

  /** Returns the lanes that fit, scrolled no further than it takes to show the selected one. */
  visible(height: number, now: number): Lane[] {
    this.top = scrolledTo(this.index, { top: this.top, height, length: this.rows.length });
    const groups = this.folded.filter(isGroup);
    return this.rows.slice(this.top, this.top + height).map((row) => {
      if (isGroup(row)) return groupLane(row, this.openGroups.has(row.id), now);
      const group = groups.find(({ members }) => members[0].group === row.group);
      return group ? memberLane(group, row, now) : laneOf(row, now);
    });
  }
}

function matches({ id, title, state, reason, paths }: TaskStatus, words: string[]): boolean {
  if (words.length === 0) return true;
  const text = [id, title, state, reason, ...paths].join(' ').toLowerCase();
  return words.every((word) => text.includes(word));
}
