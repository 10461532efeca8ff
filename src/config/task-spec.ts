import { isMap, isScalar, isSeq, visit, Document as YamlDocument } from 'yaml';
import { BraceLimit } from '../domain/paths/syntax.ts';
import type { TaskContext, TaskSpec, WrittenTask } from '../domain/settings.ts';
import { inputError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { normalizeChecks } from './checks.ts';
import { checkedAt, compact, type Document } from './document.ts';
import { writeDuration } from './duration.ts';
import { includedPattern, normalizePattern } from './patterns.ts';
import { taskSchema } from './task-schema.ts';
import { validate } from './validate.ts';

const DERIVED_TITLE_LENGTH = 72;

/** What is filled in for each item of `each`. */
export const ITEM = '{item}';
/** The keys that a task with `run` cannot have, and those that a read-only task cannot have. */
export const AGENT_KEYS = ['prompt', 'agent', 'model', 'args'] as const;
export const CHANGE_KEYS = ['paths', 'verify', 'review', 'scope'] as const;

const distinct = (items: readonly string[] = []): string[] => [...new Set(items)];

/** Validates one task, from a file of any format or from flags. All the tasks of one file share the `inFile` limit. */
export function buildSpec(document: Document, root: string, inFile?: BraceLimit): WrittenTask {
  const task = validate(taskSchema, document);
  const forAgent = AGENT_KEYS.find((key) => task[key] !== undefined);
  if (task.run !== undefined && forAgent) {
    throw inputError(`Task ${task.id} has both "run" and "${forAgent}".`, {
      where: document.where(['run']),
      fix: 'Keep one: "run" is a command in place of an agent. A command that checks the work goes under "verify".',
    });
  }
  const forChange = CHANGE_KEYS.find((key) => [task[key]].flat()[0]);
  if (task.readOnly && forChange) {
    throw inputError(`Task ${task.id} has both "readOnly" and "${forChange}".`, {
      where: document.where(['readOnly']),
      fix: `Remove one: "${forChange}" is about a change, and a read-only task makes none. It can read every file.`,
    });
  }
  if (task.each !== undefined && task.id.includes(ITEM)) {
    throw inputError(`The id ${task.id} has ${ITEM} in it.`, {
      where: document.where(['id']),
      fix: "Give the group a plain name. Each task's id is that name followed by its item.",
    });
  }
  const inTask = new BraceLimit('one list of paths');
  const paths = task.paths?.map((raw, index) =>
    checkedAt(document, ['paths', index], () => {
      const pattern = inTask.add(normalizePattern(raw, root));
      return inFile?.add(pattern) ?? pattern;
    }),
  );
  const reads = task.reads?.map((raw, index) =>
    checkedAt(document, ['reads', index], () => inTask.add(includedPattern(raw, root))),
  );
  const { each } = task;
  const defaultPaths = each === undefined || task.readOnly ? [] : [ITEM];
  return compact({
    id: task.id,
    each:
      typeof each === 'string'
        ? checkedAt(document, ['each'], () => normalizePattern(each, root))
        : each && distinct(each),
    title: oneLine(task.title ?? '') || derivedTitle(task),
    prompt: task.prompt,
    run: task.run,
    paths: distinct(nonEmpty(paths) ?? defaultPaths),
    reads: nonEmpty(distinct(reads)),
    verify: normalizeChecks(task.verify ?? [], document, root),
    after: distinct(task.after?.flat()),
    agent: task.agent,
    model: task.model,
    args: task.args?.length ? task.args : undefined,
    passes: task.passes,
    timeoutMs: task.timeout,
    budget: task.budget,
    review: typeof task.review === 'object' ? compact(task.review) : task.review,
    scope: task.scope,
    context: contextOf(task.context),
    readOnly: task.readOnly || undefined,
    fixesTarget: task.fixesTarget || undefined,
    allowEmpty: task.allowEmpty || undefined,
  });
}

/** Returns the default title: the first line of the prompt or command, or else the id. */
export function derivedTitle({ id, prompt, run }: Pick<TaskSpec, 'id' | 'prompt' | 'run'>): string {
  const firstLine = /\S.*/.exec(prompt ?? run ?? '')?.[0] ?? '';
  return oneLine(firstLine.replace(/^#{1,6}\s+/, ''), DERIVED_TITLE_LENGTH) || id;
}

function contextOf(written: Partial<TaskContext> = {}): TaskContext | undefined {
  const { outcome, facts = [], constraints = [], unknowns = [] } = written;
  const isEmpty = outcome === undefined && facts.length + constraints.length + unknowns.length === 0;
  return isEmpty ? undefined : compact({ outcome, facts, constraints, unknowns });
}

const nonEmpty = <T>(list: T[] | undefined): T[] | undefined => (list?.length ? list : undefined);

/** The inverse of `buildSpec`. It returns a task as a task file would have it, without default values. */
export function taskData(spec: WrittenTask): Record<string, unknown> {
  const { context } = spec;
  return compact({
    id: spec.id,
    each: spec.each,
    title: spec.title === derivedTitle(spec) ? undefined : spec.title,
    prompt: spec.prompt,
    run: spec.run,
    paths: nonEmpty(spec.paths),
    reads: nonEmpty(spec.reads),
    verify: nonEmpty(spec.verify),
    after: nonEmpty(spec.after),
    readOnly: spec.readOnly,
    fixesTarget: spec.fixesTarget,
    allowEmpty: spec.allowEmpty,
    agent: spec.agent,
    model: spec.model,
    args: nonEmpty(spec.args),
    passes: spec.passes,
    timeout: spec.timeoutMs === undefined ? undefined : writeDuration(spec.timeoutMs),
    budget: spec.budget,
    review: spec.review,
    scope: spec.scope,
    context:
      context &&
      compact({
        outcome: context.outcome,
        facts: nonEmpty(context.facts),
        constraints: nonEmpty(context.constraints),
        unknowns: nonEmpty(context.unknowns),
      }),
  });
}

const MAX_ONE_LINE_LIST = 80;
const ONE_LINE_KEYS = new Set<unknown>(['paths', 'reads', 'after', 'args']);

/** Formats tasks as a YAML file for a person to edit. Reading the file back produces the same tasks. */
export function renderTaskFile(specs: readonly WrittenTask[]): string {
  const document = new YamlDocument({ tasks: specs.map(taskData) }, { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !isSeq(value)) return;
      const line = ONE_LINE_KEYS.has(key.value) ? value.items.join(', ') : undefined;
      value.flow = line !== undefined && line.length <= MAX_ONE_LINE_LIST && !line.includes('\n');
      for (const item of value.items.slice(1)) if (isMap(item)) item.spaceBefore = true;
    },
    Scalar(_, node) {
      // A block scalar cannot represent every kind of leading and trailing whitespace.
      if (typeof node.value === 'string' && /^\s|\s\s$/.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true });
}
