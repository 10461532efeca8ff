import { constants } from 'node:os';
import { execa } from 'execa';
import { placeFor } from '../engine/lane/environment.ts';
import { withPorts } from '../engine/lane/ports.ts';
import { type Project, taskNamed } from '../engine/project/project.ts';
import { childEnvironment } from '../exec/environment.ts';
import { LanesError } from '../support/errors.ts';
import { act } from './act.ts';
import { visitLane } from './by-hand.ts';

/** Runs a person's own program in a lane, on their terminal, and gives its exit code. Laneway never ends it. */
export function runInLane(
  project: Project,
  id: string,
  [program, ...args]: readonly [string, ...string[]],
): Promise<number> {
  return act(project, async (ws) => {
    const cwd = await visitLane(ws, id);
    const task = taskNamed(ws, id);
    return withPorts(ws, async (port) => {
      const env = childEnvironment({ ...placeFor(ws, task, { cwd, pass: task.passes + 1, port }).env, PWD: cwd });
      const result = await execa(program, args, {
        cwd,
        env,
        extendEnv: false,
        stdio: 'inherit',
        reject: false,
        cleanup: false,
      });
      if (result.signal) return 128 + constants.signals[result.signal];
      if (result.exitCode !== undefined) return result.exitCode;
      throw new LanesError(`${program} could not be started: ${result.code}.`, {
        fix: `Check its name. The lane is in ${cwd}.`,
      });
    });
  });
}
