// A model of a board with four tasks. At each step every event is tried on one task, the promises are checked on each
// result, and one of the accepted events is taken.
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { actions, commandLine, nextCommands } from '../../src/domain/actions.ts';
import { exactFiles, matches } from '../../src/domain/paths/path-set.ts';
import {
  failureOf,
  holdsPaths,
  intentOf,
  isFinished,
  isIn,
  isTold,
  landedOf,
  proofOf,
  questionOf,
  refusedPatterns,
} from '../../src/domain/state.ts';
import { newTask } from '../../src/domain/task.ts';
import { transition } from '../../src/domain/transition.ts';

const FILES = ['a', 'b', 'c'];
const REASONS = ['setup', 'agent', 'timeout', 'budget', 'scope', 'verify', 'review', 'stale', 'bug'];
const PULL_REQUEST = { number: 1, url: 'url', checks: 'none', review: 'none' };
const SIZE = { files: 1, added: 1, removed: 0 };
const owner = 'me';

const taskOn = (key, file, work, origin = {}) => {
  const spec = { id: `t${key}`, title: `t${key}`, paths: [file], verify: ['test'], after: [], ...work };
  return newTask({ key, record: spec.id, spec, pathSet: exactFiles([file]), origin });
};
const firstBoard = () => [
  taskOn(0, 'a', { prompt: 'Do' }),
  taskOn(1, 'a', { run: 'do' }),
  taskOn(2, 'b', {}, { byHand: true }),
  { ...taskOn(3, 'c', { prompt: 'Read', paths: [], readOnly: true }), pathSet: [] },
];

/** What a proof is a proof of. */
const claimOf = ({ spec, lane }) => JSON.stringify([lane?.tree, spec.prompt, spec.run, spec.verify]);

function userEvents(task, die) {
  const file = FILES[die % 3];
  const edit = (spec, pathSet = task.pathSet) => ({
    type: 'edit',
    spec: { ...task.spec, ...spec },
    origin: task.origin,
    pathSet,
    dropsClaims: pathSet !== task.pathSet,
  });
  return {
    edit: [
      edit({ verify: [`test ${die}`] }),
      edit({ paths: [file] }, exactFiles([file])),
      edit({ context: { facts: [die] } }),
    ][die % 3],
    claim: { type: 'claim', patterns: [file], paths: exactFiles([file]), by: 'agent' },
    retry: { type: 'retry' },
    'retry-fresh': { type: 'retry', fresh: true },
    'retry-with-note': { type: 'retry', note: 'More' },
    answer: { type: 'answer', text: 'Yes' },
    tell: { type: 'tell', text: 'Mind this' },
    comment: { type: 'comment', comment: { path: file, line: null, text: die % 2 ? 'Why?' : '' } },
    open: { type: 'open', owner, pathSet: task.pathSet, isNew: false },
    finish: { type: 'finish', owner },
    merge: { type: 'merge', owner },
    revert: { type: 'revert', owner, pathSet: exactFiles([file]) },
    stop: { type: 'stop', ...(die % 5 === 0 && !task.spec.readOnly && { thenOpen: true }) },
    drop: { type: 'drop', owner },
  };
}

const upkeepEvents = (die) => [
  { type: 'select', run: 1, selection: { merge: true, allowUnverified: false } },
  { type: 'resolve-paths', pathSet: exactFiles([FILES[die % 3]]) },
  { type: 'start', owner },
  { type: 'reserve', owner },
  { type: 'take-over', owner: die % 2 ? owner : 'other' },
  { type: 'auto-retry', reason: 'conflict', limit: die % 3 },
  { type: 'unblock' },
  { type: 'claim-refused', patterns: [FILES[die % 3]], paths: exactFiles([FILES[die % 3]]) },
  { type: 'done-in-file' },
  { type: 'read', version: { base: 'base', tree: `tree-${die % 3}` } },
  { type: 'comments-sent' },
  { type: 'branch-seen', head: `pushed-${die % 2}`, hasPush: die % 3 > 0 },
  { type: 'pull-request-seen', pullRequest: { ...PULL_REQUEST, state: die % 8 ? 'open' : 'closed' } },
  { type: 'resubmit', why: 'It conflicts.' },
  {
    type: 'sent-back',
    fault: { reason: die % 2 ? 'conflict' : 'review', summary: 'No.', evidence: '' },
    news: ['Change it'],
    ids: [`review ${die}`],
    limit: die % 5,
  },
  { type: 'settled', hasLanded: die % 2 === 0, owner },
  {
    type: 'followed',
    target: 'main',
    isReverted: false,
    lost: die % 2 ? { restore: null, detail: 'Gone' } : undefined,
  },
];

function leaseEvents(task, die) {
  const tree = `tree-${die % 3}`;
  const position = { base: 'base', head: `head-${die % 3}`, tree };
  const collisions = die % 4 === 0 ? [{ kind: 'out-of-scope', path: 'c', with: null }] : [];
  const fault = (reason) => ({ reason, summary: 'It failed.', evidence: '' });
  const pass = {
    pass: task.progress.passes + 1,
    step: 'execute',
    run: 1,
    tree: task.lane?.tree ?? tree,
    checks: [],
    fault: null,
  };
  const landing = { kind: landedOf(task) ? 'revert' : 'merge', commit: `commit-${die}`, accepted: [] };
  return [
    { type: 'lane-created', branch: 'lane', worktree: '/lane', position },
    { type: 'checkpoint', position, changes: SIZE, collisions },
    { type: 'started-over' },
    { type: 'resumed', foundTree: tree },
    { type: 'spent', usd: 1 },
    { type: 'pass-saved', pass },
    { type: 'pass-finished', pass: { ...pass, fault: die % 4 ? null : fault('verify') }, feedback: null },
    { type: 'opened' },
    task.spec.readOnly ? { type: 'concluded' } : { type: 'proved', checks: [] },
    { type: 'guidance-taken' },
    { type: 'folder-left' },
    { type: 'landing-deferred', why: 'The target is red.' },
    {
      type: 'failed',
      fault: { ...fault(REASONS[die % REASONS.length]), ...(die % 9 === 1 && { question: 'Which?' }) },
    },
    { type: 'intend', landing },
    { type: 'withdraw' },
    { type: 'checked', branch: 'lanes/t', checked: { commit: 'pushed-0', tree }, isToPush: true, theirFiles: [] },
    { type: 'submitted', pullRequest: PULL_REQUEST },
    { type: 'branch-merged', head: 'pushed-1', theirFiles: [] },
    { type: 'merged-on-forge', landing, pullRequest: PULL_REQUEST },
    { type: 'landed', landing },
    { type: 'landing-refused', refusal: { message: 'No.', fix: 'Wait.', inTheWay: false } },
    { type: 'landing-failed', fault: fault(die % 2 ? 'conflict' : 'collision'), collisions, feedback: '' },
    { type: 'proof-void', why: 'Edited.' },
    { type: 'lane-removed' },
    { type: 'release' },
  ];
}

/** Without these weights, most walks would give a task up long before it could land. */
const WEIGHTS = {
  start: 20,
  'lane-created': 30,
  'pass-finished': 8,
  proved: 20,
  concluded: 20,
  merge: 12,
  intend: 8,
  checked: 16,
  submitted: 30,
  release: 3,
  retry: 3,
};
const FORGE_EVENTS = [
  'checked',
  'submitted',
  'branch-seen',
  'branch-merged',
  'pull-request-seen',
  'resubmit',
  'sent-back',
];

function weightOf({ type }, { status }, die, hasForge) {
  // These are checked at every step, but lead nowhere.
  if (['comment', 'read', 'comments-sent'].includes(type)) return 0;
  if (!hasForge && [...FORGE_EVENTS, 'merged-on-forge'].includes(type)) return 0;
  if (type === 'release' ? status.isSubmitted : type === 'sent-back' && status.is === 'submitted') return 40;
  return ['drop', 'done-in-file', 'merged-on-forge'].includes(type) ? Number(die % 16 === 0) : (WEIGHTS[type] ?? 1);
}

/** The promises that an accepted event has broken. */
function broken(before, event, after, others, proofs) {
  const overlaps = (other) => FILES.some((file) => matches(other.pathSet, file) && matches(after.pathSet, file));
  const isWaitingForPerson =
    !after.status.lease && ['failed', 'cancelled', 'open', 'ready', 'submitted'].includes(after.status.is);
  const [next] = nextCommands(after);
  const promises = {
    'two live lanes never hold one path': !holdsPaths(after) || !others.filter(holdsPaths).some(overlaps),
    'only a proved lane is ready':
      !isIn(after, 'ready', 'submitted') || after.status.is === 'unsettled' || proofOf(after),
    'a proof is for this tree, task and checks': !proofOf(after) || proofs.has(claimOf(after)),
    'only a ready lane lands, unless a forge has merged it':
      landedOf(before) || !landedOf(after) || isIn(before, 'ready', 'submitted') || event.type === 'merged-on-forge',
    'a submitted lane has a pull request, and holds its paths':
      !isIn(after, 'submitted') || (after.submission.pullRequest && holdsPaths(after)),
    'feedback is never acted on twice': (before.submission?.handled ?? []).every((id) =>
      after.submission.handled.includes(id),
    ),
    'a pull request gets no pass beyond the limit':
      event.type !== 'sent-back' ||
      !after.progress.isSentBack ||
      after.progress.passes - after.progress.passesBefore < event.limit,
    'no task lands twice': !landedOf(before) || landedOf(after)?.commit === landedOf(before).commit,
    'an intent ends only on an answer from git, or by drop':
      !intentOf(before) ||
      intentOf(after) ||
      ['landed', 'merged-on-forge', 'withdraw', 'settled', 'drop'].includes(event.type),
    'a lane keeps its branch until its task is finished':
      !before.lane?.branch || after.lane.branch || isFinished(after),
    'only a checkpoint moves a lane':
      !before.lane || after.lane.head === before.lane.head || event.type === 'checkpoint',
    'a finished task stays finished': !isFinished(before) || isFinished(after),
    'a lease passes on only by take-over':
      !before.status.lease || !after.status.lease || after.leases === before.leases || event.type === 'take-over',
    'spending and passes are never forgotten':
      after.progress.passes >= before.progress.passes &&
      (after.progress.costUsd ?? 0) >= (before.progress.costUsd ?? 0),
    'automatic retries are bounded': event.type !== 'auto-retry' || after.progress.retries.conflict <= event.limit,
    'guidance reaches the agent before the lane can end':
      !isTold(before) || isTold(after) || (!proofOf(after) && !isIn(after, 'ready', 'done', 'failed')),
    'a question is never forgotten':
      !questionOf(before) || !isIn(after, 'todo') || after.conversation.answers.at(-1).question === questionOf(before),
    'a lane that goes back to wait has the paths that it was refused':
      !before.lane || !isIn(after, 'todo') || refusedPatterns(before).every((file) => matches(after.pathSet, file)),
    'a read-only task is never open or ready': !after.spec.readOnly || !isIn(after, 'open', 'ready'),
    'a failure has a reason': after.status.is !== 'failed' || failureOf(after).reason,
    'a task that waits for a person has a next command that it allows':
      !isWaitingForPerson || (commandLine(after, nextCommands(after)) && actions(after).includes(next.action)),
  };
  return Object.keys(promises).filter((promise) => !promises[promise]);
}

function walk(dice, hasForge, reached) {
  const tasks = firstBoard();
  const proofs = tasks.map(() => new Set());
  const leases = tasks.map(() => []);
  const faults = [];

  for (const [key, die, choice] of dice) {
    const task = tasks[key];
    const frozen = JSON.stringify(task);
    const others = tasks.filter((other) => other !== task);
    const holderOf = (paths) => {
      const holds = (other) =>
        holdsPaths(other) && FILES.some((file) => matches(paths, file) && matches(other.pathSet, file));
      return others.some(holds) ? { task: others.find(holds), path: 'a' } : undefined;
    };
    const send = (event, lease = task.status.lease) => transition(task, event, { now: die, lease, holderOf });
    const fault = (what, event) => faults.push(`${what}: ${event.type} on ${task.status.is}`);

    const byUser = userEvents(task, die);
    for (const [action, event] of Object.entries(byUser)) {
      const isAccepted = [undefined, 'paths-held'].includes(send(event).refused);
      if (isAccepted !== actions(task).includes(action)) fault('actions and transition disagree', event);
    }
    const byHolder = leaseEvents(task, die);
    for (const stale of [
      null,
      ...leases[key].filter((lease) => !isDeepStrictEqual(lease, task.status.lease)).slice(-2),
    ]) {
      for (const event of byHolder)
        if (send(event, stale).refused !== 'stale-lease') fault('a stale lease wrote', event);
    }
    if (task.status.lease && send({ type: 'release' }).status?.lease)
      fault('a lease cannot be released', { type: 'release' });

    const accepted = [...Object.values(byUser), ...upkeepEvents(die), ...byHolder].flatMap((event) => {
      const after = send(event);
      if (after.refused) return [];
      const hasPassed = event.type === 'pass-finished' && !event.pass.fault;
      const known = hasPassed ? new Set(proofs[key]).add(claimOf(task)) : proofs[key];
      for (const promise of broken(task, event, after, others, known)) fault(promise, event);
      return Array(weightOf(event, task, die, hasForge)).fill({ after, known });
    });
    if (JSON.stringify(task) !== frozen) faults.push('transition changed its argument');
    if (faults.length > 0) return faults;

    const { after, known } = accepted[choice % accepted.length];
    // As the board stores it.
    tasks[key] = JSON.parse(JSON.stringify(after));
    proofs[key] = known;
    if (after.status.lease) leases[key].push(after.status.lease);
    reached.add(`${task.status.is} → ${after.status.is}`);
  }
  return faults;
}

test('no sequence of events breaks a promise', () => {
  const reached = new Set();
  const step = fc.noBias(fc.tuple(fc.nat(3), fc.nat(143), fc.nat(9999)));
  fc.assert(
    fc.property(
      fc.array(step, { maxLength: 200, size: 'max' }),
      fc.boolean(),
      (dice, hasForge) => void expect(walk(dice, hasForge, reached)).toEqual([]),
    ),
    { seed: 1, numRuns: 160, endOnFailure: true },
  );

  // The walks must have gone far enough to say something.
  const moves = [
    'landing → merged',
    'landing → failed',
    'failed → landing',
    'landing → unsettled',
    'unsettled → merged',
  ];
  const more = ['unsettled → ready', 'reverting → reverted', 'reverted → merged', 'running → open', 'ready → todo'];
  expect(
    [
      ...moves,
      ...more,
      'running → done',
      'landing → submitted',
      'submitted → todo',
      'submitted → failed',
      'submitted → landing',
      'landing → todo',
      'running → cancelled',
      'cancelled → dropped',
    ].filter((move) => !reached.has(move)),
  ).toEqual([]);
});
