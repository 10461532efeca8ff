import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { type SandboxOptions, sandbox } from '../../support/sandbox.ts';

/** Plays the script of the task and role, after noting the call and keeping its prompt. */
const AGENT = `
echo "$LANES_TASK $LANES_ROLE $LANES_PASS \${LANES_SESSION:-new}" >> "$NOTES/calls"
CALL=$(grep -c "^$LANES_TASK $LANES_ROLE " "$NOTES/calls")
cat > "$NOTES/$LANES_TASK.$LANES_ROLE.$CALL.md"
result() { printf '%s' "$1" > "$LANES_RESULT_FILE"; }
work() { mkdir -p "$LANES_TASK"; echo "\${1:-$CALL}" > "$LANES_TASK/file"; }
. "$NOTES/$LANES_TASK.$LANES_ROLE.sh"`;

export const APPROVE = `result '{"verdict":"approve"}'`;

/** A task's keys, with the scripts of its agent (`does`) and its reviewer (`reviews`). */
type Scripted = { does?: string; reviews?: string; [key: string]: unknown };

export type Project = ReturnType<typeof project>;

/**
 * A repository whose tasks each own the folder of their id, and are done by shell scripts. A script has `$CALL` (its
 * nth call), `$NOTES` (a folder outside git), `work [text]` (writes `<id>/file`) and `result <json>`.
 */
export function project(tasks: Record<string, Scripted>, { settings, ...options }: SandboxOptions = {}) {
  const box = sandbox(options);
  const notes = join(box.dir, 'notes');
  box.env.NOTES = notes;
  box.write(join(notes, 'calls'), '');
  const command = box.agent(AGENT);
  box.settings({ agent: 'bot', agents: { bot: { command }, other: { command } }, verify: 'true', ...settings });

  const script = (id: string, text: string, role = 'execute') => box.write(join(notes, `${id}.${role}.sh`), text);
  const specs = Object.entries(tasks).map(([id, { does = 'work', reviews, ...keys }]) => {
    script(id, does, keys.readOnly ? 'read' : 'execute');
    if (reviews) script(id, reviews, 'review');
    const review = reviews ? { review: { agent: 'other' } } : {};
    return { id, paths: `${id}/`, ...(keys.run ? {} : { prompt: `Do ${id}.` }), ...review, ...keys };
  });
  const file = box.tasks(specs);
  const note = (name: string) => box.read(join(notes, name));
  const lines = (name: string) => note(name).split('\n').filter(Boolean);

  return {
    ...box,
    file,
    script,
    note,
    lines,
    hasNote: (name: string) => box.exists(join(notes, name)),
    run: (...flags: string[]) => box.lanes('run', file, ...flags),
    /** A task's calls, each as `<role> <pass> <session that it resumed, or new>`. */
    calls: (id: string) =>
      lines('calls').flatMap((call) => (call.startsWith(`${id} `) ? call.slice(id.length + 1) : [])),
    prompt: (id: string, call: number, role = 'execute') => note(`${id}.${role}.${call}.md`),
    byId: async () => Object.fromEntries((await box.status()).tasks.map((task) => [task.id, task])),
    /** What a lane's branch changes, as `<status> <path>`. */
    changes: (id: string) =>
      box
        .git('-c', 'core.quotePath=true', 'diff', '--name-status', '--no-renames', `main...lanes/${id}`)
        .replaceAll('\t', ' ')
        .split('\n')
        .filter(Boolean),
  };
}

/** One run that the tests of a file or group all look at. */
export function sharedRun(tasks: Record<string, Scripted>, options: SandboxOptions = {}, ...flags: string[]) {
  const shared = {} as {
    box: Project;
    run: Awaited<ReturnType<Project['run']>>;
    tasks: Awaited<ReturnType<Project['byId']>>;
  };
  beforeAll(async () => {
    shared.box = project(tasks, { ...options, manual: true });
    shared.run = await shared.box.run(...flags);
    shared.tasks = await shared.box.byId();
  });
  afterAll(() => shared.box.dispose());
  return shared;
}
