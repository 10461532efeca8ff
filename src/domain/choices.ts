import { LanesError } from '../support/errors.ts';
import {
  type AgentChoice,
  type AgentDefinition,
  HARNESSES,
  type Harness,
  type Settings,
  type TaskSpec,
} from './settings.ts';

export function isHarness(name: string): name is Harness {
  return (HARNESSES as readonly string[]).includes(name);
}

function definitionOf(name: string, settings: Settings): AgentDefinition {
  const defined = Object.hasOwn(settings.agents, name) ? settings.agents[name] : undefined;
  if (defined) return defined;
  if (isHarness(name)) return { harness: name };
  const known = [...new Set([...HARNESSES, ...Object.keys(settings.agents)])];
  throw new LanesError('no-such-agent', { name, known });
}

/** Resolves an agent by name. The most specific `model` wins, and `args` follow those of the agent's definition. */
export function agentNamed(
  name: string,
  settings: Settings,
  overrides: { model?: string; args?: readonly string[] } = {},
): AgentChoice {
  const definition = definitionOf(name, settings);
  const own = 'harness' in definition ? definition : undefined;
  // The project's model applies only to the project's agent, since another provider would not know its name.
  const model = overrides.model ?? (name === settings.agent ? settings.model : undefined) ?? own?.model;
  const args = [...(own?.args ?? []), ...(overrides.args ?? [])];
  const common = { name, ...(model === undefined ? {} : { model }), args };
  return 'command' in definition
    ? { ...common, command: definition.command }
    : { ...common, harness: definition.harness, bin: definition.bin ?? definition.harness };
}

/** Returns the agent that does a task's work, or null if the task runs a plain command. */
export function executorOf(spec: TaskSpec, settings: Settings): AgentChoice | null {
  return spec.run === undefined ? agentNamed(spec.agent ?? settings.agent, settings, spec) : null;
}

export function mayGrow(spec: TaskSpec, settings: Settings): boolean {
  return (spec.scope ?? settings.scope) === 'grow';
}

export function wantsReview(spec: TaskSpec, settings: Settings): boolean {
  return !spec.readOnly && Boolean(spec.review ?? settings.review);
}

/** Returns the agent that reviews a task, or null if the task needs no review. */
export function reviewerOf(spec: TaskSpec, settings: Settings): AgentChoice | null {
  if (!wantsReview(spec, settings)) return null;
  const review = typeof spec.review === 'object' ? spec.review : (settings.review ?? {});
  const executor = spec.agent ?? settings.agent;
  const name = review.agent ?? executor;
  const inherited = name === executor ? spec : undefined;
  return agentNamed(name, settings, { model: review.model ?? inherited?.model, args: review.args ?? inherited?.args });
}

/** Returns the agents that a task calls: its executor and its reviewer, where it has them. */
export function agentsOf(spec: TaskSpec, settings: Settings): AgentChoice[] {
  return [executorOf(spec, settings), reviewerOf(spec, settings)].filter((agent) => agent !== null);
}

/** Returns the maximum number of passes. A command would only repeat itself, so it gets one pass by default. */
export function passesOf(spec: TaskSpec, settings: Settings): number {
  return spec.passes ?? (spec.run === undefined ? settings.passes : 1);
}
