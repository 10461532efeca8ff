import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { evidenceFile, historyOf, lastExecuted } from '../board/evidence.ts';
import type { Check, Landing, Review } from '../board/types.ts';
import { gitSync } from '../git/repository.ts';
import { targetOf } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { LanesError } from '../support/errors.ts';

export interface Origin {
  file: string;
  line: number | null;
  commit: string;
  subject: string;
  author: string;
  date: string;
  /** The rest is null or empty when no lane made the commit. */
  task: string | null;
  title: string | null;
  kind: Landing['kind'] | null;
  prompt: string | null;
  response: string | null;
  agent: string | null;
  session: string | null;
  /** Those that passed on the commit itself. */
  checks: Check[];
  review: Review | null;
  evidence: string | null;
}

/** Leads from a file, or a line of it as the target has it, to the task that last changed it. */
export async function traceOrigin(ws: Workspace, cwd: string, place: string): Promise<Origin> {
  const { board, repo } = ws;
  const [, name = place, number] = existsSync(resolve(cwd, place)) ? [] : (/^(.*?):(\d+)(:\d+)?$/s.exec(place) ?? []);
  const full = resolve(realpathSync(cwd), name);
  const file = relative(
    gitSync(cwd, 'rev-parse', '--show-toplevel').lines[0] || repo.checkout,
    // A tracked symlink is a file of its own, so only the folders on the way are followed.
    existsSync(dirname(full)) ? join(realpathSync(dirname(full)), basename(full)) : full,
  );
  const line = number === undefined ? null : Number(number);
  const commit = await lastCommit(ws, file, line);
  const format = ['--max-count=1', '--no-commit-header', '--format=%s%x00%an%x00%aI%x00'];
  const [subject = '', author = '', date = ''] = await ws.git.fields(['rev-list', ...format, commit, '--']);

  const landing = board.landings.get(commit) ?? (await landingByTrailer(ws, commit));
  const task = landing && board.task(landing.task);
  const history = task ? historyOf(board, task) : [];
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
    checks: landing?.checks ?? [],
    review: history.at(-1)?.review ?? null,
    evidence: task ? evidenceFile(board, task) : null,
  };
}

async function lastCommit(ws: Workspace, file: string, line: number | null): Promise<string> {
  const target = targetOf(ws);
  const ref = `refs/heads/${target}`;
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
  const commit = stdout.match(/^[0-9a-f]{40,}/)?.[0];
  if (code === 0 && commit) return commit;
  const isBadLine = /has only \d+ line|invalid line number/.test(stderr);
  throw new LanesError(
    isBadLine ? `${file} has no line ${line} on ${target}.` : `${file} is not a file on ${target}.`,
    {
      fix: 'Name a file that has landed, and a line of it if you like: `lanes why src/app.ts:12`.',
    },
  );
}

/** A rebase gives a landed commit a new id, and leaves its trailer. */
async function landingByTrailer({ git, board }: Workspace, commit: string): Promise<Landing | undefined> {
  const id = [...(await git.output(['cat-file', 'commit', commit])).matchAll(/^Lane: (.+)$/gm)].at(-1)?.[1];
  const landings = id ? board.landings.all().filter((landing) => landing.id === id && landing.kind === 'merge') : [];
  return landings.length === 1 ? landings[0] : undefined;
}
