import { act } from '../api/act.ts';
import { addTasks } from '../api/add.ts';
import { finishLane } from '../api/by-hand.ts';
import { claimFor } from '../api/claim.ts';
import { clearUpAfterCrash } from '../api/look.ts';
import { type MergeOptions, mergeLanes } from '../api/merge.ts';
import { retryTasks } from '../api/retry.ts';
import { askForRun, ensureSupervisor, steerRun } from '../api/run.ts';
import { runInLane } from '../api/shell.ts';
import { dropTask, stopRun, stopTask } from '../api/stop.ts';
import type { TaskFlags } from '../config/from-flags.ts';
import { literalPattern } from '../domain/paths/normalize.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { notifyDesktop } from '../exec/platform.ts';
import { currentRun } from '../store/runs.ts';
import { messageOf } from '../support/errors.ts';
import { listSome, plural, printable } from '../support/text.ts';
import { confirm } from './input/prompt.ts';
import { hasLiveRun, reloadSettings } from './model/board.ts';
import type { Cockpit, Message } from './model/cockpit.ts';
import { taskCounts } from './model/summary.ts';

/** A task as it was typed into the view. A prompt that starts with `$ ` is a command. */
interface NewTask {
  id: string;
  paths: string[];
  prompt: string;
  check: string;
}

type Outcome = [text: string, tone: Message['tone']];

/** Everything that the view does to the project. Each operation runs in the background and reports its result. */
export class Operations {
  /** The operations that are under way, each with the words that describe it. */
  readonly pending = new Map<Promise<void>, string>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly cockpit: Cockpit,
    /** Gives the terminal to a program for as long as it runs. */
    private readonly suspendView: (greeting: string, program: () => Promise<unknown>) => Promise<void>,
  ) {}

  merge(options: MergeOptions): void {
    this.perform(`Merging ${listSome(options.ids) || 'the ready lanes'}`, async (ws) => {
      const { results } = await mergeLanes(ws, options, this.stopping.signal);
      const failure = results.find(({ outcome }) => outcome !== 'landed');
      if (failure) return [`${failure.id} did not land. ${failure.message}`, 'bad'];
      if (results.length === 0) return ['Nothing landed. An unverified lane lands only by itself, with m.', 'bad'];
      return [`Landed ${listSome(results.map(({ id }) => id))}.`, 'good'];
    });
  }

  confirmMergeWithCollisions(id: string, files: string[]): void {
    const question = `Merge ${id} despite its collisions on ${listSome(files, 2)}?`;
    this.cockpit.prompt = confirm(question, () => this.merge({ ids: [id], acceptCollisions: true }));
  }

  confirmMergeAll(): void {
    const question = `Merge ${plural(this.cockpit.snapshot.queue.length, 'ready lane')}?`;
    this.cockpit.prompt = confirm(question, () => this.merge({ ids: [], all: true }));
  }

  retry(id: string, note: string | undefined): void {
    this.perform(`Retrying ${id}`, async (ws) => {
      if (!retryTasks(ws, [id], { note }).isTakenUp) await startRun(ws, [id]);
      return [`${id} is queued again, with its work.`, 'good'];
    });
  }

  finish(id: string): void {
    this.perform(`Verifying ${id}`, async (ws) => {
      const { state, detail } = await finishLane(ws, id, this.stopping.signal);
      return state === 'ready'
        ? [`${id} is ready.`, 'good']
        : [`${id} is not ready. ${detail?.split('\n', 1)[0] ?? ''}`, 'bad'];
    });
  }

  stop(id: string): void {
    this.perform(`Stopping ${id}`, async (ws) => [`${id} is ${(await stopTask(ws, id)).state}.`, 'good']);
  }

  drop(id: string): void {
    this.perform(`Dropping ${id}`, async (ws) => [`${id} is ${(await dropTask(ws, id)).state}.`, 'good']);
  }

  claim(id: string, files: string[]): void {
    this.perform(`Claiming for ${id}`, async (ws) => {
      await claimFor(ws, id, files.map(literalPattern));
      return [`${id} may now touch ${listSome(files, 3)}.`, 'good'];
    });
  }

  add({ id, paths, prompt, check }: NewTask, onRefused: () => void): void {
    const { cockpit } = this;
    const flags: TaskFlags = {
      paths: paths.length > 0 ? paths : undefined,
      ...(prompt.startsWith('$ ') ? { run: prompt.slice(2) } : { prompt }),
      verify: check ? [check] : undefined,
    };
    const add = async (ws: Workspace): Promise<Outcome> => {
      const { specFromFlags } = await import('../config/from-flags.ts');
      const tasks = [{ spec: specFromFlags(id, flags, ws.repo.checkout) }];
      const { warnings } = await addTasks(ws, { tasks });
      cockpit.refresh();
      cockpit.list.select(id);
      const willRun = hasLiveRun(cockpit.snapshot) && currentRun(ws.board)?.adopt;
      if (!willRun) cockpit.prompt ??= confirm(`Run ${id} now?`, () => this.run([id]));
      return [[`Added ${id}.`, ...warnings].join(' '), warnings.length > 0 ? 'bad' : 'good'];
    };
    this.perform(`Adding ${id}`, add, onRefused);
  }

  confirmRun(): void {
    const { waiting } = taskCounts(this.cockpit.snapshot);
    this.cockpit.prompt = confirm(`Run ${plural(waiting, 'waiting task')}?`, () => this.run(null));
  }

  /** Starts a run of these tasks, or of the whole board when given null. */
  private run(only: string[] | null): void {
    this.perform('Starting the run', async (ws) => {
      await startRun(ws, only);
      return ['The run is under way.', 'good'];
    });
  }

  /** Cleans up after a supervisor that died, and then restarts its run, ends it, or leaves it to the user. */
  recover(then: 'restart' | 'end' | 'leave'): void {
    this.perform('The supervisor died. Saving its lanes', async (ws) => {
      if (then === 'end') await stopRun(ws);
      if (then === 'restart') await ensureSupervisor(ws);
      const next = { restart: 'Another has taken over.', end: 'The run is stopped.', leave: 'R starts another.' };
      return [`The supervisor died, and all work is kept. ${next[then]}`, 'bad'];
    });
  }

  /** Frees what a command held when it died, so that its lane does not look busy for ever. */
  cleanUp(): void {
    this.track('Cleaning up after a command that died', clearUpAfterCrash(this.cockpit.project));
  }

  shell(id: string): void {
    const { cockpit } = this;
    const open = (): Promise<number> => runInLane(cockpit.project, id, [process.env.SHELL || '/bin/sh']);
    const session = this.suspendView(`A shell in the lane ${printable(id)}. \`exit\` goes back to the view.`, open);
    this.track(`In ${id}`, session);
  }

  togglePause(): void {
    const paused = this.cockpit.snapshot.run?.status !== 'paused';
    steerRun(this.cockpit.project, { paused });
    this.cockpit.refresh();
    this.cockpit.say(paused ? 'Paused: running lanes go on, and no other starts.' : 'Lanes start again.');
  }

  changeWidth(by: number): void {
    const { cockpit } = this;
    const wanted = cockpit.snapshot.parallel + by;
    steerRun(cockpit.project, { parallel: Math.max(1, wanted) });
    cockpit.refresh();
    const { parallel, limit } = cockpit.snapshot;
    if (parallel < wanted) cockpit.say(`${limit} in lanes.yaml keeps the width at ${parallel}.`);
  }

  /** Tells the user that lanes need them, in the way that the `notify` setting asks for. */
  notify(news: string[]): void {
    const { notify } = this.cockpit.project.settings;
    if (notify === 'bell') process.stdout.write('\x07');
    if (notify === 'desktop') notifyDesktop('Laneway needs you', printable(listSome(news, 3)));
  }

  /** Stops merges and checks at the next safe point. Their lanes stay as they were. */
  abort(): void {
    this.stopping.abort();
  }

  async settled(): Promise<void> {
    while (this.pending.size > 0) await Promise.all(this.pending.keys());
  }

  private perform(label: string, action: (ws: Workspace) => Promise<Outcome>, onRefused?: () => void): void {
    const { cockpit } = this;
    // As a command does when it starts, each operation reads the settings.
    const work = reloadSettings(cockpit.project).then(async () => cockpit.say(...(await act(cockpit.project, action))));
    this.track(label, work, onRefused);
  }

  private track(label: string, work: Promise<void>, onRefused?: () => void): void {
    const done: Promise<void> = work
      .catch((error: unknown) => {
        onRefused?.();
        this.cockpit.say(this.stopping.signal.aborted ? `${label} was stopped.` : messageOf(error), 'bad');
      })
      .finally(() => {
        this.pending.delete(done);
        this.cockpit.changed();
      });
    this.pending.set(done, label);
    this.cockpit.changed();
  }
}

async function startRun(ws: Workspace, only: string[] | null): Promise<void> {
  await askForRun(ws, null, { only, merge: false, allowUnverified: false });
  await ensureSupervisor(ws);
}
