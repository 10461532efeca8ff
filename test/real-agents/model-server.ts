import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Step } from '../agents/scenarios.ts';
import type { Profile } from './profiles.ts';

/** A model that answers an agent's requests with scripted steps, in order. The last step repeats. */
export async function modelServer(profile: Profile) {
  let steps: Step[] = [];
  /** The bodies of the requests that were answered from the script. */
  const requests: string[] = [];

  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (request.method !== 'POST' || !profile.route.test(request.url ?? '')) return response.writeHead(404).end();
    const { tools, model } = JSON.parse(body);
    // A request with no tools is housekeeping, such as naming the conversation.
    const scripted = profile.harness === 'codex' || tools?.length > 0;
    const step: Step = scripted ? ((steps.length > 1 ? steps.shift() : steps[0]) ?? {}) : { say: 'A title' };
    if (scripted) requests.push(body);

    if (step.stall) return;
    const refusal = step.refuse ? profile.refusals[step.refuse](step.resetAt ?? 0) : step.fail;
    if (refusal) {
      const { status, headers, error } = refusal;
      const head = { 'content-type': 'application/json', ...headers };
      return response.writeHead(status, head).end(JSON.stringify({ type: 'error', error }));
    }
    const tool = step.write ? profile.write(...step.write) : step.shell ? profile.shell(step.shell) : step.tool;
    const reply = profile.encode({ id: `r${requests.length}`, text: step.say, tool }, model);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(reply);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    play(...script: Step[]) {
      steps = script;
    },
  };
}
