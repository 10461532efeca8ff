import { basename } from 'node:path';
import {
  ABOUT_TESTS,
  hasBinaryName,
  hasGeneratedName,
  isLockfile,
  isTestFile,
  mayHoldTests,
  testChanges,
} from '../domain/file-kinds.ts';
import { matches } from '../domain/paths/path-set.ts';
import { namedBy, sharedRuleFor } from '../domain/scope.ts';
import { SETTINGS_FILE, type Settings } from '../domain/settings.ts';
import { collisionsOf, isProved, proofOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import type { DiffRange } from '../engine/lane/versions.ts';
import type { Workspace } from '../engine/workspace.ts';
import { changesBetween } from '../git/changes.ts';
import { type FilePatch, openPatch, type Patch } from '../git/patch.ts';
import { plural } from '../support/text.ts';

// A lane's change as a person reviews it: first the files that need an eye, and last those that tools write.

export interface ReviewFile {
  patch: FilePatch;
  /** Why it needs an eye, the gravest reason first. */
  concerns: string[];
  /** Set for a file that starts folded. */
  kind: 'lockfile' | 'generated' | null;
  /** True if its old side has the markers of a conflict between what was read and the target. */
  hadConflict: boolean;
}

export interface ReviewDiff {
  range: DiffRange;
  /** Until `complete` settles, their lines are still coming in, and only their names decide their order. */
  files: ReviewFile[];
  complete: Promise<void>;
  /** True if these files are not the ones that passed the lane's checks. */
  isUnproved: boolean;
  /** Reads the lines of a file that git takes for binary. */
  readAsText(file: ReviewFile): Promise<void>;
  /** Frees the temporary files. No line can be read afterwards. */
  close(): void;
}

type Reader = Pick<Workspace, 'repo' | 'settings' | 'git'>;

export async function openReview(ws: Reader, task: Task, range: DiffRange): Promise<ReviewDiff> {
  const { version, from, conflicts } = range;
  const changed = (await changesBetween(ws.git, version.base, version.tree)).map(({ path }) => path);
  const [ofPath, kindOf] = [pathConcerns(task, ws.settings, changed), await kindsOf(ws, changed)];
  const patch = await openPatch(ws.git, from, version.tree);
  let patches: Patch[] | undefined = [patch];

  const files = patch.files.map((file): ReviewFile => {
    const concerns = [...new Set([...ofPath(file.path), ...ofPath(file.oldPath)])];
    return { patch: file, concerns, kind: kindOf(file.path), hadConflict: conflicts.includes(file.path) };
  });
  const rank = ({ concerns, kind }: ReviewFile): number => (concerns.length > 0 ? 0 : 2) + Number(kind !== null);
  const inOrder = (): ReviewFile[] => files.toSorted((a, b) => rank(a) - rank(b));
  const diff: ReviewDiff = {
    range,
    files: inOrder(),
    complete: patch.complete.then(() => {
      for (const file of patches ? files : []) file.concerns.push(...contentConcerns(file.patch));
      diff.files = inOrder();
    }),
    isUnproved: isProved(task) && proofOf(task)?.tree !== version.tree,
    async readAsText(file) {
      const { path, oldPath } = file.patch;
      const text = await openPatch(ws.git, from, version.tree, [path, oldPath]);
      if (!patches) return text.close();
      patches.push(text);
      await text.complete;
      file.patch = text.files.find((each) => each.path === path) ?? file.patch;
    },
    close() {
      for (const each of patches ?? []) each.close();
      patches = undefined;
    },
  };
  return diff;
}

/** Only a file that the whole change touches can be out of place. An unread diff also has those that were put back. */
function pathConcerns(task: Task, settings: Settings, changed: readonly string[]): (path: string) => string[] {
  const { paths } = task.spec;
  const guarded = new Set(namedBy([...settings.protect, SETTINGS_FILE], changed));
  const declared = new Set(namedBy(paths.some((each) => !each.startsWith('!')) ? paths : ['**', ...paths], changed));
  const theirs = new Set(task.submission?.theirFiles);
  const outside = new Set(
    changed.filter((path) => !declared.has(path) && !theirs.has(path) && !sharedRuleFor(settings, path)),
  );
  const describeOutside = (path: string): string => {
    const holder = collisionsOf(task).find((each) => each.kind === 'claimed' && each.path === path)?.with;
    if (holder) return `outside its paths, and held by ${holder}`;
    return task.claimed.length > 0 && matches(task.pathSet, path)
      ? 'outside its declared paths, and claimed'
      : 'outside its paths';
  };
  return (path) => [...(guarded.has(path) ? ['protected'] : []), ...(outside.has(path) ? [describeOutside(path)] : [])];
}

function contentConcerns(file: FilePatch): string[] {
  const { path, oldPath, status, isBinary } = file;
  if (status === 'D') return isTestFile(path) ? ['test file deleted'] : [];
  const stoppedBeingTest = (before: string, after: string): boolean => isTestFile(before) && !isTestFile(after);
  const linesAboutTests = function* (): Generator<{ sign: string; text: string }> {
    for (const [, line] of file.search(ABOUT_TESTS)) yield line;
  };
  const { removed, skipped } = testChanges(mayHoldTests(path) ? linesAboutTests() : []);
  return [
    (stoppedBeingTest(oldPath, path) || stoppedBeingTest(basename(oldPath), basename(path))) &&
      'no longer named as a test',
    removed > 0 && `${plural(removed, 'test')} removed`,
    skipped > 0 && `${plural(skipped, 'test')} skipped`,
    // One NUL byte would otherwise hide all the code in a file.
    isBinary && !hasBinaryName(path) && !isLockfile(path) && 'taken for binary',
  ].filter((concern) => concern !== false);
}

/** The attributes come from the user's checkout, so that a lane cannot fold a file by editing `.gitattributes`. */
async function kindsOf(
  { repo, git, settings }: Reader,
  paths: readonly string[],
): Promise<(path: string) => ReviewFile['kind']> {
  const input = paths.map((path) => `${path}\0`).join('');
  const fields = await git.in(repo.checkout).fields(['check-attr', '-z', '--stdin', 'linguist-generated'], { input });
  const attributes = new Map(paths.map((path, index) => [path, fields[index * 3 + 2]]));
  return (path) => {
    const attribute = attributes.get(path);
    if (attribute === 'unset' || attribute === 'false') return null;
    if (isLockfile(path)) return 'lockfile';
    const isRegenerated = typeof sharedRuleFor(settings, path) === 'object';
    return attribute === 'set' || attribute === 'true' || isRegenerated || hasGeneratedName(path) ? 'generated' : null;
  };
}
