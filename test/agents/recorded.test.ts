import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { scratch } from '../support/scratch.ts';
import { callAgent, outOfTime } from './call-agent.ts';
import { fakeHarness, printing } from './fake-harness.ts';
import { loadRecordings, recordedClients } from './recordings.ts';
import { type Call, scenariosFor } from './scenarios.ts';

describe.each(recordedClients())('the output of $label', ({ label, harness }) => {
  test.each(scenariosFor(harness))('%s', async (_, scenario) => {
    const { dir, marker } = scratch();
    const recordings = loadRecordings(label, scenario.file);
    const replay: Call = (_steps, request = {}) => {
      const { output, exitCode } = recordings.shift() ?? { output: [], exitCode: 1 };
      // Where the scenario ends the agent, the replay waits to be ended, and has printed all by then.
      const ended = request.signal || request.timeoutMs;
      const script = `trap '' INT TERM\n${printing(output)}\ntrap - INT TERM\n${ended ? ': > printed; exec sleep 100' : `exit ${exitCode}`}`;
      const { agent } = fakeHarness(dir, harness, script);
      const call = () => callAgent(dir, { ...request, agent, env: { ...marker, HOME: dir } });
      return request.timeoutMs ? outOfTime(request.timeoutMs, () => existsSync(join(dir, 'printed')), call) : call();
    };
    await scenario.run(replay, harness);
  });
});
