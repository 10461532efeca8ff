import { gitSync } from '../../git/repository.ts';
import type { Project } from './project.ts';

/** The target's tip, if the landings are yet to be compared with it. It loads nothing that `status` does not. */
export function unfollowedTip({ repo, board, settings }: Project): { branch: string; commit: string } | undefined {
  const branch = settings.target ?? board.fact('target');
  if (!branch || !board.tasks().some(({ commit }) => commit !== null)) return undefined;
  const { ok, lines } = gitSync(repo.commonDir, 'show-ref', '--verify', '--hash', `refs/heads/${branch}`);
  const [commit = ''] = lines;
  const followed = board.fact('followed');
  return !ok || (followed?.branch === branch && followed.commit === commit) ? undefined : { branch, commit };
}
