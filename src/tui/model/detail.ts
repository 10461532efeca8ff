import type { Laneway, Snapshot, TaskDetail } from '../../api/index.ts';
import { messageOf } from '../../support/errors.ts';
import { LogTail } from './log.ts';
import { checksLines, diffLines, outcomeLines, passesLines, pathsLines, reviewLines, type Tab } from './tabs.ts';
import { type Line, line } from './text.ts';

const MAX_PATCH_LENGTH = 400_000;
const DIFF_REFRESH_MS = 2000;

/** Reads what the tabs show of one task. A tab's files are read only while it is open, and again only after a change. */
export class Detail {
  private readonly log = new LogTail();
  private readonly cache = new Map<string, readonly Line[]>();
  private task: TaskDetail;
  private diff = {
    lines: [line('Reading…', 'dim')],
    patch: undefined as string | undefined,
    version: '',
    at: 0,
    isReading: false,
  };

  constructor(
    private readonly lanes: Laneway,
    readonly id: string,
    private snapshot: Snapshot,
    private readonly onChange: () => void,
  ) {
    this.task = lanes.task(id);
    this.log.poll(this.task.logs);
  }

  /** Catches up with the board, and with the files behind this tab. */
  refresh(snapshot: Snapshot, tab: Tab): void {
    if (snapshot !== this.snapshot) {
      this.snapshot = snapshot;
      this.task = this.lanes.task(this.id);
      this.cache.clear();
    }
    if (tab === 'Diff') void this.readDiff();
    if (tab === 'Log' && this.log.poll(this.task.logs)) {
      this.cache.clear();
      this.onChange();
    }
  }

  /** Returns a tab's text. When `last` is given, the log may return only that many of its last lines. */
  lines(tab: Exclude<Tab, 'Timeline'>, last?: number): readonly Line[] {
    if (tab === 'Diff') return this.diff.lines;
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
        return reviewLines(task);
      case 'Paths':
        return pathsLines(task, this.snapshot.tasks);
      case 'Passes':
        return passesLines(task);
    }
  }

  private async readDiff(): Promise<void> {
    const { diff, task } = this;
    const version = JSON.stringify([task.state, task.passes, task.changes]);
    // An edit can leave the counts as they were, and nothing counts the edits in a lane that is worked by hand.
    const mayBeEdited = task.worktree !== null && Date.now() - diff.at > DIFF_REFRESH_MS;
    if (diff.isReading || (version === diff.version && !mayBeEdited)) return;
    diff.isReading = true;
    const before = diff.lines;
    try {
      const patch = task.startedAt === null ? '' : await this.lanes.patch(this.id, MAX_PATCH_LENGTH);
      if (patch !== diff.patch) diff.lines = diffLines(patch, patch.length >= MAX_PATCH_LENGTH);
      diff.patch = patch;
    } catch (error) {
      diff.lines = [line(messageOf(error), 'dim')];
      diff.patch = undefined;
    }
    Object.assign(diff, { version, at: Date.now(), isReading: false });
    if (diff.lines !== before) this.onChange();
  }
}
