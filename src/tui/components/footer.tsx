import { Box } from 'ink';
import type { ReactNode } from 'react';
import type { Hint } from '../input/keys.ts';
import type { Field, Prompt } from '../input/prompt.ts';
import type { Message } from '../model/cockpit.ts';
import { charactersOf, span, wrap } from '../model/text.ts';
import { Rows, Text } from './text.tsx';

interface FooterProps {
  message: Message | undefined;
  /** The operations that are under way, in words. */
  pending: string[];
  prompt: Prompt | undefined;
  hints: Hint[];
  hintRows: number;
  isHelpOpen: boolean;
  width: number;
}

const MAX_MESSAGE_ROWS = 3;
const TONES = { info: ['· ', 'cyan'], good: ['✓ ', 'green'], bad: ['! ', 'red'] } as const;

const EXIT_HINTS: Hint[] = [
  ['?', 'help'],
  ['q', 'quit'],
];
const HELP_HINTS: Hint[] = [
  ['↑↓', 'scroll'],
  ['esc', 'back'],
];

/** Shows the latest message, and under it the open question or else the keys that apply. */
export function Footer({ message, pending, prompt, hints, hintRows, isHelpOpen, width }: FooterProps): ReactNode {
  return (
    <Box flexDirection="column" flexShrink={0}>
      {message && <MessageRows message={message} width={width} />}
      {!message && pending.length > 0 && <Text color="cyan">● {pending.join(', ')}…</Text>}
      {prompt?.kind === 'confirm' && (
        <Text bold wrap="wrap">
          {prompt.question} <Text color="cyan">y/n</Text>
        </Text>
      )}
      {prompt?.kind === 'field' && <TextField field={prompt} width={width} />}
      {!prompt &&
        (isHelpOpen ? (
          <KeyBar hints={HELP_HINTS} pinned={[]} rows={1} />
        ) : (
          <KeyBar hints={hints} pinned={EXIT_HINTS} rows={hintRows} />
        ))}
    </Box>
  );
}

function MessageRows({ message: { text, tone }, width }: { message: Message; width: number }): ReactNode {
  const [sign, colour] = TONES[tone];
  const rows = wrap([span(sign, colour, 'bold'), span(text.slice(0, width * MAX_MESSAGE_ROWS), colour)], width);
  return <Rows lines={rows.slice(0, MAX_MESSAGE_ROWS)} />;
}

/** The hints that do not fit wrap onto a further row, which is hidden. The pinned ones always show, on the right. */
function KeyBar({ hints, pinned, rows }: { hints: Hint[]; pinned: Hint[]; rows: number }): ReactNode {
  const keyHint = ([keys, text]: Hint): ReactNode => (
    <Text key={keys}>
      <Text color="cyan" bold>
        {keys}
      </Text>{' '}
      {text}
    </Text>
  );
  return (
    <Box height={rows} columnGap={2}>
      <Box flexBasis={0} flexGrow={1} flexWrap="wrap" columnGap={2} overflowY="hidden">
        {hints.map(keyHint)}
      </Box>
      <Box flexShrink={0} columnGap={2} alignItems="flex-end">
        {pinned.map(keyHint)}
      </Box>
    </Box>
  );
}

function TextField({
  field: { label, placeholder, before, after },
  width,
}: {
  field: Field;
  width: number;
}): ReactNode {
  const [underCursor = ' ', ...rest] = charactersOf(after);
  const isEmpty = before + after === '';
  return (
    <Box height={1}>
      <Box flexShrink={0} width={Math.min(span(label).width, Math.floor(width * 0.6))}>
        <Text bold>{label}</Text>
      </Box>
      <Box flexShrink={0}>
        <Text bold>: </Text>
      </Box>
      {/* A long text loses its start, so that the cursor stays in sight. */}
      <Text wrap="truncate-start">{before}</Text>
      <Box flexShrink={0}>
        <Text inverse>{underCursor}</Text>
      </Box>
      <Box flexGrow={1} flexShrink={0} width={3}>
        <Text dimColor={isEmpty}>{isEmpty ? placeholder : rest.join('')}</Text>
      </Box>
    </Box>
  );
}
