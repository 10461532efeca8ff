import { type CommitId, short } from '../domain/ids.ts';
import { timeStamp } from '../support/text.ts';
import type { Git } from './git.ts';

const PREFIX = 'refs/lanes/';

/** The record name for saved work that belongs to no task. It cannot clash, because every task's record has a dot. */
export const REPOSITORY_RECORD = 'repository';

export interface SavedRef {
  ref: string;
  commit: CommitId;
  /** The record name of the task that it was saved from. */
  record: string;
  savedAt: number | null;
}

/** The name includes the time, so that `clean` and `doctor` can tell a ref's age without the board. */
export function savedRefName(record: string, label: string, commit: CommitId): string {
  return `${PREFIX}${record}/${timeStamp()}-${label}-${short(commit)}`;
}

export async function saveCommit(git: Git, record: string, label: string, commit: CommitId): Promise<string> {
  const ref = savedRefName(record, label, commit);
  await git.output(['update-ref', ref, commit]);
  return ref;
}

export async function listSavedRefs(git: Git): Promise<SavedRef[]> {
  const lines = await git.output(['for-each-ref', '--format=%(refname) %(objectname)', PREFIX]);
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [ref = '', commit = ''] = line.split(' ');
      const [record = '', name = ''] = ref.slice(PREFIX.length).split('/');
      const stamp = /^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ)-.*/;
      const savedAt = stamp.test(name) ? Date.parse(name.replace(stamp, '$1-$2-$3:$4:$5')) : null;
      return { ref, commit: commit as CommitId, record, savedAt };
    });
}

export function restoreHint(ref: string): string {
  return `See it with \`git show ${ref}\`; get it back with \`git branch <name> ${ref}\`.`;
}
