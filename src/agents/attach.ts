import type { AgentChoice } from '../domain/settings.ts';
import { findProgram } from '../exec/find-program.ts';
import { ADAPTERS } from './adapters.ts';

/**
 * Returns the command that opens a conversation in the agent's own interactive interface. It must be run in `cwd`, the
 * folder in which the conversation began. A custom agent has none.
 */
export function attachCommand(agent: AgentChoice, session: string, cwd: string): [string, ...string[]] | undefined {
  if ('command' in agent) return undefined;
  return [findProgram(agent.bin) ?? agent.bin, ...ADAPTERS[agent.harness].attachArgs(agent, session, cwd)];
}
