import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { childEnvironment, type Variables } from '../exec/environment.ts';
import { rulesFor } from '../exec/sandbox.ts';
import { temporaryFolder } from '../exec/temporary-folder.ts';
import { writePrivate } from '../support/files.ts';
import { type Adapter, type Answer, existingFolders, type Launcher, LaunchFailure } from './adapter.ts';
import { AgentProcess, abortOrStartFailure, crashFailure, timeoutFailure } from './agent-process.ts';
import type { AgentRequest } from './types.ts';

/** Prepares one call of a harness. `use` gets the request with the sandbox rules that this harness needs. */
export async function withLauncher<T>(
  given: AgentRequest,
  program: string,
  adapter: Adapter,
  use: (request: AgentRequest, launcher: Launcher) => Promise<T>,
): Promise<T> {
  const variables = childEnvironment(given.env);
  // This is not among the records, because its files may hold a key.
  const folder = temporaryFolder(given.tracker.token, `call-${randomUUID()}`);
  try {
    const request = withOwnState(given, adapter, variables, folder);
    return await use(request, {
      variables,
      writeFile(name, content) {
        writePrivate(join(folder, name), content);
        return join(folder, name);
      },
      ask: (args) => ask(request, [program, ...args], join(folder, 'ask.log')),
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The agent's state comes first, so that the user's `hide` for the same path overrides it. */
function withOwnState(request: AgentRequest, adapter: Adapter, variables: Variables, folder: string): AgentRequest {
  const { sandbox } = request;
  if (!sandbox) return request;
  const { folders, files = [] } = adapter.state(variables);
  const state = rulesFor('write', [...existingFolders(folders), ...files]);
  return { ...request, sandbox: { ...sandbox, rules: [...state, ...sandbox.rules, [folder, 'read']] } };
}

async function ask(request: AgentRequest, command: [string, ...string[]], logFile: string): Promise<Answer> {
  let stdout = '';
  const onLine = (line: string): void => {
    stdout += `${line}\n`;
  };
  const child = await new AgentProcess(request).run({ command, logFile, onLine });
  if (child.ending === 'exited' && child.exitCode === 0) return { stdout, stderr: child.stderrTail };
  throw new LaunchFailure(
    abortOrStartFailure(child, request) ??
      timeoutFailure(child, request) ??
      crashFailure(child, request, child.stderrTail),
  );
}
