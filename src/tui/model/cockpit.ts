import { EventEmitter } from 'node:events';
import type { Laneway, Snapshot, Version } from '../../api/index.ts';
import { messageOf } from '../../support/errors.ts';
import { helpLines } from '../input/help.ts';
import type { Prompt } from '../input/prompt.ts';
import type { LaneReview } from '../review/lane-review.ts';
import { availableActions, type ViewAction } from './actions.ts';
import { Detail } from './detail.ts';
import { memberLines } from './group.ts';
import { type Lane, laneOf } from './lane.ts';
import { LaneList } from './lane-list.ts';
import { Pager, type Pane } from './pager.ts';
import { type Tab, timelineLines } from './tabs.ts';
import type { Line } from './text.ts';

export interface Message {
  text: string;
  tone: 'info' | 'good' | 'bad';
  at: number;
}

/** The command that shows the view. It decides what leaving means. */
export type Host = 'watch' | 'run' | 'demo';

const MESSAGE_MS = 5000;

/**
 * The view's store: the board as it was last read, and where the user is in it.
 * It lives outside React because it must outlast the components, which are unmounted while a shell has the terminal.
 */
export class Cockpit extends EventEmitter {
  readonly list = new LaneList();
  snapshot: Snapshot;
  tab: Tab = 'Log';
  isZoomed = false;
  isHelpOpen = false;
  prompt: Prompt | undefined;
  message: Message | undefined;
  /** When a key that lands a lane was last pressed on the review screen, if no other key has been since. */
  landingKeyAt: number | undefined;
  /** The demo's commentary. */
  captions: readonly string[] = [];

  private version = 0;
  private detail: Detail | undefined;
  private page: { key: string; pager: Pager } | undefined;

  constructor(
    readonly lanes: Laneway,
    readonly host: Host,
  ) {
    super();
    this.snapshot = this.lanes.snapshot();
    this.list.setTasks(this.snapshot.tasks);
    this.refreshDetail();
  }

  /** Call this after changing any field, so that the components render again. */
  readonly changed = (): void => {
    this.version++;
    this.emit('change');
  };

  readonly subscribe = (listener: () => void): (() => void) => {
    this.on('change', listener);
    return () => this.off('change', listener);
  };

  readonly getVersion = (): number => this.version;

  /** Reads the board again. */
  refresh(): void {
    const before = this.snapshot;
    this.snapshot = this.lanes.snapshot();
    if (this.snapshot === before) return;
    this.list.setTasks(this.snapshot.tasks);
    this.refreshDetail();
    this.changed();
  }

  /** Brings the pane up to date with the selection, the tab and the board. */
  refreshDetail(): void {
    const id = this.list.selected?.id;
    if (id !== this.detail?.id) {
      this.detail?.review.close();
      this.detail = id === undefined ? id : new Detail(this.lanes, id, this.snapshot, this.changed);
    }
    this.detail?.refresh(this.snapshot, this.tab);
  }

  say(text: string, tone: Message['tone'] = 'info'): void {
    this.message = { text, tone, at: Date.now() };
    this.changed();
  }

  showError(error: unknown): void {
    this.say(messageOf(error), 'bad');
  }

  /** Removes a message that has been shown for long enough. Bad news stays until the next key. */
  expireMessage(): void {
    if (!this.message || this.message.tone === 'bad' || Date.now() - this.message.at < MESSAGE_MS) return;
    this.message = undefined;
    this.changed();
  }

  get selectedLane(): Lane | undefined {
    const { selected } = this.list;
    return selected && laneOf(selected, Date.now());
  }

  can(action: ViewAction): boolean {
    const facts = { land: this.lanes.settings.land, isEdited: this.review?.isEdited ?? false };
    return availableActions(this.snapshot, this.list.selected, facts)[action] ?? false;
  }

  /** The selected lane's diff, while that is on the screen. */
  get review(): LaneReview | undefined {
    return this.tab === 'Diff' && !this.isHelpOpen ? this.detail?.review : undefined;
  }

  /** True on the review screen, which is the diff zoomed, and on the page that it has about the lane. */
  get isReviewing(): boolean {
    return this.isZoomed && !this.isHelpOpen && (this.tab === 'Diff' || this.tab === 'Review');
  }

  /** The version of the selected lane that the user has in front of them, or has just left for the page about it. */
  get seen(): Version | undefined {
    return this.review || this.isReviewing ? this.detail?.review.version : undefined;
  }

  get pane(): Pane {
    return this.review?.pane ?? this.pager;
  }

  /** The pager of every tab but the diff. Each lane and tab starts with a new one. */
  get pager(): Pager {
    const ofLane = this.tab === 'Timeline' ? this.tab : `${this.tab} ${this.detail?.id}`;
    const key = this.isHelpOpen ? 'help' : (this.list.selectedGroup?.id ?? ofLane);
    if (this.page?.key !== key) {
      const pager = new Pager((width, last) => this.paneLines(width, last), key === ofLane && this.tab === 'Log');
      // Keys can arrive faster than frames, so the new pager may have to scroll before it has been shown.
      if (this.page) pager.viewport = this.page.pager.viewport;
      this.page = { key, pager };
    }
    return this.page.pager;
  }

  private paneLines(width: number, last: number | undefined): readonly Line[] {
    if (this.isHelpOpen) return helpLines(width, this.host, this.tab === 'Diff');
    if (this.list.selectedGroup) return memberLines(this.list.selectedGroup);
    if (this.tab === 'Timeline') return timelineLines(this.snapshot, this.list.selected?.id, width, Date.now());
    return this.tab === 'Diff' ? [] : (this.detail?.lines(this.tab, last) ?? []);
  }
}
