import { accessSync, constants, lstatSync, writeFileSync } from 'node:fs';
import { dirname, join, parse, resolve } from 'node:path';
import { reportsCost, requireAgent } from '../../agents/adapters.ts';
import { renderTaskFile, taskData } from '../../config/task-spec.ts';
import { commandsOf } from '../../domain/checks.ts';
import { agentNamed } from '../../domain/choices.ts';
import type { TargetTree } from '../../domain/paths/tree.ts';
import { lacksPaths } from '../../domain/scope.ts';
import { SETTINGS_FILE } from '../../domain/settings.ts';
import { requireSandbox } from '../../engine/environment/sandbox-probe.ts';
import { type Project, targetForNewTasks, worktreesDir } from '../../engine/project.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { LanesError, usageError } from '../../support/errors.ts';
import { EXIT } from '../../support/messages.ts';
import { timeStamp } from '../../support/text.ts';
import { checkAgainstBoard } from '../add.ts';
import { type Incoming, resolveIncoming } from '../incoming.ts';
import { withPlanIds } from '../plan-ids.ts';
import type { Proposal, Subject } from './proposal.ts';
import { type Outcome, type RoundsOptions, runRounds } from './rounds.ts';

export interface SplitRequest extends Pick<RoundsOptions, 'rounds' | 'signal' | 'onRound'> {
  from: { goal: string } | Incoming;
  agent?: string;
  model?: string;
  budget?: number;
  /** The output file, relative to `cwd`. */
  out?: string;
  cwd: string;
}

export interface Split extends Pick<Proposal, 'waves' | 'overlaps'> {
  file: string;
  tasks: Record<string, unknown>[];
  /** The commands that the agent proposed as checks. */
  checks: string[];
  warnings: string[];
  rounds: number;
  costUsd: number | null;
  logs: string;
}

const DEFAULT_FILE = 'tasks.yaml';
const HEADER = '# Proposed by an agent. Read it before you run it: each `verify` is a shell command.\n';

/** Has a read-only agent propose tasks, or paths for tasks, and writes them to a new file. No task is added. */
export async function split(ws: Workspace, request: SplitRequest): Promise<Split> {
  const { settings, board, pool } = ws;
  const { rounds, signal, onRound, budget = settings.budget } = request;
  const target = targetForNewTasks(ws);
  const [{ commit }, tree] = await Promise.all([ws.branches.tip(target), ws.branches.files(target)]);
  const subject = subjectOf(ws, request.from, tree);
  const agent = agentNamed(request.agent ?? settings.agent, settings, { model: request.model });
  requireAgent(agent);
  await requireSandbox(ws);
  const out = resolve(request.cwd, request.out ?? DEFAULT_FILE);
  checkOutFile(out, { mustBeFree: request.out !== undefined });
  const logs = join(board.dir, 'split', `${timeStamp()}-${process.pid}`);

  // This is not a stage folder, because a custom agent may write to it and checks must run where no agent has been.
  const { path } = pool.take('lane', ws.token, worktreesDir(ws));
  let outcome: Outcome;
  try {
    await pool.fill(path, commit, ['--detach', commit], settings.worktrees.keep, signal);
    outcome = await runRounds(ws, { subject, agent, rounds, budget, cwd: path, tree, logs, signal, onRound });
  } finally {
    pool.update(path, { holder: null });
  }
  const { proposal, failure, costUsd } = outcome;
  if (!proposal || signal.aborted) throw nothingProposed(outcome, logs, signal);

  const { specs, waves, overlaps, warnings } = proposal;
  const isUnenforced = budget !== undefined && costUsd === null && reportsCost(agent) !== 'yes';
  return {
    file: writeNewFile(out, HEADER + renderTaskFile(specs)),
    tasks: specs.map(taskData),
    checks: 'goal' in subject ? commandsOf(specs.flatMap(({ verify }) => verify)) : [],
    warnings: [
      ...warnings,
      ...(failure ? [`${sentence(failure.message)} The file holds the last valid answer.`] : []),
      ...(isUnenforced ? [`${agent.name} reported no cost, so the budget did not bind it.`] : []),
    ],
    waves,
    overlaps,
    rounds: outcome.rounds,
    costUsd,
    logs,
  };
}

function subjectOf(project: Project, from: SplitRequest['from'], tree: TargetTree): Subject {
  if ('goal' in from) return from;
  checkAgainstBoard(project, resolveIncoming(project, from, tree).tasks);
  // A group is written out as it came.
  const specs = withPlanIds(project.board.tasks(), from).tasks.map(({ spec }) => spec);
  if (specs.some(lacksPaths)) return { specs };
  throw new LanesError('nothing-to-split', {});
}

const sentence = (text: string): string => text.replace(/[.?]?$/, (end) => end || '.');

function nothingProposed({ failure, costUsd }: Outcome, logs: string, { aborted }: AbortSignal): LanesError {
  const isLimit = failure?.kind === 'budget' || failure?.kind === 'quota';
  const cause = aborted ? 'It was stopped.' : sentence(failure?.message ?? '');
  return new LanesError('split-failed', {
    cause,
    costUsd,
    logs,
    exitCode: aborted ? EXIT.stopped : isLimit ? EXIT.limit : EXIT.failed,
  });
}

const isTaken = (file: string): boolean => lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** Checks that the task file can be written, before any money is spent. */
export function checkOutFile(file: string, { mustBeFree }: { mustBeFree: boolean }): void {
  const fix = 'Name a new file with `--out <file>`.';
  try {
    accessSync(`${dirname(file)}/`, constants.W_OK);
  } catch (cause) {
    throw usageError(`${dirname(file)} is not a folder that you can write in.`, { fix, cause });
  }
  if (mustBeFree && isTaken(file)) throw usageError(`${file} is already there.`, { fix });
  if (parse(file).base === SETTINGS_FILE) throw usageError(`${SETTINGS_FILE} is for settings, not tasks.`, { fix });
}

/** Writes to `file`, or to a numbered variant if it exists, and returns the path that was used. */
export function writeNewFile(file: string, text: string): string {
  const { dir, name, ext } = parse(file);
  let free = file;
  for (let number = 2; isTaken(free); number++) free = join(dir, `${name}-${number}${ext}`);
  writeFileSync(free, text, { flag: 'wx' });
  return free;
}
