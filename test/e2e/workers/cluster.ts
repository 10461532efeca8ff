import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { identify } from '../../../src/exec/platform.ts';
import { sandbox } from '../../support/sandbox.ts';

export const asks = (id: string, more = {}) => ({ id, paths: `${id}.txt`, prompt: `Write ${id}`, ...more });
export const isGone = (pid: string) => identify(Number(pid)) === null;

/** A coordinator's repository, a bare remote, and workers in clones of that. The project's agent is `script`. */
export function cluster(address: string, { settings = {}, timeout = '30s', files = undefined } = {}) {
  const queue = `queue-${randomBytes(4).toString('hex')}`;
  const box = sandbox({
    files,
    settings: {
      verify: 'check',
      agent: 'script',
      agents: { script: { command: 'script' } },
      workers: { temporal: address, queue, timeout },
      ...settings,
    },
  });
  box.program('check', 'true');
  const remote = join(box.dir, 'remote.git');
  box.git('clone', '--quiet', '--bare', '.', remote);
  box.git('remote', 'add', 'origin', remote);

  return {
    box,
    queue,
    remoteRefs: () => box.git('for-each-ref', '--format=%(refname)', { cwd: remote }).split('\n'),
    /** Its commands find its name in `$MACHINE`. */
    async worker(machine: string, { parallel = 2, env = {} } = {}) {
      const cwd = join(box.dir, machine);
      if (!box.exists(cwd)) box.git('clone', '--quiet', remote, cwd);
      const process = box.spawn('worker', '--parallel', String(parallel), { cwd, env: { MACHINE: machine, ...env } });
      await process.printed(/listens|error/);
      const name = /The worker (\S+) listens/.exec(process.output)?.[1];
      if (!name) throw new Error(process.output);
      return Object.assign(process, { name, cwd, machine });
    },
    /** Returns the lines of a file beside the checkout, which scripts reach as `$HOME/../<name>`. */
    lines: (name: string) => (box.exists(`../${name}`) ? box.read(`../${name}`).trimEnd().split('\n') : []),
  };
}
