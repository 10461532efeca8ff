import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { plainText, readText } from '../../config/read-text.ts';
import type { Settings } from '../../domain/settings.ts';
import { checkoutGitDir, gitSync, type Repository } from '../../git/repository.ts';
import type { Board } from '../../store/board.ts';
import { isFinished } from '../../store/transitions.ts';
import { readIfThere } from '../../support/files.ts';
import { SETTINGS_FILE } from '../../support/settings-file.ts';

/**
 * The settings file in the checkout. But while tasks are under way, a switch of branch, a stash or a deletion must not
 * change the rules for them: the target's file then counts, or else the one that the last lane ran under.
 */
export function settingsSource(repo: Repository, board?: Board): Settings['source'] {
  const file = join(repo.checkout, SETTINGS_FILE);
  const own = lstatSync(file, { throwIfNoEntry: false }) && { name: file, text: readText(file) };
  const target = board?.fact('target');
  if (!board || !target) return own;
  // A switch of branch leaves a file that is being edited, or that names its own target, in charge.
  if (own && (isOn(repo, target) || /^["'{ ]*target["']? *:/m.test(own.text))) return own;
  if (board.tasks().every(isFinished)) return own;
  if (own && own.text !== committedSettings(repo, 'HEAD')) return own;

  const ofTarget = committedSettings(repo, `refs/heads/${target}`);
  if (ofTarget !== undefined) return { name: `${target}:${SETTINGS_FILE}`, text: ofTarget };
  const last = board.fact('settings');
  return (
    own ?? (last === undefined ? undefined : { name: `the ${SETTINGS_FILE} that the last lane ran under`, text: last })
  );
}

/** The text of the settings file in a commit. */
function committedSettings(repo: Repository, commit: string): string | undefined {
  const found = gitSync(checkoutGitDir(repo), 'cat-file', 'blob', `${commit}:${SETTINGS_FILE}`);
  return found.ok ? plainText(found.lines.join('\n')) : undefined;
}

/** By git's own file, which spares most commands a call. With reftable that file names no branch. */
function isOn(repo: Repository, branch: string): boolean {
  return readIfThere(join(checkoutGitDir(repo), 'HEAD')) === `ref: refs/heads/${branch}\n`;
}
