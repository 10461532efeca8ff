import type { Command } from './command.ts';

export interface Entry {
  /** The name, then the positional arguments as yargs writes them. */
  usage: string;
  /** False hides it from the help. */
  summary: string | false;
  /** Set where only the user may run it. It finishes the sentence "A lane cannot …". */
  notForLanes?: string;
}

/** Each has a file of its name under commands/. */
export const COMMANDS: Entry[] = [
  { usage: 'init', summary: 'Write a lanes.yaml for this repository', notForLanes: 'write the settings' },
  { usage: 'add [id]', summary: 'Put a task, or a file of tasks, on the board' },
  { usage: 'edit <id>', summary: 'Change a task that is not running', notForLanes: 'edit tasks' },
  { usage: 'plan [file]', summary: 'Show who runs together, who waits, and why' },
  { usage: 'run [file]', summary: 'Work the board until nothing more can start' },
  { usage: 'start <id>', summary: 'Add a task, launch its lane and return' },
  { usage: 'open <id>', summary: 'Open a lane to work in by hand', notForLanes: 'open lanes' },
  { usage: 'finish <id>', summary: 'Check a lane worked in by hand, and make it ready', notForLanes: 'finish lanes' },
  { usage: 'claim <id> <paths..>', summary: "Widen a lane's paths, if they are free" },
  { usage: 'watch', summary: 'Show the lanes live', notForLanes: 'open the live view' },
  { usage: 'status', summary: 'List every task' },
  { usage: 'show <id>', summary: 'Show one task, with its passes and proof' },
  { usage: 'logs <id>', summary: "Print a task's logs" },
  { usage: 'diff <id>', summary: 'Print what a task has changed' },
  { usage: 'path <id>', summary: "Print a lane's folder" },
  { usage: 'merge [ids..]', summary: 'Verify ready lanes on the target, and land them', notForLanes: 'land lanes' },
  { usage: 'retry [ids..]', summary: 'Queue failed or cancelled tasks again', notForLanes: 'retry tasks' },
  { usage: 'stop [ids..]', summary: 'Cancel lanes, or end the run', notForLanes: 'stop lanes' },
  { usage: 'wait [ids..]', summary: 'Wait until lanes, or the run, end or need you' },
  { usage: 'drop <ids..>', summary: 'Give tasks up, saving their work', notForLanes: 'drop lanes' },
  { usage: 'revert <id>', summary: 'Take a landed task back out', notForLanes: 'revert tasks' },
  { usage: 'report', summary: 'Sum up the last run' },
  { usage: 'why <place>', summary: 'Show the task and proof behind file or file:line' },
  { usage: 'clean', summary: 'Free the disk space that Laneway no longer needs', notForLanes: 'clean up' },
  { usage: 'split [goal]', summary: 'Have an agent propose tasks with paths' },
  { usage: 'doctor', summary: 'Check the set-up, and give the fix for each finding' },
  { usage: 'git-changes', summary: "Accept or undo changes to git's settings during a run" },
  { usage: 'demo', summary: 'See it work on a scratch repository, with a scripted agent' },
  { usage: 'completion [shell]', summary: 'Print the completion script for bash or zsh' },
  { usage: 'supervise', summary: false },
];

export const nameOf = ({ usage }: Entry): string => usage.split(' ')[0] ?? usage;

/** Only the command that runs is loaded, which keeps start-up quick. */
export async function loadCommand(entry: Entry): Promise<Command> {
  const file: { default: Command } = await import(`./commands/${nameOf(entry)}.ts`);
  return file.default;
}
