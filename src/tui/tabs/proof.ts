// The tabs that show a task's record. Each puts the newest first.

import type { TaskDetail } from '../../api/status.ts';
import type { Settings } from '../../domain/settings.ts';
import { readLogTail } from '../../exec/read-log.ts';
import { short } from '../../git/commits.ts';
import type { Check, Pass } from '../../store/types.ts';
import { formatCost, formatDuration } from '../../support/text.ts';
import { type Line, line, span } from '../text/line.ts';
import { indented, section, spaced } from './blocks.ts';

const FAILURE_BYTES = 4000;

export function checksLines(task: TaskDetail, settings: Settings): Line[] {
  const { history, landing, phase, activity, reason, detail, unverified } = task;
  const passes = history.toReversed().map(({ pass, checks }) => section(`Pass ${pass}`, checks.flatMap(checkLines)));
  const lines = spaced(
    phase === 'verify' || phase === 'merge' ? section('Now', [line(`  ● ${activity ?? phase}`, 'cyan')]) : [],
    section(
      'On the merged result',
      reason === 'integration' ? indented(`✗ ${detail}`) : (landing?.checks.flatMap(checkLines) ?? []),
    ),
    ...passes,
  );
  if (lines.length > 0) return lines;
  if (unverified) return [line('It has no check. Set `verify` for the task, or in lanes.yaml.', 'yellow')];
  return section(
    'Not run yet',
    [...new Set([...settings.verify, ...task.verify])].flatMap((command) => indented(command)),
  );
}

function checkLines({ command, exitCode, tree, log }: Check): Line[] {
  const verdict =
    exitCode === 0 ? span('  ✓ passed ', 'green') : span(`  ✗ failed (${exitCode ?? 'timed out'}) `, 'red');
  const heading = [verdict, span(command), span(`  tree ${short(tree)}`, 'dim')];
  if (exitCode === 0) return [heading];
  return [heading, ...indented(readLogTail(log, FAILURE_BYTES).replace(`$ ${command}\n`, ''), '    ')];
}

export function reviewLines({ history, phase, response }: TaskDetail): Line[] {
  const reviews = history.toReversed().map(({ pass, review }): Line[] => {
    if (!review) return [];
    const { verdict, agent, defects } = review;
    const said =
      verdict === 'approve' ? span('✓ approved', 'green') : span(verdict ? '✗ rejected' : '✗ no verdict', 'red');
    return [
      [span(`Pass ${pass}  `, 'bold'), said, span(` by ${agent}`)],
      ...defects.flatMap((defect) => indented(`- ${defect}`)),
    ];
  });
  const verdicts = spaced(phase === 'review' ? [line('● Under review now', 'cyan')] : [], ...reviews);
  return spaced(
    verdicts.length > 0 ? verdicts : [line('No agent has reviewed it.', 'dim')],
    section('What its agent said', indented(response)),
  );
}

export function passesLines({ history, state, phase, passes, notes, prompt, run }: TaskDetail): Line[] {
  const current = state === 'running' ? [[span(`Pass ${passes + 1}  `, 'bold'), span(`● ${phase}`, 'cyan')]] : [];
  return spaced(
    current,
    ...history.toReversed().map(passLines),
    section(
      'Notes',
      notes.flatMap((note) => indented(note)),
    ),
    section(run === null ? 'Prompt' : 'Command', indented(run ?? prompt)),
  );
}

function passLines({ pass, agent, wallSeconds, costUsd, fault, response }: Pass): Line[] {
  const facts = [agent, formatDuration(wallSeconds * 1000), costUsd !== null && formatCost(costUsd)].filter(Boolean);
  const result = fault ? span(`✗ ${fault.reason}`, 'red') : span('✓ done', 'green');
  return [
    [span(`Pass ${pass}  `, 'bold'), result, span(`  ${facts.join(' · ')}`, 'dim')],
    ...indented(fault?.summary ?? response),
  ];
}
