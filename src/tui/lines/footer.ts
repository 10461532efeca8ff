import { ACTIONS } from '../input/action-keys.ts';
import { LOOKING } from '../input/looking-keys.ts';
import type { Field } from '../input/prompt.ts';
import type { Cockpit } from '../model/cockpit.ts';
import { cut, fit, flow, joined, splitAt, wrap } from '../text/fit.ts';
import { charactersOf, type Line, line, span, widthOf } from '../text/line.ts';

const MOST_MESSAGE_ROWS = 3;
const TONES = { info: ['· ', 'cyan'], good: ['✓ ', 'green'], bad: ['! ', 'red'] } as const;

const hint = ([keys, text]: [string, string]): Line => [span(keys, 'cyan', 'bold'), span(` ${text}`)];

/** The last rows: any news, then the question that is being asked or the keys that apply. */
export function footerLines(cockpit: Cockpit, pending: string[], width: number): Line[] {
  const { message, prompt } = cockpit;
  const [sign, colour] = TONES[message?.tone ?? 'info'];
  const news = message
    ? wrap([span(sign, colour, 'bold'), span(message.text.slice(0, width * MOST_MESSAGE_ROWS), colour)], width)
    : pending.slice(0, 1).map(() => cut(line(`● ${pending.join(', ')}…`, 'cyan'), width));
  const asking =
    prompt?.kind === 'confirm'
      ? wrap([span(`${prompt.question} `, 'bold'), span('y/n', 'cyan', 'bold')], width)
      : [prompt ? fieldLine(prompt, width) : keysLine(cockpit, width)];
  return [...news.slice(0, Math.max(1, MOST_MESSAGE_ROWS + 1 - asking.length)), ...asking];
}

function keysLine(cockpit: Cockpit, width: number): Line {
  const gap = span('  ');
  if (cockpit.isHelping) return joined([hint(['↑↓', 'scroll']), hint(['esc', 'back'])], gap);
  const always = joined([hint(['?', 'help']), hint(['q', 'quit'])], gap);
  // The ways back from a zoom, a search or a filter come first: they are the ones that a person is stuck without.
  const [back, looking] = [LOOKING.filter(({ isWayBack }) => isWayBack), LOOKING.filter(({ isWayBack }) => !isWayBack)];
  const hints = [...back, ...ACTIONS, ...looking].flatMap((binding) =>
    binding.hint && (binding.applies?.(cockpit) ?? true) ? [hint(binding.hint)] : [],
  );
  const room = width - widthOf(always) - gap.width;
  return [...fit(flow(hints, gap, room)[0] ?? [], room), gap, ...always];
}

function fieldLine({ label, placeholder, before, after }: Field, width: number): Line {
  const lead = [...cut(line(label, 'bold'), Math.floor(width * 0.6)), span(': ', 'bold')];
  const [under = ' ', ...rest] = charactersOf(after);
  const typed = line(before);
  // A long text scrolls, so that the cursor stays in sight.
  const [, shown] = splitAt(typed, Math.max(0, widthOf(typed) + widthOf(lead) + 4 - width));
  const tail = before + after === '' ? span(placeholder, 'dim') : span(rest.join(''));
  return cut([...lead, ...shown, span(under, 'inverse'), tail], width);
}
