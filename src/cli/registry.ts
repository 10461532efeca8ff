import type { Command } from './command.ts';

export interface CommandEntry {
  /** The name, then the positional arguments as yargs writes them. */
  command: string;
  /** False hides it from the help. */
  describe: string | false;
  /**
   * Set if only the user may run the command, and so the tool and the client's method of the same name. It finishes the
   * sentence "A lane cannot …".
   */
  notForLanes?: string;
  /** Whether it accepts words after `--`. */
  takesRest?: boolean;
}

/** Each has a file of its name under commands/. */
export const COMMANDS: CommandEntry[] = [
  { command: 'init', describe: 'Write a lanes.yaml for this repository', notForLanes: 'write the settings' },
  { command: 'add [id]', describe: 'Put a task, or a file of tasks, on the board' },
  { command: 'edit <id>', describe: 'Change a task that is not running', notForLanes: 'edit tasks' },
  { command: 'plan [file]', describe: 'Show which tasks run together, which wait, and why' },
  { command: 'run [file]', describe: 'Run tasks until no more can start' },
  { command: 'start <id>', describe: 'Add a task, launch its lane and return' },
  { command: 'open <id>', describe: 'Open a lane to work in by hand', notForLanes: 'open lanes', takesRest: true },
  {
    command: 'finish <id>',
    describe: 'Check a lane worked in by hand, and make it ready',
    notForLanes: 'finish lanes',
  },
  { command: 'claim <id> <paths..>', describe: "Widen a lane's paths, if they are free" },
  { command: 'watch', describe: 'Show the lanes live', notForLanes: 'open the live view' },
  { command: 'status', describe: 'List every task' },
  { command: 'show <id>', describe: 'Show one task, with its passes and proof' },
  { command: 'logs <id>', describe: "Print a task's logs" },
  { command: 'diff <id>', describe: 'Print what a task has changed' },
  { command: 'path <id>', describe: "Print a lane's folder" },
  { command: 'merge [ids..]', describe: 'Verify ready lanes on the target, and land them', notForLanes: 'land lanes' },
  { command: 'submit [ids..]', describe: 'Open or update a pull request for ready lanes', notForLanes: 'submit lanes' },
  {
    command: 'sync',
    describe: 'Fetch, and follow the pull requests of submitted lanes',
    notForLanes: 'follow pull requests',
  },
  { command: 'retry [ids..]', describe: 'Queue failed or cancelled tasks again', notForLanes: 'retry tasks' },
  {
    command: 'answer <id> [text..]',
    describe: "Answer a lane's question, and queue it",
    notForLanes: 'answer questions',
    takesRest: true,
  },
  {
    command: 'tell <id> [text..]',
    describe: 'Give a running agent new guidance',
    notForLanes: 'guide lanes',
    takesRest: true,
  },
  {
    command: 'attach <id>',
    describe: "Open a lane's conversation in its agent's own interface",
    notForLanes: 'attach to lanes',
  },
  { command: 'stop [ids..]', describe: 'Cancel lanes, or end the run', notForLanes: 'stop lanes' },
  { command: 'wait [ids..]', describe: 'Wait until lanes, or the run, end or need you' },
  { command: 'drop <ids..>', describe: 'Abandon tasks, and save their work', notForLanes: 'drop lanes' },
  { command: 'revert <id>', describe: 'Undo a task that has landed', notForLanes: 'revert tasks' },
  { command: 'report', describe: 'Say what needs you, what landed and what it cost' },
  { command: 'why <place>', describe: 'Show the task and proof behind file or file:line' },
  { command: 'clean', describe: 'Free the disk space that Laneway no longer needs', notForLanes: 'clean up' },
  { command: 'split [goal]', describe: 'Have an agent propose tasks with paths' },
  { command: 'doctor', describe: 'Check the set-up, and give the fix for each finding' },
  { command: 'git-changes', describe: "Accept or undo changes to git's settings during a run" },
  { command: 'mcp', describe: 'Serve your own agent with tools, over MCP on stdio' },
  { command: 'worker', describe: 'Run passes and checks for other machines', notForLanes: 'start workers' },
  { command: 'demo', describe: 'See it work on a scratch repository, with a scripted agent' },
  { command: 'completion [shell]', describe: 'Print the completion script for bash or zsh' },
  { command: 'supervise', describe: false },
  { command: 'watchdog <token>', describe: false },
  { command: 'call <operation>', describe: false },
];

export const nameOf = ({ command }: CommandEntry): string => command.split(' ')[0] ?? command;

export type LoadedCommand = CommandEntry & Command;

/** Loads one command, so that start-up does not evaluate the libraries that only other commands use. */
export async function loadCommand(name: string | undefined): Promise<LoadedCommand | undefined> {
  const entry = COMMANDS.find((each) => nameOf(each) === name);
  if (!entry) return undefined;
  const file: { default: Command } = await import(`./commands/${nameOf(entry)}.ts`);
  return { ...entry, ...file.default };
}

/** The names of a command's positional arguments, in order. */
export function positionalsOf({ command }: CommandEntry): string[] {
  return command.match(/(?<=[<[])\w+/g) ?? [];
}
