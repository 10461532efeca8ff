import { reportsCost } from '../agents/adapters.ts';
import { executorOf, reviewerOf } from '../domain/choices.ts';
import { membersOf } from '../domain/groups.ts';
import { waitsOf } from '../domain/plan/admit.ts';
import { costliestPattern } from '../domain/plan/advice.ts';
import { type Forecast, forecast } from '../domain/plan/forecast.ts';
import { manualStepWarnings, type PreflightAnswer, preflight, recoveries } from '../domain/plan/preflight.ts';
import type { PlanInput, Wait } from '../domain/plan/types.ts';
import { isFinished, isIn } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { heldByColleagues, type Project, planInput, targetForNewTasks } from '../engine/project.ts';
import { readHolds } from '../engine/remote/holds.ts';
import type { Workspace } from '../engine/workspace.ts';
import { currentRun } from '../store/runs.ts';
import { LanesError } from '../support/errors.ts';
import { pathWarningsOf, previewAdding } from './add.ts';
import { findBlindChecks } from './doctor/blind-checks.ts';
import { findLeaks } from './doctor/leaks.ts';
import { type Incoming, resolveIncoming } from './incoming.ts';

export interface Preflight {
  preflight: PreflightAnswer[];
  warnings: string[];
}

export interface Plan extends Forecast, Preflight {
  target: string;
  recovery: ReturnType<typeof recoveries>;
  costliest: ReturnType<typeof costliestPattern>;
  /** The groups that `each` made, with their tasks that have not started. */
  groups: { id: string; tasks: string[] }[];
  /** The tasks that are in no wave, because they wait for a pull request or for a task that needs a person. */
  blocked: { id: string; waitingOn: Wait[] }[];
}

/** Returns the plan for the board as if `incoming` had been added. It changes nothing. */
export async function makePlan(ws: Workspace, incoming: Incoming | null, parallel: number | undefined): Promise<Plan> {
  const target = targetForNewTasks(ws);
  const tree = await ws.branches.files(target);
  const current = planInput(ws);
  const tasks = incoming ? previewAdding(ws, resolveIncoming(ws, incoming, tree), tree) : current.tasks;
  const unread: string[] = [];
  const holds = await readHolds(ws).catch((error: unknown) => {
    if (!(error instanceof LanesError)) throw error;
    unread.push(`${error.message} Colleagues' pull requests count as they were last read. ${error.fix}`);
    return ws.board.fact('holds');
  });
  const input = {
    ...current,
    holds: heldByColleagues(ws, holds),
    tasks,
    selectAll: true,
    parallel: parallel ?? current.parallel,
    files: () => tree.files(),
  };
  const plan = forecast(input);
  const todo = tasks.filter((task) => isIn(task, 'todo'));
  const inWaves = new Set(plan.waves.flat());
  const left = todo.filter(({ id }) => !inWaves.has(id));
  const waits = left.length > 0 ? waitsOf(input) : undefined;
  const overlapping = new Set(plan.overlaps.flatMap(({ a, b }) => [a, b]));
  const suspects = plan.moreOverlaps ? tasks : tasks.filter(({ id }) => overlapping.has(id));
  return {
    ...plan,
    target,
    groups: [...membersOf(todo)].map(([id, members]) => ({ id, tasks: members.map((task) => task.id) })),
    preflight: preflight(input),
    recovery: recoveries(ws.settings),
    costliest: costliestPattern({ ...input, tasks: suspects }, tree),
    blocked: left.map(({ id }) => ({ id, waitingOn: waits?.get(id) ?? [] })),
    warnings: [
      ...unread,
      ...pathWarningsOf(todo, tree),
      ...unenforcedBudgetWarnings(input, ws.settings.budget ?? null),
      ...unreliableCheckWarnings(ws, input),
    ],
  };
}

/** Returns the summary and warnings that a run shows before it spends anything. */
export function preflightOfRun(project: Project): Preflight {
  const input = planInput(project);
  const budget = currentRun(project.board)?.budget ?? null;
  return {
    preflight: preflight(input),
    warnings: [
      ...manualStepWarnings(input),
      ...unenforcedBudgetWarnings(input, budget),
      ...unreliableCheckWarnings(project, input),
    ],
  };
}

/** Returns warnings about anything that could let a check pass without testing the lane's own work. */
function unreliableCheckWarnings(project: Project, { tasks, selectAll }: PlanInput<Task>): string[] {
  const specs = tasks.filter((task) => !isFinished(task) && (selectAll || task.selection)).map(({ spec }) => spec);
  return [...findLeaks(project), ...findBlindChecks(project, specs)].map(({ message, fix }) => `${message} ${fix}`);
}

function unenforcedBudgetWarnings({ tasks, settings, selectAll }: PlanInput<Task>, runBudget: number | null): string[] {
  const budgeted = tasks.filter(
    ({ status, selection, spec }) => status.is === 'todo' && (selectAll || selection) && (runBudget ?? spec.budget),
  );
  const agents = budgeted.flatMap(({ spec }) =>
    [executorOf(spec, settings) ?? [], reviewerOf(spec, settings) ?? []].flat(),
  );
  return [...new Map(agents.map((agent) => [agent.name, reportsCost(agent)]))].flatMap(([name, reports]) => {
    if (reports === 'yes') return [];
    const when = reports === 'no' ? 'reports no cost, so' : 'may report no cost, and then';
    return `The agent ${name} ${when} the budget cannot bind it. Its passes and time-outs still do.`;
  });
}
