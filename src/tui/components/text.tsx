import { isDeepStrictEqual } from 'node:util';
import { Text as InkText, type TextProps } from 'ink';
import { Children, memo, type ReactNode } from 'react';
import { type Colour, type Line, type Style, sanitize } from '../model/text.ts';

/**
 * Ink's `Text` for the view. It truncates by default, follows `NO_COLOR`, and removes escape sequences from its text.
 * Components use this and never Ink's own, which passes colours and hyperlinks from an agent on to the terminal.
 */
export function Text({ color, children, ...props }: TextProps): ReactNode {
  return (
    <InkText wrap="truncate" color={colourOrNone(color)} {...props}>
      {Children.map(children, (child) => (typeof child === 'string' ? sanitize(child) : child))}
    </InkText>
  );
}

/** Ink does not know `NO_COLOR`. Bold, dim and inverse text are not colours, so they stay. */
export const colourOrNone = (colour: string | undefined): string | undefined =>
  process.env.NO_COLOR ? undefined : colour;

/** Shows a line from the model. An empty line still takes a row. */
export function StyledText({ line }: { line: Line }): ReactNode {
  const spans = line.filter(({ text }) => text !== '');
  if (spans.length <= 1) return <Text {...textProps(spans[0]?.styles ?? [])}>{spans[0]?.text ?? ' '}</Text>;
  return (
    <Text>
      {spans.map(({ text, styles }, index) => (
        <Text key={index} {...textProps(styles)}>
          {text}
        </Text>
      ))}
    </Text>
  );
}

/** Shows lines one under another. */
export function Rows({ lines }: { lines: readonly Line[] }): ReactNode {
  return lines.map((line, index) => <Row key={index} line={line} />);
}

const Row = memo(StyledText, isDeepStrictEqual);

const isColour = (style: Style): style is Colour => !['bold', 'dim', 'inverse', 'underline'].includes(style);

function textProps(styles: readonly Style[]): TextProps {
  return {
    color: styles.find(isColour),
    bold: styles.includes('bold'),
    dimColor: styles.includes('dim'),
    inverse: styles.includes('inverse'),
    underline: styles.includes('underline'),
  };
}
