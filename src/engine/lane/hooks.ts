import type { HookName } from '../../domain/settings.ts';
import { type FailedCommand, type Place, runCommands } from './commands.ts';

export function runHook(
  place: Place,
  name: HookName,
  logFile: string,
  env: Place['env'] = {},
): Promise<FailedCommand | undefined> {
  const commands = place.ws.settings.hooks[name] ?? [];
  // Its failure fails the pass as a check's does.
  const asChecks = name === 'passEnd';
  return runCommands({ ...place, env: { ...place.env, LANES_HOOK: name, ...env } }, commands, logFile, { asChecks });
}

/** For the hooks that only hear of something: their failure is reported, and changes nothing. */
export async function notifyHook(place: Place, name: HookName, logFile: string, env?: Place['env']): Promise<void> {
  const failed = await runHook(place, name, logFile, env);
  if (!failed) return;
  const text = `The ${name} hook failed: ${failed.summary}. Its output is in ${logFile}.`;
  place.ws.board.emit({ type: 'warning', task: place.env.LANES_TASK ?? null, text });
}
