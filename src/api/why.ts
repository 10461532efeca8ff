import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { CommitId } from '../domain/ids.ts';
import type { Check, Landing, Review } from '../domain/records.ts';
import { lastExecuted } from '../domain/records.ts';
import { type CommitRange, rangeOfLanding } from '../engine/merge/find-change.ts';
import { TRAILERS } from '../engine/merge/message.ts';
import { targetOf, targetRef } from '../engine/project.ts';
import type { Workspace } from '../engine/workspace.ts';
import { patchOfFiles } from '../git/changes.ts';
import { findCommit, hasTrailer, readTrailers } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import { mergeTrees } from '../git/merge-trees.ts';
import { gitSync } from '../git/repository.ts';
import { evidenceFile } from '../store/board.ts';
import { LanesError } from '../support/errors.ts';

export interface Origin {
  file: string;
  line: number | null;
  commit: CommitId;
  subject: string;
  author: string;
  date: string;
  /** This and the following fields are null or empty if no lane made the commit. */
  task: string | null;
  title: string | null;
  kind: Landing['kind'] | null;
  prompt: string | null;
  response: string | null;
  agent: string | null;
  session: string | null;
  /** True if a person rewrote the task's change into this commit, so that its tree was never checked. */
  rewritten: boolean;
  /** The checks that passed on this commit's tree. */
  checks: Check[];
  review: Review | null;
  evidence: string | null;
}

/** Finds the task that last changed a file, or a line of that file on the target. */
export async function traceOrigin(
  ws: Pick<Workspace, 'repo' | 'board' | 'settings' | 'git'>,
  cwd: string,
  place: string,
): Promise<Origin> {
  const { board, repo } = ws;
  const [, name = place, number] = existsSync(resolve(cwd, place)) ? [] : (/^(.*?):(\d+)(:\d+)?$/s.exec(place) ?? []);
  const full = resolve(realpathSync(cwd), name);
  const file = relative(
    gitSync(cwd, 'rev-parse', '--show-toplevel').lines[0] || repo.checkout,
    // A tracked symlink is a file of its own, so only its parent folders are resolved.
    existsSync(dirname(full)) ? join(realpathSync(dirname(full)), basename(full)) : full,
  );
  const line = number === undefined ? null : Number(number);
  const { commit, text } = await lastCommit(ws, file, line);
  const format = ['--max-count=1', '--no-commit-header', '--format=%s%x00%an%x00%aI%x00%T%x00'];
  const [subject = '', author = '', date = '', tree] = await ws.git.fields(['rev-list', ...format, commit, '--']);

  const landing = await landingBehind(ws, commit, file, text);
  const landedTree = landing && (await ws.git.query(['rev-parse', '--verify', '--quiet', `${landing.commit}^{tree}`]));
  const checks = landing?.checks.filter((check) => check.tree === tree) ?? [];
  const isAsLanded = landedTree === tree || checks.length > 0;
  const task = landing && board.task(landing.task);
  const history = task ? board.history(task) : [];
  const executed = lastExecuted(history);
  return {
    file,
    line,
    commit,
    subject,
    author,
    date,
    task: task?.id ?? null,
    title: task?.spec.title ?? null,
    kind: landing?.kind ?? null,
    prompt: task?.spec.prompt ?? task?.spec.run ?? null,
    response: executed?.response ?? null,
    agent: executed?.agent ?? null,
    session: executed?.session ?? null,
    rewritten: landing !== undefined && !isAsLanded,
    checks,
    review: isAsLanded && landing?.kind === 'merge' ? (history.at(-1)?.review ?? null) : null,
    evidence: task ? evidenceFile(board, task) : null,
  };
}

async function lastCommit(
  ws: Pick<Workspace, 'repo' | 'board' | 'settings' | 'git'>,
  file: string,
  line: number | null,
): Promise<{ commit: CommitId; text?: string }> {
  const target = targetOf(ws);
  const ref = targetRef(ws);
  const { code, stdout, stderr } = await ws.git.attempt(
    line === null
      ? ['rev-list', '-1', '--first-parent', ref, '--', `:(literal)${file}`]
      : [
          'blame',
          '--porcelain',
          '--first-parent',
          '--no-textconv',
          '--ignore-revs-file=',
          `-L${line},${line}`,
          ref,
          '--',
          file,
        ],
  );
  const commit = stdout.match(/^[0-9a-f]{40,}/)?.[0] as CommitId | undefined;
  if (code === 0 && commit) return { commit, text: /\n\t([^\n]*)/.exec(stdout)?.[1] };
  const isBadLine = /has only \d+ line|invalid line number/.test(stderr);
  throw new LanesError('not-on-target', { file, target, line: isBadLine ? line : null });
}

/** Returns the landing that made this change to a file. A rewritten commit may combine several with a person's work. */
async function landingBehind(
  ws: Pick<Workspace, 'board' | 'git'>,
  commit: CommitId,
  file: string,
  text?: string,
): Promise<Landing | undefined> {
  const { git, board } = ws;
  const own = board.landings.get(commit);
  if (own) return own;
  const [message] = await readTrailers(git, [commit], '--no-walk');
  const isNamed = ({ kind, id }: Landing): boolean => !!message && hasTrailer(message, TRAILERS[kind], id);
  const isPlaced = ({ rewrittenAs }: Landing): boolean => rewrittenAs === commit;
  const candidates = board.landings.all().filter((landing) => isPlaced(landing) || isNamed(landing));
  let named: Landing | undefined;
  for (const landing of candidates.sort((a, b) => Number(isPlaced(b)) - Number(isPlaced(a)) || b.at - a.at)) {
    const range = await rangeOfLanding(ws, landing);
    const patch = range && (await changeTo(ws.git, file, range, commit));
    if (patch === '') continue;
    if (patch && (text === undefined || patch.includes(`\n+${text}\n`))) return landing;
    if (isNamed(landing)) named ??= landing;
  }
  return named;
}

/** Returns a landing's patch for a file under its name in `commit`, because a rebase may have crossed a rename. */
async function changeTo(git: Git, file: string, { base, head }: CommitRange, commit: CommitId): Promise<string> {
  const patch = await patchOfFiles(git, base, head, [file]);
  const parent = await findCommit(git, `${commit}^`);
  if (patch || !parent) return patch;
  const { tree } = await mergeTrees(git, { base, ours: parent, theirs: head, settle: () => undefined, asText: true });
  return patchOfFiles(git, parent, tree, [file]);
}
