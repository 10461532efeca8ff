import { didYouMean } from './suggest.ts';
import { formatCost, formatList, oneLine, plural, shellQuote, trimMiddle } from './text.ts';

// The wording of every error, by its code. The other layers raise a code with the facts, and decide by code alone.

/** The process exit codes. Where several apply, the first in this list wins. */
export const EXIT = { stopped: 130, usage: 2, limit: 4, stalled: 3, failed: 1, waiting: 5, done: 0 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** The cause, what the user should do next, and the exit code, which is `usage` if it is left out. */
export type Wording = readonly [message: string, fix: string, exitCode?: ExitCode];

type Facts<Name extends string> = Record<Name, string>;

const lanes = (command: string, id: string): string => `lanes ${command} ${shellQuote(id)}`;

/** A reader of input knows best what is wrong at the place where it stopped, so these bring their own words. */
const asGiven = ({ message, fix }: Facts<'message' | 'fix'>): Wording => [message, fix];

const INPUT = {
  usage: asGiven,
  'invalid-input': asGiven,
  'no-such-task': ({ id, known }: { id: string; known: string[] }) => [
    `There is no task "${oneLine(id, 80)}".${didYouMean(id, known)}`,
    known.length > 0 ? 'Run `lanes status` to list them.' : 'Add one with `lanes add`.',
  ],
  'is-a-group': ({ group, members }: { group: string; members: string[] }) => [
    `${group} is a group, and this takes one task.`,
    `Name one of ${formatList(members, 3)}. To change them all, edit their file and add it again.`,
  ],
  'no-fitting-member': ({ group, states }: { group: string; states: string[] }) => [
    `That applies to no task of the group ${group}. They are ${formatList([...new Set(states)])}.`,
    'Run `lanes status` to list them, and name one by its id.',
  ],
  'no-such-run': ({ run, last }: { run: number; last: number | null }) =>
    last === null
      ? ['The board has had no run yet.', 'Run `lanes report --all` for its tasks.']
      : [`There is no run ${run}.`, `The last one is \`lanes report --run ${last}\`.`],
  'no-such-agent': ({ name, known }: { name: string; known: string[] }) => [
    `There is no agent named "${oneLine(name, 60)}".${didYouMean(name, known)}`,
    `Use one of ${known.join(', ')}, or define it under "agents" in lanes.yaml.`,
  ],
  'not-on-target': ({ file, line, target }: Facts<'file' | 'target'> & { line: number | null }) => [
    line === null ? `${file} is not a file on ${target}.` : `${file} has no line ${line} on ${target}.`,
    'Name a file that has landed, and a line of it if you like: `lanes why src/app.ts:12`.',
  ],
  'settings-exist': ({ file }: Facts<'file'>) => [
    `${file} is already there.`,
    'Edit it, or replace it with `lanes init --force`.',
  ],
  'nothing-to-split': () => [
    'No task in that list lacks paths, so there is nothing to fill in.',
    'Run `lanes plan <file>` to see how it would run.',
  ],
  'split-failed': (facts: Facts<'cause' | 'logs'> & { costUsd: number | null; exitCode: ExitCode }) => [
    `No task file was written. ${facts.cause} Cost: ${formatCost(facts.costUsd)}.`,
    `The prompts and answers are in ${facts.logs}. Try again, perhaps with another --agent, --rounds or --budget.`,
    facts.exitCode,
  ],
} satisfies Messages;

const NOT_ALLOWED = {
  merge: 'only a ready lane can land',
  finish: 'only an open, ready, failed or cancelled lane that has work can be finished',
  retry: 'only a failed or cancelled task is retried, or with --note or --fresh a ready or open one',
  'retry-fresh': 'only a failed, cancelled, ready or open task can start over',
  'retry-with-note': 'only a failed, cancelled, ready or open task can be retried with a note',
  answer: 'it has asked nothing',
  tell: "only an agent's task that is running or waiting can be told something",
  comment: "only an agent's unfinished lane can act on comments",
  'read-only': 'it is read-only, and has no change to work on or land',
  open: 'it cannot be opened',
  edit: 'it cannot be edited',
  claim: 'it has no use for more paths',
  shell: 'it has no folder',
  stop: 'there is nothing to stop',
  drop: 'it cannot be dropped',
  revert: 'only a merged task can be reverted',
  diff: 'it has changed nothing yet',
  'stop-revert': 'only Ctrl-C in its `lanes revert` stops that',
  'drop-merged': '`lanes revert` takes it back out',
  'revert-lost': 'its commit has been taken off the target by hand',
};

export type Attempt = keyof typeof NOT_ALLOWED;

const TASKS = {
  'not-the-version-seen': ({ id }: Facts<'id'>) => [
    `The diff that you saw of ${id} is not the one that passed its checks.`,
    `Read it again. If you have edited it, check it with \`${lanes('finish', id)}\`.`,
  ],
  'no-comments': ({ id }: Facts<'id'>) => [`${id} has no unsent comment.`, 'Write one with C in `lanes watch`.'],
  'wrong-state': ({ id, state, attempt, next }: Facts<'id' | 'state'> & { attempt: Attempt; next: string[] }) => [
    `${id} is ${state}: ${NOT_ALLOWED[attempt]}.`,
    `Run \`${next.join('` or `')}\`.`,
  ],
  'task-exists': ({ id, state }: Facts<'id' | 'state'>) => [
    `The task ${id} is already on the board, and is ${state}.`,
    `Choose another id, or change it with \`${lanes('edit', id)}\`.`,
  ],
  'no-prompt': ({ id }: Facts<'id'>) => [
    `${id} was opened by hand, and has no prompt for an agent.`,
    `Go on with \`${lanes('open', id)}\`, or hand it over with \`${lanes('retry', id)} --note <what to do>\`.`,
  ],
  'no-conversation': ({ id, why }: Facts<'id' | 'why'>) => [
    `${id} has no conversation to attach to: ${why}.`,
    `Work in its folder with \`${lanes('open', id)}\`, or guide its agent with \`${lanes('tell', id)} <text>\`.`,
  ],
  'mid-rebase': ({ id, worktree }: Facts<'id' | 'worktree'>) => [
    `${id} is in the middle of a rebase, so its files hold only a part of its work.`,
    `Run \`git rebase --continue\` or \`git rebase --abort\` in ${worktree}, then finish it.`,
  ],
  'dependency-not-landed': ({ id, earlier, state, command }: Facts<'id' | 'earlier' | 'state' | 'command'>) => [
    `${id} comes after ${earlier}, which is ${state}.`,
    `Land that first, or change the order with \`${command}\`.`,
    EXIT.waiting,
  ],
  'review-limit': ({ limit }: { limit: number }) => [
    `limits.review allows ${plural(limit, 'lane')} to be running, open or ready, and no more.`,
    'Land one first (`lanes status` lists them), or raise the limit in lanes.yaml.',
    EXIT.waiting,
  ],
  'user-only': ({ task, action }: Facts<'task' | 'action'>) => [
    `This command comes from the lane ${task}, and a lane cannot ${action}.`,
    'Go on with the task, and say in your answer what the user needs to do.',
  ],
} satisfies Messages;

function howToFree(id: string, state: string): string {
  if (state === 'merged') return 'Try again once its revert has ended.';
  if (state === 'submitted') return 'Try again once its pull request is merged, and `lanes sync` has seen that.';
  const first = state === 'ready' ? '' : `${lanes(state === 'open' ? 'finish' : 'wait', id)} && `;
  return `Try again once that has landed (\`${first}${lanes('merge', id)}\`), or free it with \`${lanes('stop', id)}\`.`;
}

const PATHS = {
  'paths-held': (facts: Facts<'path' | 'holder' | 'state'> & { byAgent: boolean; waits: boolean }) => {
    const { path, holder, state, byAgent, waits } = facts;
    const forAgent = waits
      ? 'Leave that file alone, do what you can without it, and stop. You are called again once it is yours.'
      : 'Leave that file alone, and say in your answer what needs to change there.';
    return [`${path} is held by the lane ${holder}.`, byAgent ? forAgent : howToFree(holder, state), EXIT.waiting];
  },
  'paths-too-narrow': ({ id, outside }: { id: string; outside: string[] }) => [
    `${id} is ready, and has changed what these paths leave out: ${formatList(outside)}.`,
    `Name that too, or first send the lane back with \`${lanes('retry', id)} --note <text>\`.`,
  ],
  'claim-excludes': ({ pattern }: Facts<'pattern'>) => [
    `"${oneLine(pattern, 60)}" takes paths out, and a claim only adds them.`,
    'Claim just the paths that are meant.',
  ],
  'claim-settings': () => ['A lane cannot claim lanes.yaml.', 'A person can, from outside the lane.'],
  'claim-protected': ({ id, path, byAgent }: Facts<'id' | 'path'> & { byAgent: boolean }) => [
    `${path} is protected in lanes.yaml, so no claim gives it to a lane.`,
    byAgent
      ? 'Leave it alone, and say in your answer what the user needs to change there.'
      : `Declare it with \`${lanes('edit', id)} --paths <all its paths>\`.`,
  ],
  'claim-unanswered': () => [
    'The board cannot be written from here, and no run answered the claim.',
    'Run `lanes claim` outside the sandbox.',
    EXIT.failed,
  ],
} satisfies Messages;

const LANDINGS = {
  'landing-unsettled': ({ id, kind, target, remote }: Facts<'id' | 'kind' | 'target'> & { remote?: string }) => [
    `Git could not tell whether the ${kind} of ${id} reached ${target}${remote ? ` on ${remote}` : ''}.`,
    `Fix what \`git ${remote ? `fetch ${remote}` : `log ${shellQuote(target)}`}\` reports, then run \`${lanes(kind, id)}\`.`,
    EXIT.failed,
  ],
  'landing-not-on-target': ({ id, commit, target }: Facts<'id' | 'commit' | 'target'>) => [
    `${id} landed as ${commit}, which is not on ${target}.`,
    'Find its commit with `git log`, and use `git revert`.',
  ],
  'landing-pruned': ({ id, commit, carrier }: Facts<'id' | 'commit' | 'carrier'>) => [
    `${id} landed as ${commit}, which git no longer has.`,
    `Use git on the commit that has its change now: \`git show ${carrier}\`.`,
  ],
  'id-reused': ({ id, state }: Facts<'id' | 'state'>) => [
    `${id} is ${state}: what landed under this id was an earlier task.`,
    `To revert that one, first give this one up with \`${lanes('drop', id)}\`.`,
  ],
  'inside-merge': () => [
    'A `merged` hook cannot merge or revert: the landing that runs it still has the merge stage.',
    'Put the check under `verify`, which runs before the target moves, or use the `runEnd` hook.',
  ],
} satisfies Messages;

const PROCESSES = {
  'no-run': () => ['No run is under way.', 'Start one with `lanes run`.'],
  'no-such-call': ({ call }: { call: number }) => [
    `This server has no call ${call}. It may have been restarted since.`,
    'Call `status` or `wait` to see where the tasks stand.',
  ],
  'supervisor-failed': ({ output }: Facts<'output'>) => [
    `The supervisor did not start: ${output}`,
    'Run `lanes doctor`.',
    EXIT.failed,
  ],
  'lease-lost': ({ id }: { id: string | null }) => [
    `Another process has taken ${id ?? 'this run'} over.`,
    'Run `lanes status` to see where the tasks stand.',
    EXIT.failed,
  ],
  'not-released': ({ id, pid, isSupervisor }: { id: string; pid: number; isSupervisor: boolean }) => [
    `Process ${pid} has not released ${id}, though its agent and checks have been ended.`,
    `It will if it goes on. To end that process and keep all work, run \`${isSupervisor ? 'lanes stop --all' : `kill -KILL ${pid}`}\`.`,
    EXIT.failed,
  ],
  'other-container': ({ pid }: { pid: number }) => [
    `Process ${pid} does not answer, and runs in another container, or outside this one.`,
    'Run `lanes stop --all` where that process runs.',
    EXIT.failed,
  ],
  'agent-not-installed': ({ name, bin, problem, install }: Facts<'name' | 'bin' | 'problem' | 'install'>) => [
    `The agent ${name} is not installed: ${bin} ${problem}.`,
    `Install it with \`${install}\`, or set agents.${name}.bin in lanes.yaml to its full path.`,
  ],
  'program-not-started': ({ program, cause, cwd }: Facts<'program' | 'cause' | 'cwd'>) => [
    `${program} could not be started: ${cause}.`,
    `Check its name. The lane is in ${cwd}.`,
  ],
  'no-free-ports': ({ count, first, last }: Record<'count' | 'first' | 'last', number>) => [
    `No ${count} ports in a row are free between ${first} and ${last}.`,
    'Stop the servers that hold them, then run `lanes run` again.',
    EXIT.failed,
  ],
} satisfies Messages;

const OR_WITHOUT = 'To run without one, set `sandbox: off` in lanes.yaml.';

const SANDBOX = {
  'sandbox-unsupported': () => [
    'The sandbox cannot start: it uses bubblewrap, which exists only on Linux.',
    `Set \`sandbox.command\` to a wrapper of your own, as docs/reference/environment.md shows. ${OR_WITHOUT}`,
  ],
  'sandbox-not-installed': () => [
    'The sandbox cannot start: bwrap is not on PATH.',
    `Install bubblewrap, for example with \`sudo apt install bubblewrap\`. ${OR_WITHOUT}`,
  ],
  'sandbox-not-allowed': ({ cause }: Facts<'cause'>) => [
    `The sandbox cannot start: ${cause}.`,
    `Bubblewrap needs user namespaces. On Ubuntu, allow them with an AppArmor profile for bwrap, or with \`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0\`. A container must allow them too. ${OR_WITHOUT}`,
  ],
  'sandbox-failed': ({ cause }: Facts<'cause'>) => [
    `The sandbox cannot start: ${cause}.`,
    `Check the paths under \`sandbox.write\` and \`sandbox.hide\`. ${OR_WITHOUT}`,
  ],
  'sandbox-wrapper-failed': ({ cause }: Facts<'cause'>) => [
    `The sandbox cannot start through \`sandbox.command\`: ${cause}.`,
    `Make the wrapper run its arguments as a command, as docs/reference/environment.md shows. ${OR_WITHOUT}`,
  ],
  'sandbox-write': ({ path, cause }: Facts<'path' | 'cause'>) => [
    `\`sandbox.write\` names ${path}, which does not exist and cannot be created (${cause}).`,
    'Create it, or remove it from lanes.yaml.',
  ],
  'sandbox-worktrees-dir': ({ dir, needed }: Facts<'dir' | 'needed'>) => [
    `The sandbox makes the folder of the worktrees, ${dir}, read-only, and commands need to write to ${needed}.`,
    'Remove `worktrees.dir` from lanes.yaml, or name a folder that holds only worktrees.',
  ],
} satisfies Messages;

interface MissingTarget {
  target: string;
  /** Set when the target names a branch of this remote. */
  remote: string | undefined;
  /** The local branch that was probably meant, and the command that makes it if it does not exist yet. */
  meant?: { branch: string; command?: string };
}

function howToSetTarget({ target, meant }: MissingTarget): string {
  if (!meant) return 'Set `target` in lanes.yaml to one of the branches that `git branch` lists.';
  const { branch, command } = meant;
  const setting = `\`target: ${/^[a-z][\w./-]*$/i.test(branch) ? branch : JSON.stringify(branch)}\` in lanes.yaml`;
  if (!command) return `Set ${setting}.`;
  return `Run \`${command}\`, ${branch === target ? 'or set `target` in lanes.yaml to a local branch' : `and set ${setting}`}.`;
}

const GIT = {
  'git-failed': ({ command, cwd, output }: Facts<'command' | 'cwd' | 'output'>) => [
    `git ${command} failed in ${cwd}: ${trimMiddle(output, 2000)}`,
    'Fix what git reports, then run the command again. `lanes doctor` checks the set-up.',
    EXIT.failed,
  ],
  'git-missing': ({ cause }: Facts<'cause'>) => [
    `Git could not be started: ${cause}.`,
    'Install git 2.38 or later, and check that `git --version` works.',
  ],
  'git-too-old': ({ version }: Facts<'version'>) => [
    `Laneway needs git 2.38 or later, and found ${version}.`,
    'Upgrade git.',
  ],
  'no-repository': ({ cwd }: Facts<'cwd'>) => [
    `${cwd} is not in a git repository.`,
    'Go to one, pass `-C <folder>`, or make one with `git init`.',
  ],
  'repository-unreadable': ({ output }: Facts<'output'>) => [output, 'Fix that, so that `git status` works here.'],
  'no-identity': () => [
    'Git does not know who you are, so Laneway cannot commit.',
    'Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.com`.',
  ],
  'no-commit': () => [
    'This repository has no commit yet.',
    'Make one first: `git add -A && git commit --allow-empty -m "Start"`.',
  ],
  'detached-head': () => [
    'HEAD is detached, so there is no branch to land on.',
    'Run `git switch <branch>`, or set `target` in lanes.yaml.',
  ],
  'no-target': (facts: MissingTarget) => [
    facts.remote
      ? `The target ${facts.target} names a branch of the remote ${facts.remote}, and lanes land on a local branch.`
      : `The target branch ${facts.target} does not exist.`,
    `${howToSetTarget(facts)}${facts.remote ? ' To land on the remote, also set `land: push` or `land: pr`.' : ''}`,
  ],
  'target-is-lane': ({ target, id }: Facts<'target' | 'id'>) => [
    `${target} is the branch of the lane ${id}, and cannot be the target.`,
    'Switch to your own branch, or set `target` in lanes.yaml to it.',
  ],
  'worktrees-dir': ({ dir, why }: Facts<'dir' | 'why'>) => [
    `Worktrees cannot be made in ${dir}: ${why}.`,
    'Set `worktrees.dir` in lanes.yaml to a folder that you may write to.',
  ],
  'undo-failed': ({ name, source, output }: Facts<'name' | 'source' | 'output'>) => [
    `${name} could not be put back in ${source}: ${output}`,
    'Fix that, then run `lanes git-changes --undo`.',
    EXIT.failed,
  ],
} satisfies Messages;

const REMOTE = {
  'no-remote': ({ remote }: Facts<'remote'>) => [
    `This repository has no remote named ${remote}.`,
    `Run \`git remote add ${remote} <address>\`, or set \`remote\` in lanes.yaml to one that \`git remote\` lists.`,
  ],
  'no-remote-branch': ({ remote, branch }: Facts<'remote' | 'branch'>) => [
    `The remote ${remote} has no branch ${branch}.`,
    `Set \`target\` in lanes.yaml to the branch that work should land on, such as \`target: main\`. If that is ${branch}, run \`git push ${remote} ${shellQuote(branch)}\`.`,
  ],
  'remote-unavailable': ({ remote, output, needsLogin }: Facts<'remote' | 'output'> & { needsLogin: boolean }) => [
    `The remote ${remote} ${needsLogin ? 'wants a login' : 'cannot be reached'}: ${output}`,
    needsLogin
      ? "Give git credentials that it need not ask for, or set `forge.kind` in lanes.yaml and the forge's token."
      : `Nothing is lost. Once \`git fetch ${remote}\` works without asking for anything, run the command again.`,
    EXIT.failed,
  ],
  'pull-request-retargeted': ({ id, number, base, target }: Facts<'id' | 'base' | 'target'> & { number: number }) => [
    `Pull request #${number} now goes into ${base}, and ${id} is checked only against ${target}.`,
    `Set its base back to ${target} on the forge.`,
    EXIT.failed,
  ],
  'push-refused': ({ remote, branch, output }: Facts<'remote' | 'branch' | 'output'>) => [
    `The remote ${remote} refused the push to ${branch}: ${output}`,
    'Check that you may push there. For a protected branch, set `land: pr` in lanes.yaml.',
    EXIT.failed,
  ],
  'needs-pull-requests': ({ land }: Facts<'land'>) => [
    `Lanes are submitted only under \`land: pr\`, and this project has \`land: ${land}\`.`,
    'Set `land: pr` in lanes.yaml. For one pull request with what has landed locally, run `lanes submit --landed`.',
  ],
  'needs-local-target': ({ land }: Facts<'land'>) => [
    `--landed is for a local target, and under \`land: ${land}\` what lands is on the remote already.`,
    land === 'pr' ? 'Run `lanes submit --all`.' : 'Run `lanes merge --all`.',
  ],
  'branch-diverged': ({ remote, branch, target }: Facts<'remote' | 'branch' | 'target'>) => [
    `The branch ${branch} on ${remote} has commits that ${target} lacks, and Laneway never pushes by force.`,
    `On ${target}, run \`git pull --no-rebase ${remote} ${shellQuote(branch)}\`, and then this command again.`,
    EXIT.failed,
  ],
  'merged-elsewhere': (facts: Facts<'remote' | 'base' | 'target' | 'head'> & { number: number }) => [
    `${facts.target} still has the commits of pull request #${facts.number}, which the forge has merged as other commits.`,
    `Run \`git rebase --onto ${shellQuote(`${facts.remote}/${facts.base}`)} ${facts.head.slice(0, 12)} ${shellQuote(facts.target)}\`, and then this command again.`,
    EXIT.failed,
  ],
  'merge-not-on-target': ({ id, number, target }: Facts<'id' | 'target'> & { number: number }) => [
    `The forge calls pull request #${number} merged, but its commit is not on ${target}.`,
    `Run \`lanes sync\` again. If it went to another branch, give the task up with \`${lanes('drop', id)}\`.`,
    EXIT.failed,
  ],
  'revert-by-pull-request': ({ id, commit, paths }: Facts<'id' | 'commit'> & { paths: readonly string[] }) => [
    `Under \`land: pr\` the target moves only through pull requests, so ${id} cannot be reverted on it.`,
    `Revert its pull request on the forge, or run \`${lanes('open', `revert-${id}`)}${paths.length > 0 ? ` --paths ${paths.map(shellQuote).join(' ')}` : ''} -- git revert --no-edit ${commit}\`, and finish and submit that lane.`,
  ],
} satisfies Messages;

const FORGE = {
  'forge-read-only': ({ repo, user }: { repo: string; user: string | null }) => [
    `The token${user ? ` of ${user}` : ''} may not write to ${repo}.`,
    'Ask for write access, or use a token that may write contents and pull requests.',
  ],
  'forge-unknown': ({ remote }: Facts<'remote'>) => [
    `The address of the remote ${remote} does not name a repository on a forge.`,
    'Set `forge: { kind: github or gitea, url: <its web address>, repo: <owner/name> }` in lanes.yaml.',
  ],
  'forge-token-missing': ({ kind, url }: Facts<'kind' | 'url'>) => [
    `There is no token for ${url}.`,
    kind === 'github'
      ? 'Run `gh auth login`, or set GH_TOKEN.'
      : 'Set GITEA_TOKEN. If that forge is GitHub, set `forge: { kind: github }` in lanes.yaml.',
  ],
  /** `retryAt` is set when the forge has said how long to stay away. */
  'forge-unavailable': ({ url, cause }: Facts<'url' | 'cause'> & { retryAt: number | null }) => [
    `${url} is not answering: ${cause}.`,
    'Nothing is lost. Run the command again later.',
    EXIT.failed,
  ],
  'forge-refused': ({ url, action, cause }: Facts<'url' | 'action' | 'cause'> & { status: number }) => [
    `${url} refused to ${action}: ${cause}.`,
    'Nothing is lost. Run `lanes doctor` to check the token and its rights.',
    EXIT.failed,
  ],
} satisfies Messages;

const WITHOUT_WORKERS = 'Without `workers` in lanes.yaml, tasks run on the machine that has the board.';

const WORKERS = {
  'temporal-not-installed': ({ packages }: { packages: readonly string[] }) => [
    "Workers need Temporal's SDK, which is not installed with Laneway because of its size.",
    `Run \`npm install --global ${packages.join(' ')}\`. Leave out --global if Laneway is installed in a project.`,
  ],
  'temporal-unavailable': ({ address, cause }: Facts<'address' | 'cause'>) => [
    `The Temporal server at ${address} cannot be used: ${oneLine(cause, 300).replace(/\.$/, '')}.`,
    `Nothing is lost. Check the server and its address, and whether it needs TEMPORAL_TLS, TEMPORAL_API_KEY, or TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH. ${WITHOUT_WORKERS}`,
    EXIT.failed,
  ],
  'no-worker': ({ address, queue }: Facts<'address' | 'queue'>) => [
    `No worker listens to the queue ${queue} at ${address}.`,
    `Nothing is lost. Run \`lanes worker --temporal ${shellQuote(address)} --queue ${queue}\` in a clone. ${WITHOUT_WORKERS}`,
    EXIT.failed,
  ],
  'no-way-to-workers': ({ remote, output }: Facts<'remote' | 'output'>) => [
    `Commits cannot reach the workers, because the remote ${remote} does not answer: ${output}`,
    `Nothing is lost. Once \`git fetch ${remote}\` works without asking for anything, run the command again.`,
    EXIT.failed,
  ],
  'workers-refused': ({ last }: Facts<'last'>) => [
    `No worker could start the job. ${last}`,
    'Fix that on the workers.',
    EXIT.failed,
  ],
  'work-not-pushed': ({ ref, cause }: Facts<'ref' | 'cause'>) => [
    `Its work could not be pushed, and is under ${ref} in the worker's clone. ${cause}`,
    'Fetch it from there if you need it.',
    EXIT.failed,
  ],
  'workers-failed': ({ tries, last }: { tries: number; last: string }) => [
    `No worker finished the job in ${tries} tries. ${last}`,
    'See what the workers have printed.',
    EXIT.failed,
  ],
  'job-too-large': ({ maxMb }: { maxMb: number }) => [
    `The task's prompt, with the results of any tasks before it, is over the ${maxMb} MB that a worker can be sent. Shorten it with \`lanes edit\`.`,
    'Then retry it.',
    EXIT.failed,
  ],
  'other-version': () => [
    'It has another version of Laneway than the run.',
    'Install the same one on both machines.',
    EXIT.failed,
  ],
  'env-missing': ({ names, file }: { names: string[]; file: string }) => [
    `The run's \`env\` sets ${formatList(names)}, and ${file} does not.`,
    'Values are never sent to a worker, so pull or edit the file there.',
    EXIT.failed,
  ],
  'worker-running': () => [
    'A worker is already running in this clone.',
    'Give it more room with `--parallel`, or start this one in another clone.',
  ],
  'worker-needs-clone': () => [
    "This clone's board has unfinished tasks, and a worker needs a clone of its own.",
    'Make one with `git clone`, and run `lanes worker` there.',
  ],
} satisfies Messages;

const SYSTEM = {
  'board-too-new': ({ format, supported }: Record<'format' | 'supported', number>) => [
    `This board has format ${format}, and this Laneway reads up to format ${supported}.`,
    'Upgrade Laneway. The board has not been changed.',
  ],
  'board-in-use': () => [
    'An older Laneway is still using this board, so it cannot be migrated to the new format.',
    'Let its run finish or stop it with the older Laneway, and close its live view. Then run the command again. The board has not been changed.',
  ],
  'board-unavailable': ({ cause, isBusy }: { cause: string; isBusy: boolean }) => [
    `The board cannot be read or written: ${cause}.`,
    isBusy
      ? 'Another `lanes` was halted while it wrote. Resume it with `fg`, or run `lanes stop --all`.'
      : 'Check that the disk has room and that you may write there, then run the command again. No command can change the board from inside a sandbox.',
  ],
  /** `doctor` gives `dir`, since the usual advice is to run `doctor`. */
  'board-damaged': ({ cause, dir }: { cause: string; dir?: string }) => [
    `The board is damaged: ${cause}.`,
    dir
      ? `It has been left as it is. Restore it from a backup, or start an empty one with \`mv ${shellQuote(dir)} ${shellQuote(`${dir}.damaged`)}\`; branches, folders and saved refs stay.`
      : 'It has been left as it is. Run `lanes doctor` to list the branches and saved refs that hold work.',
  ],
  'too-many-files': () => [
    'Too many files are open: the limit of this shell (`ulimit -n`) is too low for this.',
    'Run `ulimit -n 4096`, in a new terminal if that is refused, and then the command again. Fewer lanes need fewer files: `lanes run --parallel 1`. All work is kept.',
    EXIT.failed,
  ],
  'write-failed': ({ cause }: Facts<'cause'>) => [
    `A write failed: ${cause}`,
    'Make room on the disk (`lanes clean` frees what Laneway can), then run the command again. All work is kept.',
    EXIT.failed,
  ],
  system: ({ cause }: Facts<'cause'>) => [
    cause,
    'Fix that, then run the command again. `lanes doctor` checks the set-up.',
    EXIT.failed,
  ],
  bug: ({ cause }: Facts<'cause'>) => [
    cause,
    'This is a bug in Laneway. Run the command again with LANES_DEBUG=1 to see where, and report it.',
    EXIT.failed,
  ],
} satisfies Messages;

type Messages = Record<string, (facts: never) => Wording>;

const MESSAGES = {
  ...INPUT,
  ...TASKS,
  ...PATHS,
  ...LANDINGS,
  ...PROCESSES,
  ...SANDBOX,
  ...GIT,
  ...REMOTE,
  ...FORGE,
  ...WORKERS,
  ...SYSTEM,
};

export type ErrorCode = keyof typeof MESSAGES;
type FactsByCode = {
  [Code in ErrorCode]: (typeof MESSAGES)[Code] extends (facts: infer Given) => Wording ? Given : never;
};
export type FactsOf<Code extends ErrorCode> = FactsByCode[Code];

export function wordingOf<Code extends ErrorCode>(code: Code, facts: FactsOf<Code>): Wording {
  return (MESSAGES[code] as (facts: FactsOf<Code>) => Wording)(facts);
}
