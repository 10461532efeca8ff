import { join } from 'node:path';
import { findProgram } from '../../../src/exec/find-program.ts';
import { shellQuote } from '../../../src/support/text.ts';
import type { Sandbox } from '../../support/sandbox.ts';

/** The calls that change a ref, an index or files. */
const EFFECTS =
  'checkout|checkout-index|clean|merge|read-tree|reset|sparse-checkout|switch|symbolic-ref|update-index|update-ref|worktree.add';

/**
 * Puts a `git` on PATH that lists each effect that Laneway asks for, and can run a script in place of one.
 * In that script, `$VICTIM` is the `lanes` process and `real "$@"` makes the call.
 */
export function shimGit(box: Pick<Sandbox, 'dir' | 'precompiledCommand' | 'program' | 'read' | 'start' | 'write'>) {
  const log = join(box.dir, 'effects');
  box.program(
    'git',
    `git=${shellQuote(findProgram('git') ?? 'git')}
real() { "$git" "$@"; }
name() { while [ "$1" = -c ]; do shift 2; done; name=$1; [ "$1" != worktree ] || name="$1.$2"; }
[ -n "$SHIM_AT" ] && [ "$1" = -c ] || exec "$git" "$@"
name "$@"
case $name in ${EFFECTS}) echo "$name" >> ${shellQuote(log)} ;; *) exec "$git" "$@" ;; esac
[ "$name $(grep -cx "$name" ${shellQuote(log)})" = "$SHIM_AT" ] || exec "$git" "$@"
eval "$SHIM_SCRIPT"`,
  );
  return {
    /** Runs a command in which `script` stands in for one effect, such as `update-ref 2`. */
    lanes(command: string[], effect: string, script: string) {
      box.write(log, '');
      const env = { SHIM_AT: effect, SHIM_SCRIPT: script };
      return box.start('sh', '-c', `VICTIM=$$ exec ${box.precompiledCommand} "$@"`, 'sh', ...command, { env }).done;
    },
    /** The effects of the last such command, in order. */
    effects() {
      const names = box.read(log).split('\n').filter(Boolean);
      return names.map((name, index) => `${name} ${names.slice(0, index + 1).filter((n) => n === name).length}`);
    },
  };
}

export const KILL_BEFORE = 'kill -9 $VICTIM';
export const KILL_AFTER = 'real "$@"; kill -9 $VICTIM';
