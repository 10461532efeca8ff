import { afterAll, beforeAll, describe } from 'vitest';
import { findProgram } from '../../src/exec/find-program.ts';
import { startTemporal } from './temporal-server.js';

const TEMPORAL = findProgram('temporal');

/** Works like `describe`, with one server for its tests. Where Temporal is missing, it skips the tests and says so. */
export function describeWithTemporal(name: string, tests: (server: () => { address: string }) => void): void {
  if (!TEMPORAL) {
    const fix = 'Install it with `micromamba create -p DIR -c conda-forge temporalio-cli` or `brew install temporal`';
    // Vitest drops what `console` prints in a file whose tests are all skipped.
    process.stderr.write(`Skipped "${name}", which needs temporal on PATH. ${fix}.\n`);
  }
  describe.runIf(TEMPORAL)(name, () => {
    let server: Awaited<ReturnType<typeof startTemporal>>;
    beforeAll(async () => {
      server = await startTemporal();
    });
    afterAll(() => server.stop());
    tests(() => server);
  });
}
