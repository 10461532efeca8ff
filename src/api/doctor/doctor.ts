import { existsSync, statSync } from 'node:fs';
import { requireAgent } from '../../agents/adapters.ts';
import { DEFAULT_SETTINGS } from '../../config/defaults.ts';
import { agentNamed, agentsOf } from '../../domain/choices.ts';
import { short } from '../../domain/ids.ts';
import type { AgentChoice, Settings } from '../../domain/settings.ts';
import { SETTINGS_FILE } from '../../domain/settings.ts';
import { isFinished, refusalOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { requireBubblewrap, requireOwnWorktreesDir } from '../../engine/environment/sandbox-probe.ts';
import { readCommitPolicy } from '../../engine/merge/commit.ts';
import { landingRemote, loadSettings, targetForNewTasks, worktreesDir } from '../../engine/project.ts';
import { GIT_CHANGES_ADVICE } from '../../engine/shared-state/git-settings.ts';
import { requireWorkers } from '../../engine/workers/outages.ts';
import { openWorkspace, type Workspace } from '../../engine/workspace.ts';
import { proposeIncludedFiles } from '../../engine/worktrees/included-files.ts';
import { findProgram } from '../../exec/find-program.ts';
import { readBranches } from '../../git/commits.ts';
import { Git } from '../../git/git.ts';
import { findRepository, type Repository } from '../../git/repository.ts';
import { checkedOutBranch, missingTarget, requireGitVersion, requireIdentity } from '../../git/requirements.ts';
import { requireWorktreesDir } from '../../git/worktrees-dir.ts';
import { Board } from '../../store/board.ts';
import { hasCode, LanesError, messageOf } from '../../support/errors.ts';
import { oneLine, plural, shellQuote } from '../../support/text.ts';
import { findBlindChecks } from './blind-checks.ts';
import { describeRedirects, findLeaks } from './leaks.ts';
import type { SurvivingWork } from './leftovers.ts';
import { findLeftovers, findSurvivingWork } from './leftovers.ts';
import { checkForge, checkRemoteTarget } from './remote.ts';
import { tryTarget } from './target.ts';

export interface Diagnosis {
  /** False when something would stop a run. */
  healthy: boolean;
  findings: Finding[];
  /** Listed only when the board cannot be read. */
  work: SurvivingWork | null;
}

/**
 * Checks the installation and the project without changing anything. Checks that depend on a failed one are skipped.
 * Only with `trial` does it run the project's own commands.
 */
export async function examine(cwd: string, trial?: { signal: AbortSignal }): Promise<Diagnosis> {
  const repo = findRepository(cwd);
  const git = Git.at(repo.commonDir);
  const findings = new Findings();
  const known: { settings?: Settings; board?: Board } = {};

  await findings.check('git', () => ok(requireGitVersion(repo)));
  await findings.check('identity', () => ok(requireIdentity(repo)));
  await findings.check('settings', async () => {
    // An unreadable board is reported by the next check.
    known.settings = await loadSettings(repo, new Board(repo.boardDir)).catch(() => loadSettings(repo));
    return ok(known.settings.source?.name ?? `There is no ${SETTINGS_FILE}, so the defaults apply.`);
  });
  await findings.check('board', () => {
    known.board = openWholeBoard(repo);
    return checkBoard(known.board);
  });

  const { settings, board } = known;
  const ws = board && openWorkspace({ repo, board, settings: settings ?? DEFAULT_SETTINGS });
  if (settings) {
    const { workers } = settings;
    await findings.check('target', async () => {
      const target = ws ? targetForNewTasks(ws) : (settings.target ?? checkedOutBranch(repo));
      if (landingRemote({ settings })) return checkRemoteTarget({ repo, settings, git }, target);
      const tip = (await readBranches(git, target)).get(target);
      if (!tip) throw missingTarget(repo, target);
      return ok(`${target}, at ${short(tip.commit)}`);
    });
    if (
      settings.land === 'pr' ||
      settings.holdsMs !== undefined ||
      (settings.remote && settings.land === 'local' && !workers)
    )
      await findings.check('forge', () => checkForge({ repo, settings, git }));
    if (workers) {
      await findings.check('workers', async () => {
        await requireWorkers({ repo, settings, git }, workers);
        return ok(`A worker has lately listened to the queue ${workers.queue} at ${workers.temporal}.`);
      });
    } else await checkAgents(findings, settings, board?.tasks() ?? []);
    await findings.check('worktrees', () => {
      const dir = worktreesDir({ repo, settings });
      requireWorktreesDir(repo, dir);
      return ok(dir);
    });
    if (findings.all.at(-1)?.level === 'ok') {
      await findings.check('environment', () =>
        [describeRedirects, findLeaks].flatMap((run) => run({ repo, settings })),
      );
    }
    if (!workers) await findings.check('sandbox', () => checkSandbox(repo, settings));
    await findings.check('included', () => checkIncludedFiles(repo));
    const specs = (board?.tasks() ?? []).filter((task) => !isFinished(task)).map(({ spec }) => spec);
    await findings.check('checks', () => findBlindChecks({ repo, settings }, specs));
  }
  if (ws) {
    await findings.check('git', () => {
      ws.gitSettings.load();
      return ws.gitSettings.pendingWarnings().map((message) => warning(message, GIT_CHANGES_ADVICE));
    });
    await findings.check('landings', () => findUnsettled(ws.board));
    await findings.check('hooks', () => checkHooks(ws));
    await findings.check('leftovers', () => findLeftovers(ws));
  }
  // A missing agent does not keep the checks from running.
  const canRun = findings.all.every(({ check, level }) => level !== 'error' || check === 'agents');
  if (trial && ws && canRun) await findings.check('run', () => tryTarget(ws, trial.signal));
  trial?.signal.throwIfAborted();
  const work = board ? null : await findSurvivingWork(repo, git);
  return { healthy: findings.all.every(({ level }) => level !== 'error'), findings: findings.all, work };
}

/** Opens the board and reads all of it, to find any damage. */
function openWholeBoard({ boardDir }: Repository): Board {
  try {
    const board = new Board(boardDir);
    board.database.checkIntegrity();
    board.tasks();
    board.folders.all();
    return board;
  } catch (error) {
    if (!hasCode(error, 'board-damaged')) throw error;
    throw new LanesError('board-damaged', { ...error.facts, dir: boardDir }, { where: error.where });
  }
}

function checkBoard(board: Board): Verdict {
  if (!existsSync(board.database.file)) return ok('There is none yet.');
  if (statSync(board.dir).mode & 0o077) {
    return warning(`Other users may read ${board.dir}.`, `Run \`chmod 700 ${shellQuote(board.dir)}\`.`);
  }
  return ok(`${plural(board.tasks().length, 'task')} in ${board.database.file}`);
}

/**
 * Checks the agents of the unfinished tasks, without starting them. If there are no such tasks, checks the default
 * agents, unless every task so far was a command.
 */
async function checkAgents(findings: Findings, settings: Settings, tasks: readonly Task[]): Promise<void> {
  const isForCommands = tasks.every(({ spec }) => spec.run !== undefined);
  const specs = tasks.filter((task) => isForCommands || !isFinished(task)).map(({ spec }) => spec);
  const agents = new Map<string, AgentChoice>();
  await findings.check('agents', () => {
    const used = specs.length
      ? specs.flatMap((spec) => agentsOf(spec, settings))
      : [settings.agent, settings.review?.agent ?? settings.agent].map((name) => agentNamed(name, settings));
    for (const agent of used) agents.set(agent.name, agent);
    return agents.size > 0 ? [] : ok('The tasks on the board need none.');
  });
  for (const agent of agents.values()) {
    await findings.check('agents', () => {
      requireAgent(agent);
      return ok(`${agent.name}: ${'command' in agent ? oneLine(agent.command, 80) : findProgram(agent.bin)}`);
    });
  }
}

async function checkSandbox(repo: Repository, settings: Settings): Promise<Verdict> {
  const { sandbox } = settings;
  if (!sandbox) return ok('It is off, so commands can write wherever you can. `sandbox: repo` turns it on.');
  requireOwnWorktreesDir({ repo, settings });
  const { level, command } = sandbox;
  // Only `doctor --run` runs a command from lanes.yaml.
  if (command) return ok(`${level}, through ${oneLine(command, 80)}, which a run tries first.`);
  await requireBubblewrap(repo, level);
  return ok(`${level}, through ${findProgram('bwrap')}`);
}

function checkIncludedFiles(repo: Repository): Verdict[] {
  const proposal = proposeIncludedFiles(repo);
  return proposal ? [warning(proposal.message, proposal.fix)] : [];
}

function findUnsettled(board: Board): Verdict[] {
  return board.tasks().flatMap((task) => {
    const refusal = task.status.is === 'unsettled' && refusalOf(task);
    return refusal ? warning(refusal.message, refusal.fix) : [];
  });
}

function checkHooks(ws: Workspace): Verdict {
  const { hooksDir, missingHooksPath, hasHooks } = readCommitPolicy(ws);
  if (!missingHooksPath) return ok(hasHooks ? `Landings run those in ${hooksDir}.` : 'There are no commit hooks.');
  return warning(
    `core.hooksPath names ${missingHooksPath}, which does not exist. Landings are refused unless \`setup\` makes it.`,
    'Install the hooks in your checkout, or run `git config --unset core.hooksPath`.',
  );
}

export interface Finding {
  check: string;
  /** An error would stop a run. A warning would not. */
  level: 'ok' | 'warning' | 'error';
  message: string;
  fix: string | null;
}

export type Verdict = Omit<Finding, 'check'>;

export const ok = (message: string): Verdict => ({ level: 'ok', message, fix: null });
export const warning = (message: string, fix: string): Verdict => ({ level: 'warning', message, fix });

/** Collects the results of the checks. A check that throws is reported as an error. */
export class Findings {
  readonly all: Finding[] = [];

  async check(check: string, run: () => Verdict | Verdict[] | Promise<Verdict | Verdict[]>): Promise<void> {
    try {
      this.all.push(...[await run()].flat().map((verdict) => ({ check, ...verdict })));
    } catch (error) {
      const { message, fix } =
        error instanceof LanesError
          ? { message: `${error.where ? `${error.where}: ` : ''}${error.message}`, fix: error.fix }
          : { message: messageOf(error), fix: 'Fix that, then run `lanes doctor` again.' };
      this.all.push({ check, level: 'error', message, fix });
    }
  }
}
