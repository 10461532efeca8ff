// What the keys that settle a lane have in common. The review screen moves on by itself after each of them.
import type { Version } from '../../api/index.ts';
import { formatList, plural } from '../../support/text.ts';
import type { Lane } from '../model/lane.ts';
import type { LaneReview } from '../review/lane-review.ts';
import type { Controls } from './keys.ts';
import { confirm } from './prompt.ts';

/** This is longer than the usual delays before a held key repeats. */
const KEY_REPEAT_MS = 700;

/** On the review screen, goes on to the next lane that needs a person. In the list, a lane that is done lets go. */
export function moveOn({ cockpit, operations }: Controls, { isDone = false } = {}): void {
  if (cockpit.isReviewing) {
    cockpit.list.moveToNextOf(operations.waitingForUser());
    cockpit.tab = 'Diff';
  } else if (isDone) cockpit.list.unpin();
}

export function requireVersion({ version }: LaneReview): Version {
  if (!version) throw new Error('That has to wait until the whole diff is on the screen.');
  return version;
}

export function land(controls: Controls, { id, collisions, comments }: Lane, verb: 'Merge' | 'Submit'): void {
  const { cockpit, operations } = controls;
  const isRepeat = Date.now() - (cockpit.landingKeyAt ?? 0) < KEY_REPEAT_MS;
  cockpit.landingKeyAt = cockpit.isReviewing ? Date.now() : undefined;
  if (isRepeat) return void cockpit.say(`That key came twice, so ${id} is left for you to read.`);
  if (cockpit.review?.isBehind) return void cockpit.say(`${id} has changed while you read. F shows that.`, 'bad');

  const seen = cockpit.review && cockpit.isZoomed ? requireVersion(cockpit.review) : cockpit.seen;
  const start = (): void => {
    operations.merge({
      ids: [id],
      acceptCollisions: collisions !== null,
      submitsOnly: verb === 'Submit',
      tree: seen?.tree,
    });
    moveOn(controls, { isDone: true });
  };
  const doubts = [
    collisions && `its collisions on ${formatList(collisions, 2)}`,
    comments > 0 && plural(comments, 'unsent comment'),
  ].filter(Boolean);
  if (doubts.length === 0) start();
  else cockpit.prompt = confirm(`${verb} ${id} despite ${doubts.join(' and ')}?`, start);
}
