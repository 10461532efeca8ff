import { EventEmitter } from 'node:events';
import type { Project } from '../../engine/project/project.ts';
import { openWorkspace, type Workspace } from '../../engine/project/workspace.ts';
import type { Prompt } from '../input/prompt.ts';
import { helpLines } from '../lines/help.ts';
import { timelineLines } from '../tabs/timeline.ts';
import type { Line } from '../text/line.ts';
import { Detail, type Tab } from './detail.ts';
import { LaneList } from './lane-list.ts';
import { Pager } from './pager.ts';
import { type Snapshot, snapshotsOf } from './snapshot.ts';

export interface Message {
  text: string;
  tone: 'info' | 'good' | 'bad';
  at: number;
}

/** The command that shows the view. It decides what leaving means. */
export type Host = 'watch' | 'run' | 'demo';

/** All that the view shows: the board as last read, and where the person is in it. Emits `change`. */
export class Cockpit extends EventEmitter {
  readonly list = new LaneList();
  snapshot: Snapshot;
  tab: Tab = 'Log';
  isZoomed = false;
  isHelping = false;
  prompt: Prompt | undefined;
  message: Message | undefined;
  /** The demo's commentary. */
  captions: readonly string[] = [];

  private readonly read: () => Snapshot;
  private readonly ws: Workspace;
  private detail: Detail | undefined;
  private page: { of: string; pager: Pager } | undefined;

  constructor(
    readonly project: Project,
    readonly host: Host,
  ) {
    super();
    this.ws = openWorkspace(project);
    this.read = snapshotsOf(project);
    this.snapshot = this.read();
    this.list.show(this.snapshot.tasks);
    this.refreshDetail();
  }

  readonly changed = (): void => void this.emit('change');

  /** Reads the board and the selected lane's files again. */
  refresh(): void {
    const before = this.snapshot;
    this.snapshot = this.read();
    if (this.snapshot !== before) this.list.show(this.snapshot.tasks);
    this.refreshDetail();
    if (this.snapshot !== before) this.changed();
  }

  refreshDetail(): void {
    const id = this.list.selected?.id;
    if (id !== this.detail?.id)
      this.detail = id === undefined ? id : new Detail(this.ws, id, this.snapshot, this.changed);
    this.detail?.refresh(this.snapshot, this.tab);
  }

  say(text: string, tone: Message['tone'] = 'info'): void {
    this.message = { text, tone, at: Date.now() };
    this.changed();
  }

  /** The pager of the lower pane. It starts afresh for each lane and tab. */
  get pager(): Pager {
    const of = this.isHelping ? 'help' : this.tab === 'Timeline' ? this.tab : `${this.tab} ${this.detail?.id}`;
    if (this.page?.of !== of)
      this.page = { of, pager: new Pager((last) => this.paneLines(last), !this.isHelping && this.tab === 'Log') };
    return this.page.pager;
  }

  private paneLines(last: number | undefined): readonly Line[] {
    const { width } = this.pager.viewport;
    if (this.isHelping) return helpLines(width, this.host);
    if (this.tab === 'Timeline') return timelineLines(this.snapshot, this.list.selected?.id, width, Date.now());
    return this.detail?.lines(this.tab, last) ?? [];
  }
}
