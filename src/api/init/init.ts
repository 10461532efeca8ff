import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { harnessesOnPath } from '../../agents/installed.ts';
import { HARNESSES, type SharedRule } from '../../domain/settings.ts';
import { findProgram } from '../../exec/find-program.ts';
import { gitSync, type Repository } from '../../git/repository.ts';
import { codeOf, LanesError } from '../../support/errors.ts';
import { readIfThere } from '../../support/files.ts';
import { SETTINGS_FILE } from '../../support/settings-file.ts';
import { type Findings, settingsText } from './settings-text.ts';
import { findToolchains, type Toolchain } from './toolchains.ts';

export interface Initialised extends Findings {
  file: string;
  /** Sentences on what is left for the user to do. */
  missing: string[];
}

/** What says how the project is checked, here and in CI. */
const CHECK_SETTINGS =
  /^((vitest|jest|playwright|eslint)\.config\.\w+|\.mocharc\.\w+|pytest\.ini|tox\.ini|\.gitlab-ci\.yml|\.github|\.circleci|\.husky)$/;
const CHANGELOG = /^(changelog|changes|history|news)(\.(md|rst|txt))?$/i;

/** Writes `lanes.yaml` from the files at the checkout's root and the programs on PATH. It starts none of them. */
export function initialise({ checkout }: Repository, { force }: { force: boolean }): Initialised {
  const listed = (...args: string[]): string[] =>
    gitSync(checkout, ...args)
      .lines.join('\n')
      .split('\0');
  const present = listed('ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ':(glob)*');
  const committed = listed('ls-tree', '-z', '--name-only', 'HEAD');
  const toolchains = findToolchains((name) => (present.includes(name) ? readIfThere(join(checkout, name)) : undefined));
  const findings = findingsFrom(toolchains, present, committed);

  const file = join(checkout, SETTINGS_FILE);
  try {
    writeFileSync(file, settingsText(findings), { flag: force ? 'w' : 'wx' });
  } catch (cause) {
    if (codeOf(cause) !== 'EEXIST') throw cause;
    throw new LanesError(`${file} is already there.`, { fix: 'Edit it, or replace it with `lanes init --force`.' });
  }
  const uncommitted = (findings.setup?.inputs ?? [])
    .map((input) => input.replace('**/', ''))
    .filter((name) => present.includes(name) && !committed.includes(name));
  return { file, ...findings, missing: missingFrom(findings, toolchains, uncommitted) };
}

function findingsFrom(
  toolchains: readonly Toolchain[],
  present: readonly string[],
  committed: readonly string[],
): Findings {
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
