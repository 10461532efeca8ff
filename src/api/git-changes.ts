import { checkGitSettings } from '../engine/shared-state/watch.ts';
import type { Workspace } from '../engine/workspace.ts';
import type { Value } from '../git/shared-settings.ts';
import { describeChange, isFileSource } from '../git/shared-settings.ts';
import { requirePerson } from '../store/owners.ts';
import { trimMiddle } from '../support/text.ts';

export interface GitChange {
  name: string;
  /** Null if the setting or file did not exist before the change, or does not exist after it. */
  was: string | null;
  now: string | null;
}

const MAX_SHOWN = 4000;

/** Returns the changes made to git's shared settings while lanes ran, and accepts or undoes them if asked. */
export async function settleGitChanges(
  ws: Pick<Workspace, 'repo' | 'board' | 'gitSettings'>,
  how?: 'accept' | 'undo',
): Promise<GitChange[]> {
  const { repo, gitSettings } = ws;
  if (how) requirePerson(ws.board, `${how} changes to git's settings`);
  checkGitSettings(ws);
  const changes = gitSettings.changes.map((change) => {
    const text = (value: Value | null): string | null =>
      value && (isFileSource(change.source) ? fileText(value) : value.join('\n'));
    return { name: describeChange(repo, change), was: text(change.was), now: text(change.now) };
  });
  if (how) gitSettings.settle(how);
  return changes;
}

function fileText([mode, content = '']: Value): string {
  return mode === 'link' ? `a link to ${content}` : trimMiddle(Buffer.from(content, 'base64').toString(), MAX_SHOWN);
}
