import { rmSync } from 'node:fs';
import type { AgentChoice } from '../../domain/settings.ts';
import { findProgram } from '../../exec/find-program.ts';
import type { Worktree } from '../../git/worktree.ts';
import { evidenceFile, listLog } from '../../store/evidence.ts';
import type { Lane, Phase, Task } from '../../store/types.ts';
import type { Workspace } from '../project/workspace.ts';
import type { Place } from './commands.ts';
import { placeFor, shellOf } from './environment.ts';

export type PlacedLane = Lane & { branch: string; worktree: string };

export function laneOf(task: Task): PlacedLane {
  const { lane } = task;
  if (!lane?.branch || !lane.worktree) throw new Error(`Task ${task.id} has no lane.`);
  return { ...lane, branch: lane.branch, worktree: lane.worktree };
}

/** One task in its worktree, for as long as this process works on it. */
export class LiveLane {
  constructor(
    readonly ws: Workspace,
    readonly key: number,
    readonly worktree: Worktree,
    private readonly port: number,
    readonly signal: AbortSignal,
  ) {}

  /** As the board has it now: a claim can change it at any time. */
  get task(): Task {
    return this.ws.board.task(this.key);
  }

  get place(): Place {
    const { task, port, signal } = this;
    return placeFor(this.ws, task, { cwd: this.worktree.path, pass: task.passes + 1, port, signal });
  }

  /** The agent as the task's shell finds it, which need not be the supervisor's. */
  located(agent: AgentChoice): AgentChoice {
    if ('command' in agent) return agent;
    return { ...agent, bin: findProgram(agent.bin, shellOf(this.ws, this.task)) ?? agent.bin };
  }

  /** A file among the evidence of the pass in progress. */
  passFile(name: string): string {
    const { task } = this;
    return evidenceFile(this.ws.board, task, `pass-${task.passes + 1}`, name);
  }

  /** Lists a log of this pass for `lanes logs`. A `fresh` one drops what an interrupted try left in it. */
  passLog(name: string, { fresh = false } = {}): string {
    const file = this.passFile(`${name}.log`);
    if (fresh) rmSync(file, { force: true });
    return listLog(this.ws.board, this.key, `pass ${this.task.passes + 1}: ${name}`, file);
  }

  update(patch: Partial<Task>): Task {
    return this.ws.board.update(this.key, patch);
  }

  enter(phase: Phase, activity: string | null = null): void {
    this.update({ phase, activity });
  }

  tell(type: 'pass' | 'note' | 'warning', text: string): void {
    this.ws.board.emit({ type, task: this.task.id, text });
  }
}
