import type { CommitId, RefName } from '../../domain/ids.ts';
import type { Landing } from '../../domain/records.ts';
import type { CommitTrailers } from '../../git/commits.ts';
import { hasTrailer, readTrailers } from '../../git/commits.ts';
import {
  type CommitRange,
  changeStatusIn,
  commitsTouching,
  filesIn,
  findIntroducingCommit,
  findSimilar,
  rangeOfLanding,
} from './find-change.ts';
import { TRAILERS } from './message.ts';
import type { MergeContext } from './types.ts';

const MAX_FORMER_TIPS = 100;
const MAX_LATER_EDITS = 5;

/** Returns the landings that have moved, each with the commit that now holds its change, or null if none does. */
export async function findMoved(
  context: MergeContext,
  landings: readonly Landing[],
  { ref, tip, lastTip }: { ref: RefName; tip: CommitId; lastTip: CommitId | undefined },
): Promise<Map<Landing, CommitId | null>> {
  const commits = [...new Set(landings.flatMap(({ commit, rewrittenAs }) => [commit, rewrittenAs ?? commit]))];
  const known = byCommit(await readTrailers(context.git, commits, '--no-walk'));
  const off = byCommit(await readTrailers(context.git, [...known.keys(), `^${tip}`]));
  const isOn = (commit: CommitId | undefined): commit is CommitId => !!commit && known.has(commit) && !off.has(commit);

  // Commits that were on the target at the last check have already been searched.
  const fresh = [tip, ...(lastTip ? [`^${lastTip}`] : [])];
  let written: CommitTrailers[] | undefined;
  let reflog: ReflogEntry[] | undefined;
  const moved = new Map<Landing, CommitId | null>();
  for (const landing of landings) {
    const { id, kind, commit, rewrittenAs, isLost } = landing;
    let place = [commit, rewrittenAs].find(isOn);
    if (!place) {
      written ??= await readTrailers(context.git, fresh);
      reflog ??= await readReflog(context, ref);
      // When an id has been reused, only the author date tells the commits apart. A rewrite preserves that date.
      const dateOf = (each: Landing): string | undefined => known.get(each.commit)?.authoredAt;
      const sameId = landings.filter((other) => other !== landing && other.id === id && other.kind === kind);
      const hasMatchingDate = (date: string): boolean =>
        sameId.length === 0 || (date === dateOf(landing) && !sameId.map(dateOf).includes(date));
      const named = written
        .filter((each) => hasTrailer(each, TRAILERS[kind], id) && hasMatchingDate(each.authoredAt))
        .map((each) => each.commit);
      const range = await rangeOfLanding(context, landing);
      place = range
        ? await search(context, landing, range, { named, fresh, known: [...known.keys()], reflog })
        : named[0];
      // The repository has neither the commit nor its parent, so the landing cannot be located.
      if (!place && !range && (await readTrailers(context.git, [landing.parent], '--no-walk')).length === 0) continue;
    }
    if (place !== (isLost ? undefined : (rewrittenAs ?? commit))) moved.set(landing, place ?? null);
  }
  return moved;
}

const byCommit = (list: CommitTrailers[]): Map<CommitId, CommitTrailers> =>
  new Map(list.map((each) => [each.commit, each]));

interface Search {
  /** The commits with the landing's trailer. */
  named: CommitId[];
  /** The revisions that are yet to be searched. */
  fresh: string[];
  /** The landed commits that the repository has. */
  known: CommitId[];
  reflog: ReflogEntry[];
}

/**
 * Looks for a landing's change, using the most reliable evidence first: a trailer, the same change, the change combined
 * with later ones, an amend, and finally similar lines.
 */
async function search(
  context: MergeContext,
  landing: Landing,
  range: CommitRange,
  where: Search,
): Promise<CommitId | undefined> {
  const { named, fresh, known, reflog } = where;
  const last = landing.rewrittenAs ?? landing.commit;
  const files = await filesIn(context, range);
  const revisions = [...fresh, `^${range.base}`];
  // A trailer can remain without the change, for example after an amend that removes the change.
  for (const commit of named) {
    const touching = await commitsTouching(context, [commit, `^${commit}^`], files, '--first-parent');
    if (touching.length > 0 || (await changeStatusIn(context, commit, range)) === 'has') return commit;
  }
  const candidates = await commitsTouching(context, revisions, files, '--first-parent');
  if (candidates.length === 0) return undefined;
  const found = await findIntroducingCommit(context, candidates, [range]);
  if (found) return found;

  // A change that was squashed with later edits to the same lines can be found only as their combined diff.
  const formerTips = [...reflog.map(({ commit }) => commit), ...known];
  const later = known.includes(last)
    ? [
        [last],
        ...(await commitsTouching(context, [...formerTips, `^${last}`], files, '--ancestry-path')).slice(
          -MAX_LATER_EDITS,
        ),
      ]
    : [];
  const combined = later.flatMap(([head]) =>
    !head || head === range.head ? [] : { base: range.base, head, only: files },
  );
  const amended = amendsOf(last, reflog);
  return (
    (await findIntroducingCommit(context, candidates, combined)) ??
    candidates.find(([commit]) => amended.has(commit))?.[0] ??
    (await findSimilar(context, candidates, range))
  );
}

interface ReflogEntry {
  commit: CommitId;
  isAmend: boolean;
}

/** Returns the branch's reflog, oldest first. It is empty if git keeps no reflog. */
async function readReflog({ git }: MergeContext, ref: RefName): Promise<ReflogEntry[]> {
  const flags = ['--walk-reflogs', `--max-count=${MAX_FORMER_TIPS}`, '--format=%H %gs'];
  const stdout = await git.output(['log', ...flags, ref, '--']);
  return [...stdout.matchAll(/^(\w+) (commit \(amend\))?/gm)]
    .map(([, commit = '', amend]) => ({ commit: commit as CommitId, isAmend: amend !== undefined }))
    .reverse();
}

function amendsOf(original: CommitId, reflog: readonly ReflogEntry[]): Set<CommitId> {
  const versions = new Set([original]);
  for (const [index, { commit, isAmend }] of reflog.entries()) {
    const previous = reflog[index - 1];
    if (isAmend && previous && versions.has(previous.commit)) versions.add(commit);
  }
  return versions;
}
