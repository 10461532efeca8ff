import { findProgram } from '../../src/exec/find-program.ts';

/** `.ci/run` installs it. Where it is installed and cannot start, the tests fail with Laneway's own advice. */
export const hasBwrap = process.platform === 'linux' && findProgram('bwrap') !== undefined;
