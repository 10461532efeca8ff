// Makes the tasks of a group from the one that was written with `each`.
import { commandOf, withCommand } from '../domain/checks.ts';
import { namesOnTarget } from '../domain/paths/resolve.ts';
import { literalPattern } from '../domain/paths/syntax.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import type { CheckSpec, TaskSpec, WrittenTask } from '../domain/settings.ts';
import { inputError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { slugOf } from './ids.ts';
import { buildSpec, derivedTitle, ITEM, taskData } from './task-spec.ts';

/** `${item}` is a variable of the shell, or of the code that a prompt quotes. */
const PLACEHOLDER = /(?<!\$)\{item\}/g;
const QUOTED_OR_PLACEHOLDER = /'[^']*'|"[^"]*"|(?<!\$)\{item\}/g;
/** Without these, quotes pair up from left to right. */
const UNCLEAR_QUOTING = /[\\`#]|<<|\$[(']|\$\{(?!\w+\})/;

export function itemsOf(each: string | readonly string[], tree: TargetTree): readonly string[] {
  return typeof each === 'string' ? namesOnTarget(each, tree) : each;
}

/** Returns the group's task for one item. The item is never read as a pattern or as part of a command. */
export function memberOf(
  { each, ...group }: WrittenTask,
  { id, item }: { id: string; item: string },
  { tree, root }: { tree: TargetTree; root: string },
): TaskSpec {
  const filledWith =
    (value: string) =>
    (text: string): string =>
      text.replace(PLACEHOLDER, () => value);
  const inText = filledWith(item);
  // A comma would otherwise separate two choices, if the placeholder stands between braces.
  const literal = literalPattern(item).replaceAll(',', '[,]');
  const inPath = (pattern: string): string =>
    pattern === ITEM ? literalPattern(item) + (tree.kind(item) === 'folder' ? '/' : '') : filledWith(literal)(pattern);
  const inCheck = (check: CheckSpec): CheckSpec =>
    withCommand(
      typeof check === 'string' ? check : { ...check, paths: check.paths?.map(inPath) },
      inCommand(commandOf(check)),
    );

  const { prompt, run, context } = group;
  const filled = {
    ...group,
    id,
    prompt: prompt && inText(prompt),
    run: run && inCommand(run),
    paths: group.paths.map(inPath),
    reads: group.reads?.map(inPath),
    verify: group.verify.map(inCheck),
    after: group.after.map(filledWith(slugOf(item))),
    context: context && {
      outcome: context.outcome && inText(context.outcome),
      facts: context.facts.map(inText),
      constraints: context.constraints.map(inText),
      unknowns: context.unknowns.map(inText),
    },
  };
  // The title becomes the subject of a commit, so it has to tell the members apart.
  const text =
    group.title === derivedTitle(group)
      ? derivedTitle({ id: group.id, prompt: inText(prompt ?? run ?? '') })
      : inText(group.title);
  const title = text.includes(oneLine(item)) ? text : `${text} (${item})`;
  const spec = buildSpec({ data: taskData({ ...filled, title }), where: () => undefined }, root);
  return { ...spec, member: { group: group.id, item } };
}

/**
 * Puts the variable in place of the placeholder, because the shell does not run what a variable holds. A quotation of
 * several words is refused, since it may be a command for another shell.
 */
function inCommand(command: string): string {
  if (!command.match(PLACEHOLDER)) return command;
  const refuse = (): never => {
    throw inputError(`${ITEM} cannot be filled in safely in \`${oneLine(command, 120)}\`, because of its quoting.`, {
      fix: 'Write "$LANES_ITEM" there. That variable holds the item.',
    });
  };
  if (UNCLEAR_QUOTING.test(command)) refuse();
  return command.replace(QUOTED_OR_PLACEHOLDER, (part) => {
    if (part === ITEM) return '"$LANES_ITEM"';
    if (!part.match(PLACEHOLDER)) return part;
    return /^"\S+"$/.test(part) ? part.replace(PLACEHOLDER, () => `\${LANES_ITEM}`) : refuse();
  });
}
