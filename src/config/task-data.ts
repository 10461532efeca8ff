import type { TaskSpec } from '../domain/settings.ts';
import { derivedTitle } from './build-spec.ts';
import { compact } from './document.ts';
import { writeDuration } from './duration.ts';

const nonEmpty = (list: string[] | undefined): string[] | undefined => (list?.length ? list : undefined);

/** The inverse of `buildSpec`. It returns a task as a task file would have it, without default values. */
export function taskData(spec: TaskSpec): Record<string, unknown> {
  const { context } = spec;
  return compact({
    id: spec.id,
    title: spec.title === derivedTitle(spec) ? undefined : spec.title,
    prompt: spec.prompt,
    run: spec.run,
    paths: nonEmpty(spec.paths),
    verify: nonEmpty(spec.verify),
    after: nonEmpty(spec.after),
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
