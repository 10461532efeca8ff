import { setTimeout as sleep } from 'node:timers/promises';
import type { Laneway, ReviewDiff, TaskDetail, Version } from '../../api/index.ts';
import { isFinishedState } from '../../api/index.ts';
import { messageOf } from '../../support/errors.ts';
import { withControlsShown } from '../../support/invisible.ts';
import { formatList, plural } from '../../support/text.ts';
import { join, type Line, line, span } from '../model/text.ts';
import { DiffPane } from './diff-pane.ts';
import { DiffDocument } from './document.ts';
import { noticesOf, summaryOf } from './notices.ts';

/** An edit can leave the board as it was, and nothing counts the edits in a lane that is worked by hand. */
const POLL_MS = 2000;
/** A diff is shown while it comes in if it has many files or takes long. A quicker one would only flicker. */
const MANY_FILES = 100;
const PATIENCE_MS = 250;
const AT_WORK = ['todo', 'running', 'open'];

/**
 * Decides which version of a lane's diff is on the screen. It follows a lane that is at work. Once the lane has come to
 * rest or the user has moved in the diff, it changes only when they ask.
 */
export class LaneReview {
  readonly pane = new DiffPane();
  /** True if the lane has changed since the version on the screen. */
  isBehind = false;
  private diff: ReviewDiff | undefined;
  /** True until the first attempt to read the diff has ended. */
  private isLoading = true;
  private problem = '';
  private showsAll = false;
  private wantsNewest = false;
  private wasAtRest = false;
  private isClosed = false;
  /** The files that differed when the user last asked for a newer version. */
  private reloaded: string[] = [];
  private readonly toggled = new Set<string>();
  /** What the last look at the lane, and the diff on the screen, were based on. */
  private readonly looked = { inputs: '', at: 0, isUnderWay: false };
  private shown = '';

  constructor(
    private readonly lanes: Laneway,
    private task: TaskDetail,
    private readonly onChange: () => void,
  ) {}

  /** The version that is on the screen in full. It is the only one that may be marked as read or landed from here. */
  get version(): Version | undefined {
    return this.isLoading ? undefined : this.diff?.range.version;
  }

  get hasFiles(): boolean {
    return this.pane.document.files.length > 0;
  }

  /** True if a ready lane has been edited since its checks passed. */
  get isEdited(): boolean {
    return Boolean(this.diff?.isUnproved) && !this.isBehind;
  }

  get hasMark(): boolean {
    return this.task.lastRead !== null;
  }

  /** Says what is on the screen, where that is not simply the lane's whole change. */
  get status(): Line {
    const { comments } = this.task;
    const changed = formatList(this.reloaded.map(withControlsShown), 2);
    const parts = [
      line(this.isBehind ? 'It has changed: F shows that' : changed && `Changed: ${changed}`, 'yellow', 'bold'),
      line(this.isLoading && this.hasFiles ? 'reading…' : '', 'dim'),
      line(this.pane.query && `/${this.pane.query}`, 'cyan'),
      line(this.diff?.range.isUnread ? 'unread only' : '', 'cyan'),
      line(comments.length > 0 ? `${plural(comments.length, 'comment')} unsent` : '', 'yellow'),
    ];
    return join(parts, span(' · ', 'dim'));
  }

  refresh(task: TaskDetail): void {
    this.task = task;
    this.describe(this.pane.document);
    if (this.isLoading && this.hasFiles) this.onChange();
    void this.look();
  }

  /** Lets the newest version take the place of the one on the screen. */
  reload(): void {
    this.wantsNewest = true;
    this.looked.inputs = '';
  }

  /** Switches between the whole change and what is unread, and starts again from the top. */
  showAll(showsAll = !this.showsAll): void {
    this.showsAll = showsAll;
    this.pane.isInUse = false;
    this.reload();
  }

  async toggleFold(): Promise<void> {
    const { diff, pane } = this;
    const { document, file } = pane;
    if (!diff || !file) return;
    const wasBinary = file.patch.isBinary;
    if (wasBinary) await diff.readAsText(file);
    document.setFolded(file, !wasBinary && !document.isFolded(file));
    // Its comments have lines to go under now.
    if (wasBinary && diff === this.diff) this.show(diff, true);
  }

  close(): void {
    this.isClosed = true;
    this.diff?.close();
  }

  private async look(): Promise<void> {
    const { task, looked } = this;
    const choices = [task.state, task.paths, task.collisions, task.lastRead, this.showsAll];
    const inputs = JSON.stringify([task.passes, task.changes, choices]);
    const mayBeEdited = task.worktree !== null && Date.now() - looked.at > POLL_MS;
    if (looked.isUnderWay || (inputs === looked.inputs && !mayBeEdited)) return;
    Object.assign(looked, { inputs, isUnderWay: true });
    const onScreen = (): unknown[] => [this.pane.document, this.isBehind, this.problem, this.isLoading];
    const before = onScreen();
    try {
      if (task.startedAt !== null) await this.load(choices);
      this.problem = '';
    } catch (error) {
      this.problem = messageOf(error);
    }
    Object.assign(looked, { at: Date.now(), isUnderWay: false });
    this.isLoading = false;
    if (this.isClosed) return;
    this.describe(this.pane.document);
    if (onScreen().some((each, index) => each !== before[index])) this.onChange();
  }

  private async load(choices: unknown[]): Promise<void> {
    const { lanes, task, showsAll, wantsNewest, diff: old } = this;
    this.wantsNewest = false;
    const heldVersion = (): Version | undefined => {
      const isHeld = (this.wasAtRest || this.pane.isInUse) && !wantsNewest && !isFinishedState(task.state);
      return isHeld && old?.files.length ? old.range.version : undefined;
    };
    const newest = await lanes.version(task.id);
    const version = heldVersion() ?? newest;
    const wanted = JSON.stringify([version, choices]);
    if (wanted !== this.shown) {
      const diff = await this.read(
        await lanes.review(task.id, await lanes.range(task.id, version, { unread: !showsAll })),
      );
      // The user may have left, or begun to read the old version, while that was under way.
      if (this.isClosed || (heldVersion() ?? version).tree !== version.tree) diff.close();
      else {
        this.reloaded = old && wantsNewest && this.pane.isInUse ? changedFiles(old, diff) : [];
        this.wasAtRest = (version !== newest && this.wasAtRest) || !AT_WORK.includes(task.state);
        this.shown = wanted;
        this.show(diff, this.pane.isInUse);
        old?.close();
      }
    }
    this.isBehind = this.diff?.range.version.tree !== newest.tree;
  }

  /** Waits for all of a diff. If it is the first and is slow, its files are shown as they come. */
  private async read(diff: ReviewDiff): Promise<ReviewDiff> {
    try {
      const patience = sleep(diff.files.length > MANY_FILES ? 0 : PATIENCE_MS, false, { ref: false });
      const isQuick = await Promise.race([diff.complete.then(() => true), patience]);
      if (this.isClosed) diff.close();
      else if (!isQuick && this.isLoading) {
        this.show(diff, false);
        this.onChange();
      }
      await diff.complete;
      return diff;
    } catch (error) {
      if (this.diff === diff) this.show(undefined, false);
      diff.close();
      throw error;
    }
  }

  private show(diff: ReviewDiff | undefined, keepsPlace: boolean): void {
    this.diff = diff;
    this.pane.show(this.describe(new DiffDocument(diff?.files ?? [], this.toggled)), keepsPlace);
  }

  private describe(document: DiffDocument): DiffDocument {
    const { task, diff, problem, isLoading, isEdited } = this;
    const summary = problem ? line(problem, 'red') : isLoading && !diff ? line('Reading…', 'dim') : summaryOf(diff);
    document.notices = [
      ...noticesOf(task, { isEdited, isUnread: diff?.range.isUnread ?? false }),
      ...(task.readOnly ? [] : [summary]),
    ];
    document.setComments(task.comments);
    return document;
  }
}

function changedFiles(before: ReviewDiff, after: ReviewDiff): string[] {
  const blobsOf = ({ files }: ReviewDiff): Map<string, string> =>
    new Map(files.map(({ patch }) => [patch.path, patch.blob]));
  const [old, now] = [blobsOf(before), blobsOf(after)];
  return [...new Set([...now.keys(), ...old.keys()])].filter((path) => old.get(path) !== now.get(path));
}
