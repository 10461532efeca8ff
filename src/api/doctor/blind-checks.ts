import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { valueAt } from '../../config/document.ts';
import { commandsOf } from '../../domain/checks.ts';
import type { TaskSpec } from '../../domain/settings.ts';
import { checkoutPathsIn, type Layout } from '../../engine/environment/checkout-paths.ts';
import { readScript } from '../../engine/worktrees/included-files.ts';
import { isWithin } from '../../support/files.ts';
import { oneLine, parseJson } from '../../support/text.ts';
import type { Verdict } from './doctor.ts';
import { warning } from './doctor.ts';

/** Commands that look only at uncommitted files, each with a replacement that compares against the base. */
const BLIND: [command: RegExp, instead: string][] = [
  [/\b(lint|nano)-staged\b(?!.* --diff\b)/, 'lint-staged --diff "$LANES_BASE HEAD"'],
  [
    /(?<![\w/-])(pre[-_]commit|prek)( run\b|$)(?!.* (-a|--all-files|--files|--from-ref|--source|-s)\b)/,
    'pre-commit run --from-ref $LANES_BASE --to-ref HEAD',
  ],
  [/\blefthook run pre-commit\b(?!.* --(all-files|files?)\b)/, 'git diff --name-only $LANES_BASE'],
  [/\bjest\b.* (-o|--onlyChanged|--only-changed|--changedSince[= ]HEAD)( |$)/, 'jest --changedSince $LANES_BASE'],
  [/\bvitest\b.* --changed([= ]HEAD)?($| -)/, 'vitest run --changed $LANES_BASE'],
  [/\bplaywright\b.* --only-changed([= ]HEAD)?($| -)/, 'playwright test --only-changed=$LANES_BASE'],
  [/\bbiome\b.* --staged\b/, 'biome check --changed --since=$LANES_BASE'],
  [/\bpretty-quick\b(?!.* --since\b)/, 'pretty-quick --since $LANES_BASE'],
  [/\bnx\b.* --(uncommitted|untracked)\b/, 'nx affected --base=$LANES_BASE'],
  [/\bpytest\b.* --picked\b(?!.* --mode[= ]branch)/, 'pytest --picked --mode=branch --parent-branch=$LANES_BASE'],
  [/\bgolangci-lint\b.* (-n|--new|--new-from-rev[= ]HEAD)( |$)/, 'golangci-lint run --new-from-rev=$LANES_BASE'],
  [/\b(gitleaks\b.* --(staged|pre-commit)|pint\b.* --dirty)\b/, 'git diff --name-only $LANES_BASE'],
];
const GIT_LISTING = /\bgit (?:(?:-[cC] \S+|--\S+) )*(diff(?:-index|-files)?|status|ls-files)(?: (.*))?$/;
/** Matches a command that fails on any difference, which is how a check shows that a generator changed nothing. */
const ASSERTS_CLEAN =
  /\bgit\b.*\bdiff\b.* --(exit-code|quiet)\b|-[nz] "?(\$\(|`)git |\bgit (status|diff)\b.*(wc -l|grep (-q )?\.( |$))/m;
const RUNNER = /(?:^| )(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all|node --run) (.*)/;

/** Returns warnings about checks that would pass without looking at a lane's change. */
export function findBlindChecks(layout: Layout, specs: readonly TaskSpec[]): Verdict[] {
  const { repo, settings } = layout;
  return commandsOf([...settings.verify, ...specs.flatMap(({ verify }) => verify)]).flatMap((check) => {
    const name = `The check \`${oneLine(check, 80)}\``;
    if (checkoutPathsIn(layout, check).length > 0) {
      const fix = 'Write the path from the top of the repository, or start it with $LANES_WORKTREE.';
      return warning(`${name} names a path in your checkout, and so may not see the lane's files.`, fix);
    }
    const [instead] = findReplacements(repo.checkout, repo.checkout, check, new Set());
    if (!instead) return [];
    return warning(
      `${name} looks only at uncommitted files. It will find none, because a lane is committed before its checks run.`,
      `Compare with $LANES_BASE, as in \`${instead}\`.`,
    );
  });
}

/** Returns a replacement for each command that looks only at uncommitted files, in a script or in any that it calls. */
function findReplacements(checkout: string, start: string, script: string, seen: Set<string>): string[] {
  let cwd = start;
  const assertsClean = ASSERTS_CLEAN.test(script);
  return simpleCommands(script).flatMap((command) => {
    cwd = resolve(cwd, command.match(/^cd (\S+)$/)?.[1] ?? '.');
    if (!assertsClean && listsUncommitted(command, cwd)) return 'git diff --name-only $LANES_BASE';
    const called = calledScripts(checkout, cwd, command).filter(({ text }) => !seen.has(text) && seen.add(text));
    if (called.length > 0) return called.flatMap(({ folder, text }) => findReplacements(checkout, folder, text, seen));
    return BLIND.find(([pattern]) => pattern.test(command))?.[1] ?? [];
  });
}

/** Splits a script roughly into commands, without quotes or redirections. A substitution leaves a `$` in its place. */
function simpleCommands(script: string): string[] {
  return script
    .replace(/\\\n/g, ' ')
    .replace(/(^|\s)#.*/g, '')
    .replace(/`([^`]*)`/g, '$$($1)')
    .replace(/\d?>+&?\s*[^\s;|&)]+|["']/g, '')
    .split(/[\n;&|()]/)
    .map((command) => command.replace(/\s+/g, ' ').trim())
    .filter((command) => command && !/^(echo|printf|which|command -v|pip3? install|grep) /.test(command));
}

function listsUncommitted(command: string, cwd: string): boolean {
  const [, verb, rest = ''] = command.match(GIT_LISTING) ?? [];
  const words = (` ${rest} `.split(' -- ')[0] ?? '').split(' ').filter(Boolean);
  const has = (...flags: string[]): boolean => words.some((word) => flags.includes(word.replace(/=.*/, '')));
  if (verb === 'status') return has('--porcelain', '-s', '--short');
  if (verb === 'ls-files') return has('-m', '-mo', '-om', '--modified') && !has('-c', '--cached');
  const isBase = (word: string, index: number): boolean =>
    !/^(-|(HEAD|@)$)|\*/.test(word) && words[index - 1] !== '--diff-filter' && !existsSync(resolve(cwd, word));
  return verb !== undefined && !has('--no-index') && !words.some(isBase);
}

/** Returns the repository's package scripts, make recipes and shell scripts that a command calls. */
function calledScripts(checkout: string, cwd: string, command: string): { folder: string; text: string }[] {
  const folder = resolve(cwd, command.match(/ (?:--prefix|--dir|--cwd|--workspace|-C|-w)[= ](\S+)/)?.[1] ?? '.');
  const [words = '', passedOn = ''] = command.match(RUNNER)?.[1]?.split(' -- ') ?? [];
  const manifest = words ? parseJson(readScript(join(folder, 'package.json')) ?? '') : undefined;
  const ofPackage = words.split(' ').flatMap((name, index, all) => {
    const flags = passedOn || all.slice(index + 1).join(' ');
    return [`pre${name}`, name, `post${name}`].flatMap((key) => {
      const text = valueAt(manifest, ['scripts', key]);
      return typeof text === 'string' ? `${text} ${key === name ? flags : ''}` : [];
    });
  });
  const targets = command.match(/^make (.*)/)?.[1]?.match(/(?<!\S)\w[\w-]*(?!\S)/g) ?? [];
  const ofMake = targets.flatMap(
    (name) => readScript(join(folder, 'Makefile'))?.match(new RegExp(`^${name}:.*\\n((\\t.*\\n?)+)`, 'm'))?.[1] ?? [],
  );
  const file = resolve(cwd, command.match(/^(?:(?:ba|z)?sh (?:-\w+ )*)?(\S+)/)?.[1] ?? '.');
  const text = (isWithin(checkout, file) && basename(dirname(file)) !== '.bin' && readScript(file)) || '';
  const isShell = text !== '' && !/^#!(?!.*sh\b)/.test(text);
  return [
    ...[...ofPackage, ...ofMake].map((each) => ({ folder, text: each })),
    ...(isShell ? [{ folder: cwd, text }] : []),
  ];
}
