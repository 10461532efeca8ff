import { type AgentChoice, HARNESSES, type Harness } from '../domain/settings.ts';
import { findProgram } from '../exec/find-program.ts';
import { LanesError } from '../support/errors.ts';
import type { Adapter, CostReporting } from './adapter.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';

export const ADAPTERS: Record<Harness, Adapter> = { claude, codex, pi, gemini, opencode };

/** Throws if the agent's program is not installed, without starting it. Custom commands are left to the shell. */
export function requireAgent(agent: AgentChoice): void {
  if ('command' in agent || findProgram(agent.bin)) return;
  const install = `npm install -g ${ADAPTERS[agent.harness].npmPackage}`;
  const problem = agent.bin.includes('/') ? 'is not an executable file' : 'is not on PATH';
  throw new LanesError('agent-not-installed', { name: agent.name, bin: agent.bin, problem, install });
}

export function harnessesOnPath(): Harness[] {
  return HARNESSES.filter((harness) => findProgram(harness));
}

/** Returns `maybe` if it depends on whether the model's price is known, or on what a custom command writes. */
export function reportsCost(agent: AgentChoice): CostReporting {
  return 'command' in agent ? 'maybe' : ADAPTERS[agent.harness].reportsCost;
}
