import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { DEFAULT_SETTINGS } from '../../config/defaults.ts';
import type { SandboxLevel } from '../../domain/settings.ts';
import { childEnvironment, portableEnvironment } from '../../exec/environment.ts';
import { findProgram } from '../../exec/find-program.ts';
import { hasBubblewrap } from '../../exec/platform.ts';
import { confine, TMP } from '../../exec/sandbox.ts';
import type { Repository } from '../../git/repository.ts';
import { LanesError } from '../../support/errors.ts';
import { isWithin, realPath } from '../../support/files.ts';
import { oneLine } from '../../support/text.ts';
import { type Project, worktreesDir } from '../project.ts';
import type { Layout } from './checkout-paths.ts';
import { withEnvSetting } from './commands.ts';
import { sandboxAround } from './sandbox.ts';

/** A wrapper may have to start a container. */
const PROBE_TIMEOUT_MS = 120_000;
const NO_NAMESPACES = /namespace|[ug]id map|mount proc|not permitted|make \/ slave/i;
const PROBE = 'if test -w "$1"; then echo lanes-probe-writable; else echo lanes-probe-read-only; fi';

/** Call this before anything that would run a command in the sandbox. */
export async function requireSandbox(project: Project): Promise<void> {
  const weakness = await probeSandbox(project);
  if (weakness) project.board.warn(null, weakness);
}

/** Call this before running checks on a stage. A worker's stage has the worker's own sandbox. */
export async function requireStageSandbox(project: Project): Promise<void> {
  if (!project.settings.workers) await requireSandbox(project);
}

/** The folder of the worktrees is read-only as a whole, because a lane may be added to it at any time. */
export function requireOwnWorktreesDir(layout: Layout): void {
  const dir = realPath(worktreesDir(layout)) ?? worktreesDir(layout);
  const needed = [homedir(), tmpdir(), TMP].find((path) => isWithin(dir, realPath(path) ?? path));
  if (needed) throw new LanesError('sandbox-worktrees-dir', { dir, needed });
}

/** Throws if bubblewrap cannot start. It uses none of the project's settings, so it is safe in any repository. */
export async function requireBubblewrap(repo: Repository, level: SandboxLevel): Promise<void> {
  await probeSandbox({ repo, settings: { ...DEFAULT_SETTINGS, sandbox: { level, write: [], hide: [] } } });
}

/**
 * Runs a harmless command in the sandbox, if one is set, and throws if that fails. Returns a warning if the command ran
 * but could have written to the repository.
 */
export async function probeSandbox(layout: Layout): Promise<string | undefined> {
  const { repo, settings } = layout;
  if (!settings.sandbox) return undefined;
  requireOwnWorktreesDir(layout);
  const isWrapper = settings.sandbox.command !== undefined;
  if (!isWrapper && !hasBubblewrap()) throw new LanesError('sandbox-unsupported', {});
  if (!isWrapper && !findProgram('bwrap')) throw new LanesError('sandbox-not-installed', {});

  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'lanes-probe-')));
  try {
    const shell = portableEnvironment();
    const sandbox = sandboxAround(layout, settings.sandbox, shell, { lane: [cwd], rules: [[cwd, 'write']] });
    const outside = childEnvironment({ ...withEnvSetting(settings, cwd, shell), PWD: cwd });
    const { argv, env } = confine(sandbox, ['/bin/sh', '-c', PROBE, 'sh', repo.commonDir], cwd, outside);
    const [program, ...args] = argv;
    const options = { cwd, env, extendEnv: false, stdin: 'ignore', timeout: PROBE_TIMEOUT_MS, reject: false } as const;
    const { stdout, stderr, exitCode, timedOut } = await execa(program, args, options);
    if (exitCode === 0 && stdout.includes('lanes-probe-read-only')) return undefined;
    if (exitCode === 0 && stdout.includes('lanes-probe-writable')) {
      const setting = isWrapper ? 'sandbox.command' : 'sandbox.write';
      return `\`${setting}\` leaves ${repo.commonDir} writable, so the sandbox does not protect the repository.`;
    }
    const ending = timedOut ? 'it did not answer' : `it exited with ${exitCode}`;
    const cause =
      oneLine(stderr, 400).replace(/\.$/, '') ||
      (exitCode === 0 ? 'it did not run the command that it was given' : ending);
    if (isWrapper) throw new LanesError('sandbox-wrapper-failed', { cause });
    throw new LanesError(NO_NAMESPACES.test(cause) ? 'sandbox-not-allowed' : 'sandbox-failed', { cause });
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
