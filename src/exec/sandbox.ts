import { dirname, join, relative, sep } from 'node:path';
import type { SandboxLevel } from '../domain/settings.ts';
import { isWithin, realPath, tryLstat } from '../support/files.ts';
import { selfCommand } from '../support/self.ts';
import type { Variables } from './environment.ts';
import { listProcesses } from './platform.ts';
import type { ChildResult, ProcessId } from './types.ts';

export type Access = 'write' | 'read' | 'hide';
export type Rule = readonly [path: string, access: Access];

/** What a command may touch, and the program that enforces it. */
export interface Sandbox {
  level: SandboxLevel;
  /** The path of bubblewrap, or the user's own shell command. */
  runner: { bwrap: string } | { wrapper: string };
  /** The worktree and its git folder. */
  lane: readonly string[];
  /** A rule covers everything below its path. The deepest rule wins, and then the last. Missing paths are skipped. */
  rules: readonly Rule[];
  /** Variables to set inside, or to remove if undefined. */
  env: Variables;
}

type Argv = readonly [string, ...string[]];

/** At the `strict` level, each command has an empty one of its own. */
export const TMP = '/tmp';

export function rulesFor(access: Access, paths: readonly string[]): Rule[] {
  return paths.map((path) => [path, access]);
}

/** Returns the command line and the environment that run `argv` in the sandbox. */
export function confine(sandbox: Sandbox, argv: Argv, cwd: string, env: Variables): { argv: Argv; env: Variables } {
  const { level, runner } = sandbox;
  const rules = effectiveRules(sandbox);
  const inside = { ...env, ...sandbox.env, LANES_SANDBOX: level };
  if ('wrapper' in runner) {
    const listed = (wanted: Access): string =>
      rules.flatMap(([path, access]) => (access === wanted ? path : [])).join('\n');
    return {
      argv: ['/bin/sh', '-c', '--', wrapperScript(runner.wrapper), 'sandbox.command', ...argv],
      env: {
        ...inside,
        LANES_SANDBOX_WRITE: listed('write'),
        LANES_SANDBOX_READ: listed('read'),
        LANES_SANDBOX_HIDE: listed('hide'),
      },
    };
  }

  // The pid namespace keeps every descendant under one process, where clean-up finds it. `--die-with-parent` is left
  // out because it kills outright, and a stop must be graceful first. Without the capability, root cannot remount.
  const isolation = ['--unshare-pid', '--proc', '/proc', '--cap-drop', 'CAP_SYS_ADMIN', '--chdir', cwd];
  const needed = [argv[0], ...selfCommand(), env.HOME ?? '', ...(env.PATH ?? '').split(':')];
  const mounts = level === 'repo' ? repoMounts(rules) : strictMounts(rules, needed);
  return {
    argv: [runner.bwrap, ...mounts, ...isolation, '--', ...argv],
    env: inside,
  };
}

/** A simple command replaces the shell, so that a signal reaches the wrapper. */
function wrapperScript(wrapper: string): string {
  const script = wrapper.includes('"$@"') ? wrapper : `${wrapper} "$@"`;
  return /[;&|\n]|^(\w+=|exec\s)/.test(wrapper) ? script : `exec ${script}`;
}

/** Returns one rule for each real path that exists, with parents before their children. */
function effectiveRules({ rules }: Sandbox): Rule[] {
  const byPath = new Map<string, Access>();
  for (const [path, access] of rules) {
    const real = realPath(path);
    // `/dev/null` is a common way to turn a config file or the hooks off, and must stay usable.
    if (real && real !== '/dev/null') byPath.set(real, access);
  }
  return [...byPath].sort(([a], [b]) => a.length - b.length);
}

function repoMounts(rules: readonly Rule[]): string[] {
  return ['--dev-bind', '/', '/', ...mountsOver(new Map([['/', 'write']]), rules)];
}

/** The private `/tmp` covers the real one, so the folders in it that the command needs are mounted again. */
function strictMounts(rules: readonly Rule[], needed: readonly string[]): string[] {
  const folders = [...needed, ...rules.flatMap(([path, access]) => (access === 'hide' ? [] : path))]
    .flatMap((path) => (path.startsWith('/') ? [path, realPath(path) ?? path] : []))
    .filter((path) => path !== TMP && isWithin(TMP, path))
    .map((path) => join(TMP, relative(TMP, path).split(sep)[0] ?? ''));
  const all = new Map([...rulesFor('read', folders), ...rules].filter(([path]) => tryLstat(path)));
  const sorted = [...all].sort(([a], [b]) => a.length - b.length);
  const base = new Map<string, Access | 'private'>([
    ['/', 'read'],
    ['/dev', 'private'],
    [TMP, 'private'],
  ]);
  return ['--ro-bind', '/', '/', '--dev', '/dev', '--tmpfs', TMP, ...mountsOver(base, sorted)];
}

/** Skips the rules that change nothing. Every mount takes time, and a mounted file cannot be replaced by a rename. */
function mountsOver(mounted: Map<string, Access | 'private'>, rules: readonly Rule[]): string[] {
  const accessAt = (path: string): string => mounted.get(path) ?? accessAt(dirname(path));
  const [mounts, sealed]: [string[], string[]] = [[], []];
  for (const [path, access] of rules) {
    if (accessAt(path) === access) continue;
    mounted.set(path, access);
    if (access === 'write') mounts.push('--dev-bind-try', path, path);
    else if (access === 'read') mounts.push('--ro-bind-try', path, path);
    else if (!tryLstat(path)?.isDirectory()) mounts.push('--dev-bind', '/dev/null', path);
    else {
      mounts.push('--tmpfs', path);
      // The folder is made read-only last, because deeper mounts need their mount points in it.
      sealed.push('--remount-ro', path);
    }
  }
  return [...mounts, ...sealed];
}

/** Returns the process that runs the command itself. Bubblewrap puts two of its own above it, and forwards no signal. */
export function commandProcess(child: ProcessId, sandbox: Sandbox | undefined): ProcessId {
  if (!sandbox || 'wrapper' in sandbox.runner) return child;
  const table = listProcesses(child);
  const firstChildOf = (parent: ProcessId): ProcessId =>
    table
      .filter((live) => live.parent === parent.pid)
      .sort((a, b) => Number.parseInt(a.start, 10) - Number.parseInt(b.start, 10))[0] ?? parent;
  return firstChildOf(firstChildOf(child));
}

/** Bubblewrap reports its own failure as one line and exit code 1, before the command has printed anything. */
export function hasFailedToStart({ ending, exitCode, output }: ChildResult, sandbox: Sandbox | undefined): boolean {
  const usesBwrap = sandbox !== undefined && 'bwrap' in sandbox.runner;
  return usesBwrap && ending === 'exited' && exitCode === 1 && /^bwrap: .*\n$/.test(output);
}

export function canWrite(sandbox: Sandbox, path: string): boolean {
  const rule = effectiveRules(sandbox).findLast(([folder]) => isWithin(folder, path));
  return rule ? rule[1] === 'write' : sandbox.level === 'repo' || isWithin(TMP, path);
}
