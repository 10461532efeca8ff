import { commandsOf } from '../../domain/checks.ts';
import { lacksPaths } from '../../domain/scope.ts';
import type { Settings, TaskSpec } from '../../domain/settings.ts';
import { trimMiddle } from '../../support/text.ts';
import type { Subject } from './proposal.ts';

/** An earlier answer, and what is wrong with it. */
export interface Feedback {
  answer: string;
  faults: string[];
  isValid: boolean;
}

const MAX_TASK_TEXT = 4000;
const MAX_ANSWER = 100_000;
const MAX_FAULTS = 40;

const ROLE = `You are planning work on the repository in the current folder. Read as much of it as you need, and change nothing.
Several coding agents will do the tasks at the same time, each in a copy of the repository. An agent may touch only its task's paths, and two tasks run together only if no file, existing or not, could be in the paths of both.`;

const PATHS = `Paths start at the repository's root. Each is a file, a folder that ends in "/", or a glob with *, ** or {a,b}; a leading "!" takes paths out. Include every file that the task must add, change or delete, its tests too, and no more.`;

const SPLITTING = `Split the goal into tasks that can each be done, checked and merged on their own. Few are better than many, and one is fine.
- prompt: all that an agent needs who sees neither the goal nor the other tasks.
- verify: shell commands that fail until the task is done and pass afterwards.
- after: the tasks whose results it needs. Where several need a change to one file, make that change a task that they are after.`;

// Neither template is a valid answer, so an agent that echoes its prompt has proposed nothing.
const TASK_FORM =
  '{"tasks": [{"id": "<short id>", "title": "<one line>", "prompt": "<text>", "paths": ["<path>"], "verify": ["<command>"], "after": ["<an id>"]}]}';
const PATHS_FORM = '{"tasks": [{"id": "<the id>", "paths": ["<path>"]}]}';

export function splitPrompt(subject: Subject, { verify, shared }: Settings, feedback: Feedback | undefined): string {
  const sharedPatterns = Object.keys(shared);
  const paragraphs = [
    ROLE,
    ...('goal' in subject
      ? ['# Goal', subject.goal, '# What to propose', SPLITTING]
      : ['# Tasks', ...subject.specs.map(describeTask), '# What to propose', 'Give paths to each task that has none.']),
    PATHS,
    sharedPatterns.length > 0 && `Every task may touch these, so leave them out: ${sharedPatterns.join(', ')}`,
    'goal' in subject &&
      verify.length > 0 &&
      `These checks run for every task already: ${commandsOf(verify).join('; ')}`,
    ...(feedback ? feedbackParagraphs(feedback) : []),
    '# Your answer',
    `End with one JSON object of this form, with every task in it:\n${'goal' in subject ? TASK_FORM : PATHS_FORM}`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

function describeTask(spec: TaskSpec): string {
  return [
    `## ${spec.id}`,
    lacksPaths(spec) ? 'Paths: none yet' : `Paths, which stay: ${spec.paths.join(', ')}`,
    ...(spec.after.length > 0 ? [`After: ${spec.after.join(', ')}`] : []),
    trimMiddle(spec.prompt ?? spec.run ?? spec.title, MAX_TASK_TEXT),
  ].join('\n');
}

function feedbackParagraphs({ answer, faults, isValid }: Feedback): string[] {
  return [
    '# Your last answer',
    trimMiddle(answer, MAX_ANSWER),
    isValid ? '# What could be better' : '# Why it was refused',
    faults
      .slice(0, MAX_FAULTS)
      .map((fault) => `- ${fault}`)
      .join('\n'),
    isValid
      ? 'Fix what you can, but never leave out a file that a task needs. If it is right as it is, give the same answer.'
      : 'Fix that, and answer again.',
  ];
}
