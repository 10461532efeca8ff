import type { Pass, TaskDetail } from '../../api/index.ts';
import { describeCollision, describePullRequest, describeWait, Laneway, placeOf } from '../../api/index.ts';
import { formatCost, formatDuration, oneLine } from '../../support/text.ts';
import { defineCommand } from '../command.ts';
import { TASK_ID } from '../flags.ts';
import { type Line, nextStepLine, printAll, printJson, styled, table } from '../print/output.ts';
import { blockLines, checkLines, reviewLines, stateLabel } from '../print/tasks.ts';

export default defineCommand({
  builder: (yargs) => yargs.positional('id', TASK_ID),
  examples: [['show login', 'Its state, prompt, passes, checks and review']],
  async handler({ id }, { cwd, json }) {
    const task = (await Laneway.openToRead(cwd)).task(id);
    if (json) printJson(task);
    else printAll(detailLines(task));
  },
});

function detailLines(task: TaskDetail): Line[] {
  const facts = {
    state: stateLabel(task),
    item: task.item && `${oneLine(task.item)}, of the group ${task.group}`,
    paths: task.readOnly ? 'none, as it is read-only' : task.paths.join(' ') || 'none declared, so it holds every path',
    reads: task.reads.join(' '),
    verify: task.unverified ? 'none, so it is unverified' : task.verify.map((command) => oneLine(command)).join('; '),
    after: task.after.join(' '),
    'waits for': task.waitingOn.map(describeWait).join('; '),
    collisions: task.collisions.map(describeCollision).join('; '),
    branch: task.branch,
    folder: task.worktree,
    'pull request': task.pullRequest && `${describePullRequest(task.pullRequest)}: ${task.pullRequest.url}`,
    commit: task.commit,
    cost: task.costUsd === null ? '' : formatCost(task.costUsd),
    session: task.session,
    evidence: task.logs.length > 0 ? task.evidence : '',
  };
  return [
    [styled('bold', task.id), task.title === task.id ? '' : `  ${oneLine(task.title)}`],
    ...table(Object.entries(facts).flatMap(([name, value]) => (value ? [[styled('dim', `  ${name}`), value]] : []))),
    ...blockLines(task.run === null ? 'Prompt' : 'Command', task.prompt ?? task.run),
    ...blockLines('Notes', task.notes.join('\n')),
    ...blockLines('Unsent comments', task.comments.map((each) => `${placeOf(each)}: ${each.text}`).join('\n')),
    ...task.answers.flatMap(({ question, answer }) =>
      blockLines('It asked', `${question}\nAnswer: ${answer ?? 'none'}`),
    ),
    ...task.history.flatMap(passLines),
    ...blockLines(task.state === 'done' ? 'Result' : 'Response', task.response),
    ...(task.landing?.checks.length ? ['', styled('bold', 'Merged result'), ...checkLines(task.landing.checks)] : []),
    ...(task.question
      ? blockLines('It asks', task.question)
      : blockLines('Why it stopped', task.refusal ? `${task.refusal.message}\n${task.refusal.fix}` : task.detail)),
    ...(task.next ? ['', nextStepLine(task.next)] : []),
  ];
}

function passLines({ pass, agent, worker, log, wallSeconds, costUsd, denied, checks, review, fault }: Pass): Line[] {
  const facts = [
    agent ?? (log ? 'command' : 'checks only'),
    ...(worker ? [`on ${worker}`] : []),
    formatDuration(wallSeconds * 1000),
    ...(costUsd === null ? [] : [formatCost(costUsd)]),
  ];
  return [
    '',
    [styled('bold', `Pass ${pass}`), `  ${facts.join(', ')}`],
    ...denied.map((call): Line => ['  ', styled('yellow', 'refused'), `  ${call}`]),
    ...checkLines(checks),
    ...reviewLines(review),
    ...(fault ? [`  ${fault.summary}`] : []),
  ];
}
