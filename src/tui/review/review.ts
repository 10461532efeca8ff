import type { Laneway, ReviewDiff, ReviewFile, TaskDetail, Version } from '../../api/index.ts';
import { describePullRequest, outsidePaths } from '../../api/index.ts';
import { messageOf } from '../../support/errors.ts';
import { formatList, oneLine, plural } from '../../support/text.ts';
import { describeReason } from '../colours.ts';
import { join, type Line, line, span } from '../model/text.ts';
import { DiffPane } from './diff-pane.ts';
import { DiffDocument } from './document.ts';
import { fileRow } from './rows.ts';

/** An edit can leave the board as it was, and nothing counts the edits in a lane that is worked by hand. */
const POLL_MS = 2000;
const MAX_NOTICE_LENGTH = 1500;
const DOT = span(' · ', 'dim');

/** The diff of one lane. It follows the lane until the user moves in it, and then stands still. */
export class Review {
  readonly pane = new DiffPane();
  diff: ReviewDiff | undefined;
  /** True if the lane has changed since the version on the screen. */
  isBehind = false;
  /** True until the first attempt to read the diff has ended. */
  isLoading = true;
  private showsAll = false;
  private problem = '';
  private readonly toggled = new Set<string>();
  private readonly closing = new AbortController();
  /** What the last look at the lane and the diff on the screen were based on. */
  private looked = { inputs: '', at: 0, isUnderWay: false };
  private shown = '';
  private firstListed = 0;

  constructor(
    private readonly lanes: Laneway,
    private task: TaskDetail,
    private readonly onChange: () => void,
  ) {}

  /** The version on the screen, which is the one that a mark or a comment is about. */
  get version(): Version | undefined {
    return this.diff?.range.version;
  }

  get file(): ReviewFile | undefined {
    return this.diff?.files[this.pane.cursor.file];
  }

  get canShowUnread(): boolean {
    return this.task.lastRead !== null;
  }

  refresh(task: TaskDetail): void {
    this.task = task;
    this.describe();
    void this.look();
  }

  /** Lets the newest version take the place of the one on the screen. */
  follow(): void {
    this.pane.hasMoved = false;
    this.looked.inputs = '';
  }

  showAll(showsAll = !this.showsAll): void {
    this.showsAll = showsAll;
    this.follow();
  }

  async toggleFold(): Promise<void> {
    const { diff, file, pane } = this;
    if (!diff || !file) return;
    const { document } = pane;
    const wasBinary = file.patch.isBinary;
    if (wasBinary) await diff.readAsText(file);
    document.setFolded(file, !wasBinary && !document.isFolded(file));
  }

  /** Returns the rows of the file list, scrolled no further than it takes to show the cursor's file. */
  fileRows(width: number, height: number): Line[] {
    const { document, cursor } = this.pane;
    const index = Math.max(0, cursor.file);
    this.firstListed = Math.max(
      0,
      index - height + 1,
      Math.min(this.firstListed, index, document.files.length - height),
    );
    return document.files
      .slice(this.firstListed, this.firstListed + height)
      .map((file) => fileRow(file, { isSelected: file === this.file, comments: document.commentCountOf(file) }, width));
  }

  /** Says what is on the screen, where that is not simply the lane's whole change. */
  get status(): Line {
    const { comments } = this.task;
    return join(
      [
        line(this.isBehind ? 'It has changed: F shows that' : '', 'yellow', 'bold'),
        line(this.pane.query && `/${this.pane.query}`, 'cyan'),
        line(this.diff?.range.isUnread ? 'unread only' : '', 'cyan'),
        line(comments.length > 0 ? `${plural(comments.length, 'comment')} unsent` : '', 'yellow'),
      ],
      DOT,
    );
  }

  get position(): string {
    const { cursor, document, query, hasMatch } = this.pane;
    if (query && !hasMatch) return 'no match';
    if (!this.file) return '';
    const { hunks } = this.file.patch;
    const hunk = Math.max(1, hunks.findLastIndex((start) => start <= cursor.line) + 1);
    const ofHunks = hunks.length > 1 && !document.isFolded(this.file) ? `, hunk ${hunk} of ${hunks.length}` : '';
    return `file ${cursor.file + 1} of ${document.files.length}${ofHunks}`;
  }

  close(): void {
    this.closing.abort();
    this.diff?.close();
  }

  private async look(): Promise<void> {
    const { task, looked } = this;
    const choices = [task.paths, task.collisions, task.lastRead, this.showsAll];
    const inputs = JSON.stringify([task.state, task.passes, task.changes, choices]);
    const mayBeEdited = task.worktree !== null && Date.now() - looked.at > POLL_MS;
    if (looked.isUnderWay || (inputs === looked.inputs && !mayBeEdited)) return;
    Object.assign(looked, { inputs, isUnderWay: true });
    const before = [this.diff, this.isBehind, this.problem, this.isLoading];
    try {
      if (task.startedAt !== null) await this.load(choices);
      this.problem = '';
    } catch (error) {
      this.problem = messageOf(error);
    }
    Object.assign(looked, { at: Date.now(), isUnderWay: false });
    this.isLoading = false;
    this.describe();
    const after = [this.diff, this.isBehind, this.problem, this.isLoading];
    if (after.some((each, index) => each !== before[index])) this.onChange();
  }

  private async load(choices: unknown[]): Promise<void> {
    const { lanes, pane, task, showsAll } = this;
    const isHeld = (): boolean => pane.hasMoved && this.diff !== undefined && this.diff.files.length > 0;
    const newest = await lanes.version(task.id);
    const version = (isHeld() && this.version) || newest;
    const wanted = JSON.stringify([version, choices, task.state]);
    if (wanted !== this.shown) {
      const diff = await lanes.review(
        task.id,
        await lanes.range(task.id, version, { unread: !showsAll }),
        this.closing.signal,
      );
      // The user may have begun to read, or left, while that was under way.
      if (this.closing.signal.aborted || (isHeld() && this.version?.tree !== version.tree)) diff.close();
      else {
        this.diff?.close();
        [this.diff, this.shown] = [diff, wanted];
        pane.show(this.describe(new DiffDocument(diff.files, this.toggled)));
      }
    }
    this.isBehind = this.version?.tree !== newest.tree;
  }

  private describe(document = this.pane.document): DiffDocument {
    document.notices = [...noticesOf(this.task, this.diff), ...this.summary()];
    document.setComments(this.task.comments);
    return document;
  }

  private summary(): Line[] {
    const { diff, problem, isLoading } = this;
    if (problem) return [line(problem, 'red')];
    if (!diff) return [line(isLoading ? 'Reading…' : 'It has changed nothing yet.', 'dim')];
    const { files, range } = diff;
    if (files.length === 0)
      return [
        line(
          range.isUnread ? 'You have read all of it. u shows the whole change.' : 'It has changed nothing yet.',
          'dim',
        ),
      ];
    const total = (side: 'added' | 'removed'): number => files.reduce((sum, { patch }) => sum + patch[side], 0);
    const flagged = files.filter(({ concerns }) => concerns.length > 0).length;
    const size = [
      span(`${range.isUnread ? 'Since you read it: ' : ''}${plural(files.length, 'file')}, `),
      span(`+${total('added')} `, 'green'),
      span(`-${total('removed')}`, 'red'),
    ];
    return [join([size, line(flagged > 0 ? `! ${plural(flagged, 'needs', 'need')} an eye` : '', 'red', 'bold')], DOT)];
  }
}

/** Returns what a person must know of a lane before they read its files. */
function noticesOf(task: TaskDetail, diff: ReviewDiff | undefined): Line[] {
  const { state, question, detail, refusal, unverified, pullRequest, history, landing, collisions } = task;
  const notice = (label: string, text: string, colour: 'red' | 'yellow'): Line => [
    span(label, colour, 'bold'),
    span(oneLine(text, MAX_NOTICE_LENGTH), colour),
  ];
  const checks = [...history.flatMap((pass) => pass.checks), ...(landing?.checks ?? [])];
  const flaky = [...new Set(checks.filter((check) => check.flaky).map(({ command }) => command))];
  // The files' own marks say this too, except for those that were read before.
  const outside = diff?.range.isUnread ? outsidePaths(collisions).map(({ path }) => path) : [];
  return [
    question && notice('? It asks: ', question, 'yellow'),
    state === 'failed' && !question && notice(`✗ ${describeReason(task)}: `, detail?.split('\n', 1)[0] ?? '', 'red'),
    refusal && notice('! ', `${refusal.message} ${refusal.fix}`, 'red'),
    diff?.isEdited && notice('! Edited: ', 'its checks no longer count. v runs them again.', 'yellow'),
    state === 'ready' && unverified && notice('! Unverified: ', 'no check applies to it.', 'yellow'),
    flaky.length > 0 && notice('! Flaky: ', `${formatList(flaky)} failed and then passed.`, 'yellow'),
    outside.length > 0 && notice('! Outside its paths: ', formatList(outside), 'red'),
    pullRequest && line(`↑ ${describePullRequest(pullRequest)}: ${pullRequest.url}`, 'cyan'),
  ].filter((each) => typeof each === 'object' && each !== null);
}
