import { describeCheck } from '../../domain/checks.ts';
import { type CommitId, short } from '../../domain/ids.ts';
import { type Check, describeCollision, type Landing } from '../../domain/records.ts';
import type { Task } from '../../domain/task.ts';
import { readFileAt } from '../../git/commits.ts';
import type { Git } from '../../git/git.ts';
import { fenced, withoutPaths } from '../../pass/prompts.ts';
import { oneLine, printable, trimMiddle } from '../../support/text.ts';
import { hiddenPaths } from '../lane/pass-host.ts';
import type { Project } from '../project.ts';

// The body of a pull request. Users' and agents' text is in code blocks, so it mentions nobody and closes no issue.

export type Parts = Record<'task' | 'summary' | 'proof', string>;

/** Each part has its own title, and the words by which a template's heading asks for it. */
const PARTS = [
  { name: 'task', title: 'Task', heading: /\b(why|motivation|context|purpose|problem|background|task)\b/i },
  { name: 'summary', title: 'Summary', heading: /\b(summary|description|what|changes|overview)\b/i },
  { name: 'proof', title: 'Proof', heading: /\b(test(s|ed|ing)?|verif\w*|validation|proof)\b/i },
] as const;

/** GitHub refuses a body of more than 65,536 characters. */
const MAX_PART_LENGTH = 15_000;
const MAX_TEMPLATE_LENGTH = 15_000;
const TEMPLATE_FOLDERS = ['.github', '.gitea', '.forgejo', 'docs'];

type Proved = Pick<Landing, 'checks' | 'accepted' | 'commit'> & { task: Task; base: CommitId };

/** Describes the work of one or more tasks. */
export function describeWork(project: Project, works: readonly Proved[]): Parts {
  const part = (textOf: (work: Proved) => string): string => {
    const texts = works.map((work) => {
      const text = trimMiddle(textOf(work).trim(), Math.floor(MAX_PART_LENGTH / works.length));
      return works.length > 1 ? `[${work.task.id}]\n${text}` : text;
    });
    const text = withoutPaths(hiddenPaths(project), printable(trimMiddle(texts.join('\n\n'), MAX_PART_LENGTH)));
    return fenced(text.replace(/<!-- (?=\/?lanes:)/g, '<!--  '), 'text');
  };
  return {
    task: part(({ task: { spec } }) => spec.prompt ?? (spec.run === undefined ? spec.title : `$ ${spec.run}`)),
    summary: part(({ task }) => summaryOf(project, task)),
    proof: part((work) => proofOf(project, work)),
  };
}

/** The first pass that was proved describes the change, and each later one what it was sent back for. */
function summaryOf({ board }: Project, task: Task): string {
  const passes = board.history(task).filter(({ response }) => response.trim());
  const told = passes.filter((pass, index) => !pass.fault || index === passes.length - 1);
  return told.map(({ response }) => response.trim()).join('\n\nThen: ') || task.spec.title;
}

function proofOf({ board }: Project, { task, commit, base, checks, accepted }: Proved): string {
  const review = board.history(task).findLast((pass) => pass.review)?.review;
  const line = (check: Check): string => `${describeCheck(check)}: ${oneLine(check.command)}`;
  return [
    checks.length > 0
      ? `Checked in a clean checkout of ${short(commit)}, which is based on ${short(base)}:`
      : 'It has no check, so it is unverified.',
    ...checks.map(line),
    ...(review ? [`review by ${review.agent}: ${review.verdict ?? 'no verdict'}`] : []),
    ...accepted.map((collision) => `collision: ${describeCollision(collision)}`),
  ].join('\n');
}

const marked = (name: keyof Parts, text: string): string => `<!-- lanes:${name} -->\n${text}\n<!-- /lanes:${name} -->`;

/** Puts each part under the template's heading for it, or else under one of its own. The template's text stays. */
export function fillTemplate(template: string, parts: Parts): string {
  const sections = template.replaceAll('\r\n', '\n').split(/^(?=#{1,6} )/m);
  const isWhole = (text: string): boolean =>
    text.lastIndexOf('<!--') <= text.lastIndexOf('-->') && (text.match(/^```/gm)?.length ?? 0) % 2 === 0;
  for (const { name, title, heading } of PARTS) {
    // A heading in a comment or a code block is none.
    const at = sections.findIndex(
      (section, index) =>
        heading.test(/^#+ .*/.exec(section)?.[0] ?? '') &&
        !section.includes('<!-- lanes:') &&
        [index, index + 1].every((end) => isWhole(sections.slice(0, end).join(''))),
    );
    const filled = `${(sections[at] ?? `## ${title}`).trimEnd()}\n\n${marked(name, parts[name])}\n\n`;
    if (at >= 0) sections[at] = filled;
    else sections.push(`\n${filled}`);
  }
  return sections.join('').trim();
}

/** Replaces the parts in a body, and keeps all that people have written around them. */
export function refill(body: string, parts: Parts): string {
  return PARTS.reduce(
    (text, { name }) =>
      text.replace(new RegExp(`<!-- lanes:${name} -->.*?<!-- /lanes:${name} -->`, 's'), () =>
        marked(name, parts[name]),
      ),
    body,
  );
}

export async function readTemplate(git: Git, commit: CommitId): Promise<string> {
  const folders = ['.', ...TEMPLATE_FOLDERS.map((folder) => `${folder}/`)];
  const names = await git.fields(['ls-tree', '-z', '--name-only', '--full-tree', commit, '--', ...folders]);
  const path = names.find((name) => /(^|\/)pull_request_template\.(md|txt)$/i.test(name));
  const text = (path && (await readFileAt(git, commit, path))) ?? '';
  // Gitea reads a template's front matter, and leaves it out of the body.
  return printable(text.replaceAll('\r\n', '\n'))
    .replace(/^---\n.*?\n---\n/s, '')
    .slice(0, MAX_TEMPLATE_LENGTH);
}
