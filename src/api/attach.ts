import { requireAgent } from '../agents/adapters.ts';
import { attachCommand } from '../agents/attach.ts';
import { agentNamed, executorOf } from '../domain/choices.ts';
import { wrongState } from '../domain/refusals.ts';
import { isIn, isRunningByHand } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import type { Project } from '../engine/project.ts';
import { taskNamed } from '../engine/project.ts';
import type { Workspace } from '../engine/workspace.ts';
import { LanesError } from '../support/errors.ts';
import { openLane } from './by-hand.ts';
import { stopTask } from './stop.ts';

/**
 * Opens a lane for a person, and returns the command that opens its conversation there. A running agent is stopped
 * first, and the lane keeps its paths throughout. The command is missing if the lane could not be opened.
 */
export async function handOver(
  ws: Workspace,
  id: string,
  signal: AbortSignal,
): Promise<{ task: Task; command?: [string, ...string[]] }> {
  const found = taskNamed(ws, id);
  if (found.spec.readOnly) throw wrongState(found, 'open');
  commandFor(ws, found);
  if (isIn(found, 'running') && !isRunningByHand(found)) await stopTask(ws, id, { thenOpen: true });
  const task = await openLane(ws, id, {}, signal);
  return { task, command: isIn(task, 'open') ? commandFor(ws, task) : undefined };
}

function commandFor({ settings }: Project, { id, spec, lane, conversation: { session } }: Task): [string, ...string[]] {
  const executor = executorOf(spec, settings);
  const agent = session && session.agent !== executor?.name ? agentNamed(session.agent, settings) : executor;
  const command = agent && attachCommand(agent, session?.id ?? '', lane?.worktree ?? '');
  if (!command) throw new LanesError('no-conversation', { id, why: 'it is run by a command of your own' });
  if (!session) throw new LanesError('no-conversation', { id, why: 'its agent has none in this folder yet' });
  if (session.worker) throw new LanesError('no-conversation', { id, why: `it is on the worker ${session.worker}` });
  requireAgent(agent);
  return command;
}
