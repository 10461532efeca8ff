import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { harnessesOnPath } from '../../agents/adapters.ts';
import { DEFAULT_SETTINGS } from '../../config/defaults.ts';
import { HARNESSES, SETTINGS_FILE, type SharedRule } from '../../domain/settings.ts';
import { requireBubblewrap } from '../../engine/environment/sandbox-probe.ts';
import { proposeIncludedFiles } from '../../engine/worktrees/included-files.ts';
import { findProgram } from '../../exec/find-program.ts';
import { gitSync, type Repository } from '../../git/repository.ts';
import { codeOf, LanesError } from '../../support/errors.ts';
import { readIfExists } from '../../support/files.ts';
import { findToolchains, type Toolchain } from './toolchains.ts';

export interface Initialised extends Findings {
  file: string;
  /** Messages about what the user still has to do. */
  missing: string[];
}

/** The files that configure the project's checks, locally and in CI. */
const CHECK_SETTINGS =
  /^((vitest|jest|playwright|eslint)\.config\.\w+|\.mocharc\.\w+|pytest\.ini|tox\.ini|\.gitlab-ci\.yml|\.github|\.circleci|\.husky)$/;
const CHANGELOG = /^(changelog|changes|history|news)(\.(md|rst|txt))?$/i;

/** Writes `lanes.yaml` from the files at the checkout's root and the programs on PATH. It tries only the sandbox. */
export async function writeSettings(repo: Repository, { force }: { force: boolean }): Promise<Initialised> {
  const { checkout } = repo;
  const listed = (...args: string[]): string[] =>
    gitSync(checkout, ...args)
      .lines.join('\n')
      .split('\0');
  const present = listed('ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ':(glob)*');
  const committed = listed('ls-tree', '-z', '--name-only', 'HEAD');
  const toolchains = findToolchains((name) =>
    present.includes(name) ? readIfExists(join(checkout, name)) : undefined,
  );
  const noSandbox = await whyNoSandbox(repo);
  const findings: Findings = { ...findingsFrom(toolchains, present, committed), sandbox: noSandbox ? null : 'repo' };

  const file = join(checkout, SETTINGS_FILE);
  try {
    writeFileSync(file, settingsText(findings), { flag: force ? 'w' : 'wx' });
  } catch (cause) {
    if (codeOf(cause) !== 'EEXIST') throw cause;
    throw new LanesError('settings-exist', { file });
  }
  const uncommitted = (findings.setup?.inputs ?? [])
    .map((input) => input.replace('**/', ''))
    .filter((name) => present.includes(name) && !committed.includes(name));
  const toInclude = proposeIncludedFiles(repo);
  const advice = [noSandbox, toInclude && `${toInclude.message} ${toInclude.fix}`].flatMap((each) => each ?? []);
  return { file, ...findings, missing: [...missingFrom(findings, toolchains, uncommitted), ...advice] };
}

async function whyNoSandbox(repo: Repository): Promise<string | undefined> {
  try {
    await requireBubblewrap(repo, 'repo');
    return undefined;
  } catch (error) {
    if (!(error instanceof LanesError)) throw error;
    return `${error.message} Until you set \`sandbox\`, agents can write wherever you can: see docs/safety.md.`;
  }
}

function findingsFrom(
  toolchains: readonly Toolchain[],
  present: readonly string[],
  committed: readonly string[],
): Omit<Findings, 'sandbox'> {
  const run = toolchains.flatMap(({ install }) => install ?? []);
  const shared: Record<string, SharedRule> = {};
  for (const { lock } of toolchains) if (lock) shared[lock.file] = { regenerate: lock.regenerate };
  for (const name of present) if (CHANGELOG.test(name)) shared[name] = 'union';
  return {
    agent: harnessesOnPath()[0] ?? null,
    verify: toolchains.flatMap(({ test }) => test ?? []),
    setup: run.length > 0 ? { run, inputs: toolchains.flatMap(({ inputs }) => inputs) } : null,
    shared,
    keep: toolchains.flatMap(({ keep }) => keep),
    protect: committed.filter((name) => CHECK_SETTINGS.test(name)).map((name) => name.replace(/^\.\w+$/, '$&/')),
  };
}

function missingFrom({ agent, verify }: Findings, toolchains: readonly Toolchain[], uncommitted: string[]): string[] {
  return [
    !agent && `No agent is on PATH. Install one of ${HARNESSES.join(', ')}, and set \`agent\` to it.`,
    verify.length === 0 &&
      'No test command was found. Set `verify`: a task with no check runs alone, and lands only when you say so.',
    toolchains.length === 0 && 'No install command was found. Set `setup` if a fresh clone needs one.',
    ...toolchains.map(({ program }) => !findProgram(program) && `${program} is not on PATH. Install it before a run.`),
    uncommitted.length > 0 && `Commit ${uncommitted.join(' and ')}: a lane sees only what is committed.`,
  ].filter((sentence) => sentence !== false);
}

/** What `init` found, under the keys of `lanes.yaml`. */
export interface Findings {
  agent: string | null;
  verify: string[];
  setup: { run: string[]; inputs: string[] } | null;
  shared: Record<string, SharedRule>;
  keep: string[];
  protect: string[];
  sandbox: 'repo' | null;
}

const inline = (value: unknown): string =>
  stringify(value, { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0 }).trim();

const oneOrList = (commands: string[]): string => inline(commands.length === 1 ? commands[0] : commands);

/** Returns a commented `lanes.yaml`. Settings that were not detected are commented out for the user to fill in. */
export function settingsText({ agent, verify, setup, shared, keep, protect, sandbox }: Findings): string {
  const rules = Object.entries(shared).flatMap(([file, rule]) =>
    typeof rule === 'string'
      ? [`  ${inline(file)}: ${rule}`]
      : [`  ${inline(file)}:`, `    regenerate: ${inline(rule.regenerate)}`],
  );
  const sections = [
    [`# Who does the work: ${HARNESSES.join(', ')}.`, agent ? `agent: ${agent}` : `# agent: ${DEFAULT_SETTINGS.agent}`],
    [
      '# Must pass in each lane, and again on the merged result.',
      verify.length > 0 ? `verify: ${oneOrList(verify)}` : '# verify: make test',
    ],
    verify.length > 0 && [
      '# No agent is called while the target itself fails, and a failed check gets a second try.',
      'redTarget: wait',
      'retry: { check: 1 }',
    ],
    setup && [
      '# Prepares a worktree. A lane skips it while the inputs are unchanged.',
      'setup:',
      `  run: ${oneOrList(setup.run)}`,
      `  inputs: ${inline(setup.inputs)}`,
    ],
    keep.length > 0 && ["# Stays when a lane's folder goes to the next task.", 'worktrees:', `  keep: ${inline(keep)}`],
    rules.length > 0 && ['# Any lane may touch these. Each says how changes to it combine.', 'shared:', ...rules],
    protect.length > 0 && ['# Only a task that declares one of these may change it.', `protect: ${inline(protect)}`],
    [
      '# Makes your checkout, other lanes and git itself read-only for agents, checks and setup. Also: strict, off.',
      sandbox ? `sandbox: ${sandbox}` : '# sandbox: repo',
    ],
    [`# parallel: ${DEFAULT_SETTINGS.parallel}  # lanes at once`, '# budget: 20   # US dollars a run; by default none'],
  ];
  return `${sections.flatMap((lines) => (lines ? lines.join('\n') : [])).join('\n\n')}\n`;
}
