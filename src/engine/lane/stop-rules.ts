import { passesOf } from '../../domain/choices.ts';
import type { Settings, TaskSpec } from '../../domain/settings.ts';
import type { Fault, Pass } from '../../store/types.ts';
import { plural } from '../../support/text.ts';

const REPEATS = 3;

/** What differs from one run of the same failure to the next. Other numbers stay: fewer failing tests is progress. */
const NOISE = [
  /\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?|\b\d\d?:\d\d:\d\d([.,]\d+)?/g,
  /\b\d+([.,]\d+)?\s*(ns|[µμu]s|ms|s|secs?|(milli)?seconds?|m|mins?|minutes?)(?![a-z])/gi,
  /\b(duration|elapsed|took|time)\w*[\s:="]*\d+([.,]\d+)?/gi,
  /\S*\/(tmp|temp|var\/folders)\/\S+|\b(tmp|temp)[-_.]?\w{4,}/gi,
  /\b0x[0-9a-f]+|\b(?=[a-f-]*\d)[0-9a-f-]{8,}\b/gi,
  /\b(pid|port|seed|node)[\s:=]*\d+|(localhost|127\.0\.0\.1):\d+/gi,
];

function signatureOf({ reason, summary, evidence }: Fault): string {
  const text = NOISE.reduce((quiet, noise) => quiet.replace(noise, ''), `${reason} ${summary}\n${evidence}`);
  // Some runners print a time only when it is long, and tests that run side by side end in any order.
  const lines = text.split('\n').map((line) => line.replace(/\(\s*\)|\[[\s…]*\]|\s/g, ''));
  return lines.filter(Boolean).sort().join('\n');
}

/** Why a lane stops after these failed passes of one allowance, or null when it goes on. */
export function stopAfter(passes: readonly Pass[], spec: TaskSpec, settings: Settings): Fault | null {
  const fault = passes.at(-1)?.fault;
  if (!fault) return null;
  if (fault.final) return fault;
  const isLast = passes.length >= passesOf(spec, settings);
  const { reason } = fault;

  if (reason === 'timeout' || (reason === 'agent' && spec.run === undefined)) {
    const times = passes.filter((pass) => pass.fault?.reason === reason).length;
    return isLast || times > settings.retry[reason] ? fault : null;
  }
  // A pass whose passStart hook failed had no chance to change anything.
  const tried = passes.filter((pass) => pass.fault?.reason !== 'setup');
  const hasChanged = (pass: Pass): boolean => pass.tree !== pass.startTree;
  const still = tried.length - 1 - tried.findLastIndex(hasChanged);
  if (still >= settings.stale) {
    return {
      ...fault,
      reason: 'stale',
      summary: `Nothing changed in ${plural(still, 'pass', 'passes')}. ${fault.summary}`,
    };
  }
  const signature = signatureOf(fault);
  const same = tried.filter((pass) => hasChanged(pass) && pass.fault && signatureOf(pass.fault) === signature);
  if (same.length >= REPEATS) {
    return { ...fault, reason: 'repeat', summary: `The same defect came ${REPEATS} times. ${fault.summary}` };
  }
  return isLast ? fault : null;
}
