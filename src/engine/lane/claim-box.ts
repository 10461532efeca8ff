// A sandboxed agent can write only inside its worktree, so it asks for paths through files there.
import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { normalizePattern } from '../../domain/paths/normalize.ts';
import { EXIT, type ExitCode, LanesError } from '../../support/errors.ts';
import { listIfThere, readIfThere, writePrivate } from '../../support/files.ts';
import { awakeNow } from '../../support/timer.ts';
import type { Workspace } from '../project/workspace.ts';
import { claimPaths } from './scope.ts';

const BOX = '.lanes-claims';
const PATIENCE_MS = 20_000;
const MOST_BYTES = 100_000;

type Answer = { message: string; fix: string; exitCode: ExitCode } | null;

/** Asks the supervisor for paths, and throws what `claimPaths` threw there. */
export async function postClaim(worktree: string, patterns: readonly string[]): Promise<void> {
  const box = join(worktree, BOX);
  mkdirSync(box, { recursive: true });
  writeFileSync(join(box, '.gitignore'), '*\n');
  const name = join(box, randomUUID());
  writePrivate(`${name}.ask`, JSON.stringify(patterns));
  for (const deadline = awakeNow() + PATIENCE_MS; awakeNow() < deadline; await sleep(50)) {
    const text = readIfThere(`${name}.answer`);
    if (text === undefined) continue;
    const refusal = JSON.parse(text) as Answer;
    if (refusal) throw new LanesError(refusal.message, refusal);
    return;
  }
  rmSync(`${name}.ask`, { force: true });
  throw new LanesError('The board cannot be written from here, and no run answered the claim.', {
    fix: 'Run `lanes claim` outside the sandbox.',
    exitCode: EXIT.failed,
  });
}

export async function answerClaims(ws: Workspace, key: number, worktree: string): Promise<void> {
  const box = join(worktree, BOX);
  if (!lstatSync(box, { throwIfNoEntry: false })?.isDirectory()) return;
  for (const name of listIfThere(box).filter((each) => each.endsWith('.ask'))) {
    const ask = join(box, name);
    let answer: Answer = null;
    try {
      const patterns = readPatterns(ask).map((pattern) => normalizePattern(pattern, worktree));
      await claimPaths(ws, key, patterns, { byAgent: true });
    } catch (error) {
      if (!(error instanceof LanesError)) throw error;
      answer = { message: error.message, fix: error.fix, exitCode: error.exitCode };
    }
    rmSync(ask, { recursive: true, force: true });
    writePrivate(ask.replace(/\.ask$/, '.answer'), JSON.stringify(answer));
  }
}

export function removeClaimBox(worktree: string): void {
  rmSync(join(worktree, BOX), { recursive: true, force: true });
}

function readPatterns(file: string): string[] {
  try {
    const stats = lstatSync(file);
    const patterns: unknown = stats.isFile() && stats.size < MOST_BYTES && JSON.parse(readIfThere(file) ?? '');
    if (Array.isArray(patterns) && patterns.length > 0) return patterns.map(String);
  } catch {
    // Answered below, as any other file that is not a list.
  }
  throw new LanesError('The claim could not be read.', { fix: 'Run `lanes claim <id> <paths…>` again.' });
}
