import type { TaskSpec } from '../domain/settings.ts';
import { derivedTitle } from './build-spec.ts';
import { compact } from './document.ts';
import { writeDuration } from './duration.ts';

const some = (list: string[] | undefined): string[] | undefined => (list?.length ? list : undefined);

/** A task under the keys of a task file, without what would be filled in anyway: the inverse of `buildSpec`. */
export function taskData(spec: TaskSpec): Record<string, unknown> {
  const { context } = spec;
  return compact({
    id: spec.id,
    title: spec.title === derivedTitle(spec) ? undefined : spec.title,
    prompt: spec.prompt,
    run: spec.run,
    paths: some(spec.paths),
    verify: some(spec.verify),
    after: some(spec.after),
    agent: spec.agent,
    model: spec.model,
    args: some(spec.args),
    passes: spec.passes,
    timeout: spec.timeoutMs === undefined ? undefined : writeDuration(spec.timeoutMs),
    budget: spec.budget,
    review: spec.review,
    scope: spec.scope,
    context:
      context &&
      compact({
        outcome: context.outcome,
        facts: some(context.facts),
        constraints: some(context.constraints),
        unknowns: some(context.unknowns),
      }),
  });
}
