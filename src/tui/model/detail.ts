import type { Laneway, Snapshot, TaskDetail } from '../../api/index.ts';
import { LaneReview } from '../review/lane-review.ts';
import { LogTail } from './log.ts';
import { checksLines, outcomeLines, passesLines, pathsLines, reviewLines, type Tab } from './tabs.ts';
import type { Line } from './text.ts';

/** Reads what the tabs show of one task. A tab's files are read only while it is open, and again only after a change. */
export class Detail {
  private readonly log = new LogTail();
  private readonly cache = new Map<string, readonly Line[]>();
  private task: TaskDetail;
  readonly review: LaneReview;

  constructor(
    private readonly lanes: Laneway,
    readonly id: string,
    private snapshot: Snapshot,
    private readonly onChange: () => void,
  ) {
    this.task = lanes.task(id);
    this.log.poll(this.task.logs);
    this.review = new LaneReview(lanes, this.task, onChange);
  }

  /** Catches up with the board, and with the files behind this tab. */
  refresh(snapshot: Snapshot, tab: Tab): void {
    if (snapshot !== this.snapshot) {
      this.snapshot = snapshot;
      this.task = this.lanes.task(this.id);
      this.cache.clear();
    }
    if (tab === 'Diff') this.review.refresh(this.task);
    if (tab === 'Log' && this.log.poll(this.task.logs)) {
      this.cache.clear();
      this.onChange();
    }
  }

  /** Returns a tab's text. When `last` is given, the log may return only that many of its last lines. */
  lines(tab: Exclude<Tab, 'Timeline' | 'Diff'>, last?: number): readonly Line[] {
    const key = `${tab} ${last}`;
    const lines = this.cache.get(key) ?? this.build(tab, last);
    this.cache.set(key, lines);
    return lines;
  }

  private build(tab: Exclude<Tab, 'Timeline' | 'Diff'>, last: number | undefined): Line[] {
    const { task } = this;
    switch (tab) {
      case 'Log':
        return [...this.log.lines(last), ...outcomeLines(task)];
      case 'Checks':
        return checksLines(task, this.lanes.settings);
      case 'Review':
        return reviewLines(task, this.lanes.settings);
      case 'Paths':
        return pathsLines(task, this.snapshot.tasks);
      case 'Passes':
        return passesLines(task);
    }
  }
}
