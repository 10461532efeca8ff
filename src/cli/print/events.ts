import type { BoardEvent } from '../../api/index.ts';
import { ASKS, STATE_COLOURS } from '../../tui/colours.ts';
import { indent, type Line, print, printJson, styled } from './output.ts';

export function formatEvent({ type, task, state, reason, question, text }: BoardEvent): Line {
  if (question) return [styled('bold', `${task}: `), styled('yellow', `${ASKS}. `), question];
  const label = state
    ? styled(STATE_COLOURS[state], state === 'failed' ? `failed (${reason}). ` : `${state}. `)
    : type === 'warning'
      ? styled('yellow', 'warning: ')
      : '';
  return [task ? styled('bold', `${task}: `) : '', label, indent(text).trimStart()];
}

/** One line of a run's output. */
export function printEvent(event: BoardEvent, json: boolean): void {
  if (json) printJson(event, { oneLine: true });
  else print([styled('dim', `${new Date(event.at).toTimeString().slice(0, 8)} `), formatEvent(event)].flat());
}
