// A sandboxed agent can write only inside its worktree, so it sends claims through files in this folder.
import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { normalizePattern } from '../config/patterns.ts';
import { widenForClaim } from '../git/sparse.ts';
import type { Worktree } from '../git/worktree.ts';
import { inputError, LanesError } from '../support/errors.ts';
import { listIfExists, readIfExists, writePrivate } from '../support/files.ts';
import { awakeNow, pollDuring } from '../support/timer.ts';
import type { PassHost } from './job.ts';

const BOX = '.lanes-claims';
const ANSWER_TIMEOUT_MS = 20_000;
const POLL_MS = 250;
const MAX_BYTES = 100_000;

type Answer = Pick<LanesError, 'code' | 'facts'> | null;

/** Asks the supervisor for paths, and throws if the claim is refused. */
export async function postClaim(worktree: string, patterns: readonly string[]): Promise<void> {
  const box = join(worktree, BOX);
  mkdirSync(box, { recursive: true });
  writeFileSync(join(box, '.gitignore'), '*\n');
  const name = join(box, randomUUID());
  writePrivate(`${name}.ask`, JSON.stringify(patterns));
  for (const deadline = awakeNow() + ANSWER_TIMEOUT_MS; awakeNow() < deadline; await sleep(50)) {
    const text = readIfExists(`${name}.answer`);
    if (text === undefined) continue;
    const refusal = JSON.parse(text) as Answer;
    if (refusal) throw new LanesError(refusal.code, refusal.facts);
    return;
  }
  rmSync(`${name}.ask`, { force: true });
  throw new LanesError('claim-unanswered', {});
}

/** Answers the claims that commands in the worktree post while `work` runs. A sparse lane is widened first. */
export async function withClaimsAnswered<T>(
  worktree: Worktree,
  claim: PassHost['claim'],
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await pollDuring(work, POLL_MS, () => answerClaims(worktree, claim));
  } finally {
    rmSync(join(worktree.path, BOX), { recursive: true, force: true });
  }
}

async function answerClaims(worktree: Worktree, claim: PassHost['claim']): Promise<void> {
  const box = join(worktree.path, BOX);
  if (!lstatSync(box, { throwIfNoEntry: false })?.isDirectory()) return;
  for (const name of listIfExists(box).filter((each) => each.endsWith('.ask'))) {
    const ask = join(box, name);
    let answer: Answer = null;
    try {
      const patterns = readPatterns(ask).map((pattern) => normalizePattern(pattern, worktree.path));
      await claim(patterns);
      await widenForClaim(worktree, patterns);
    } catch (error) {
      if (!(error instanceof LanesError)) throw error;
      answer = { code: error.code, facts: error.facts };
    }
    rmSync(ask, { recursive: true, force: true });
    writePrivate(ask.replace(/\.ask$/, '.answer'), JSON.stringify(answer));
  }
}

function readPatterns(file: string): string[] {
  try {
    const stats = lstatSync(file);
    const patterns: unknown = stats.isFile() && stats.size < MAX_BYTES && JSON.parse(readIfExists(file) ?? '');
    if (Array.isArray(patterns) && patterns.length > 0) return patterns.map(String);
  } catch {
    // This is reported below, like any other file that is not a list.
  }
  throw inputError('The claim could not be read.', { fix: 'Run `lanes claim <id> <paths…>` again.' });
}
