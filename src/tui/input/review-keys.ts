import { placeOf, type ReviewFile } from '../../api/index.ts';
import type { Cockpit } from '../model/cockpit.ts';
import type { LaneReview } from '../review/lane-review.ts';
import type { Binding, Controls } from './keys.ts';
import { field } from './prompt.ts';
import { moveOn, requireVersion } from './settling.ts';

const NO_DIFF = "That key needs a diff on the screen. D opens the lane's.";

/** A name that is not UTF-8 cannot be passed on to a program. */
const isEditable = ({ patch }: ReviewFile): boolean =>
  patch.modes[1].startsWith('100') && !patch.path.includes('\ufffd');
const hasFiles = ({ review }: Cockpit): boolean => Boolean(review?.hasFiles);
const hasComments = ({ list }: Cockpit): boolean => Boolean(list.selected?.comments.length);

export const OPEN_REVIEW: Binding = {
  keys: ['D'],
  help: ['D', 'Review the lane: its diff on the whole screen'],
  hint: ['D', 'review'],
  applies: ({ list, review, isZoomed }) => Boolean(list.selected?.startedAt) && !(review && isZoomed),
  press({ cockpit }) {
    cockpit.list.select();
    cockpit.tab = 'Diff';
    cockpit.isZoomed = true;
  },
};

/** The keys of the review screen. They also work in the Diff tab when that is not zoomed. */
export const REVIEW_KEYS: Binding[] = [
  OPEN_REVIEW,
  inDiff({
    keys: ['F'],
    help: ['F', 'Show what it has changed while you read'],
    hint: ['F', 'reload'],
    applies: ({ review }) => Boolean(review?.isBehind),
    otherwise: undefined,
    press: (_, review) => review.reload(),
  }),
  inDiff({
    keys: ['S'],
    help: ['S', 'Send all comments back as one pass'],
    hint: ['S', 'send'],
    applies: (cockpit) => hasComments(cockpit) && cockpit.can('comment'),
    otherwise: 'This lane has no comment to send. C in its diff writes one.',
    press(controls, review, id) {
      controls.operations.sendComments(id, requireVersion(review));
      review.showAll(false);
      moveOn(controls);
    },
  }),
  inDiff({
    keys: [']', '['],
    help: ['] [', 'Next file, previous file'],
    hint: ['][', 'file'],
    applies: hasFiles,
    press: (_, { pane }, __, key) => pane.nextFile(key === ']' ? 1 : -1),
  }),
  inDiff({
    keys: ['.', ','],
    help: ['. ,', 'Next hunk, previous hunk'],
    hint: ['.,', 'hunk'],
    applies: hasFiles,
    press: (_, { pane }, __, key) => pane.nextHunk(key === '.' ? 1 : -1),
  }),
  inDiff({
    keys: ['C'],
    help: ['C', 'Comment on the line, or change the comment'],
    hint: ['C', 'comment'],
    applies: (cockpit) => cockpit.can('comment'),
    otherwise: "Comments go on the diff of an agent's unfinished lane.",
    press({ cockpit }, { pane }, id) {
      const { comment } = pane;
      pane.isInUse = true;
      const save = (text: string): void => {
        cockpit.lanes.comment(id, { ...comment, text });
        cockpit.refresh();
      };
      cockpit.prompt = field(placeOf(comment), 'your comment; an empty one is removed', save, comment.text);
    },
  }),
  inDiff({
    keys: ['x'],
    help: ['x', 'Mark it as read: show only later changes'],
    hint: ['x', 'mark read'],
    applies: hasFiles,
    press({ cockpit }, review, id) {
      cockpit.lanes.markRead(id, requireVersion(review));
      review.showAll(false);
      cockpit.refresh();
      cockpit.say(`${id} is marked as read.`, 'good');
    },
  }),
  inDiff({
    keys: ['u'],
    help: ['u', 'Only what is unread, or the whole change'],
    hint: ['u', 'all/unread'],
    applies: ({ review }) => Boolean(review?.hasMark),
    otherwise: 'Nothing of this lane is marked as read. x in its diff marks it.',
    press: (_, review) => review.showAll(),
  }),
  {
    keys: ['i'],
    help: ['i', 'Prompt, summary, checks and verdict; and back'],
    hint: ['i', 'about/diff'],
    applies: ({ tab, list }) => (tab === 'Diff' || tab === 'Review') && list.selected !== undefined,
    otherwise: NO_DIFF,
    press({ cockpit }) {
      cockpit.list.select();
      cockpit.tab = cockpit.tab === 'Diff' ? 'Review' : 'Diff';
    },
  },
  inDiff({
    keys: ['z'],
    help: ['z', 'Fold or unfold the file'],
    hint: ['z', 'fold'],
    applies: ({ review }) => review?.pane.file !== undefined,
    otherwise: 'Move to a file of the diff first, with ].',
    press: ({ cockpit }, review) =>
      void review.toggleFold().then(cockpit.changed, (error: unknown) => cockpit.showError(error)),
  }),
  inDiff({
    keys: ['e'],
    help: ['e', 'Open the file at this line in $EDITOR'],
    hint: ['e', 'edit'],
    applies: (cockpit) => {
      const file = cockpit.review?.pane.file;
      return file !== undefined && isEditable(file) && cockpit.can('shell');
    },
    otherwise:
      "e opens the file under the cursor, if that is an ordinary file in a lane's folder. o opens a shell there.",
    press({ operations }, review, id) {
      const { document, cursor } = review.pane;
      const patch = review.pane.file?.patch;
      if (!patch) return;
      const here = document.lineAt(cursor);
      const hunk = patch.hunks.find((start) => start > cursor.line) ?? -1;
      const line = here && here.sign !== '@' ? here : document.lineAt({ ...cursor, line: hunk });
      operations.edit(id, patch.path, Math.max(1, line?.newNumber ?? 1), () => review.reload());
    },
  }),
];

interface DiffBinding extends Omit<Binding, 'press'> {
  press(controls: Controls, review: LaneReview, id: string, key: string): void;
}

/** Makes a binding that acts on the diff on the screen. */
function inDiff({ applies, press, ...binding }: DiffBinding): Binding {
  return {
    otherwise: NO_DIFF,
    ...binding,
    applies: (cockpit) => cockpit.review !== undefined && (applies?.(cockpit) ?? true),
    press(controls, key) {
      const { list, review } = controls.cockpit;
      list.select();
      if (review && list.selected) press(controls, review, list.selected.id, key);
    },
  };
}
