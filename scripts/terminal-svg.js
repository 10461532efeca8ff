// Draws the output of `tmux capture-pane -e` as an SVG picture.
import stringWidth from 'string-width';

const CELL = { width: 8.4, height: 18 };
const MARGIN = 14;
const FONTS = "ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', monospace";

/** The colours are those of SGR 30 to 37. */
const DARK = {
  background: '#161a22',
  foreground: '#d8dee9',
  colours: ['#3b4252', '#f47076', '#7fd48b', '#e8c46a', '#6fa8f7', '#d49af0', '#5fcfe0', '#e5e9f0'],
};

// Fonts leave gaps between box-drawing characters, so these are drawn: from one edge of the cell to another.
const STROKES = {
  '─': ['left', 'right'],
  '━': ['left', 'right'],
  '│': ['top', 'bottom'],
  '▌': ['top', 'bottom'],
  '╭': ['right', 'bottom'],
  '╮': ['left', 'bottom'],
  '╰': ['right', 'top'],
  '╯': ['left', 'top'],
};

const round = (number) => Math.round(number * 10) / 10;
const escaped = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export function terminalSvg(screen, { columns, rows }, theme = DARK) {
  const width = round(columns * CELL.width + 2 * MARGIN);
  const height = rows * CELL.height + 2 * MARGIN;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" font-family="${FONTS}" font-size="14">`,
    '<title>The live view of Laneway</title>',
    `<rect width="100%" height="100%" rx="8" fill="${theme.background}"/>`,
    ...runsOf(screen).flatMap((run) => drawn(run, theme)),
    '</svg>\n',
  ].join('\n');
}

/** Pieces of text that have one style, with their places. */
function runsOf(screen) {
  let style = {};
  return screen.split('\n').flatMap((line, row) => {
    let column = 0;
    return line.split('\x1b[').flatMap((piece, index) => {
      const [, codes, rest] = index === 0 ? [piece, undefined, piece] : /^([\d;]*)m(.*)/.exec(piece);
      for (const code of codes?.split(';') ?? []) style = restyled(style, Number(code));
      // Each sign is placed by itself, so that a font's own idea of its width shifts nothing.
      return (rest.match(/[!-~]+( [!-~]+)*| +|─+|━+|./gu) ?? []).map((text) => {
        const run = { text, row, column, cells: stringWidth(text), ...style };
        column += run.cells;
        return run;
      });
    });
  });
}

function restyled(style, code) {
  if (code === 0) return {};
  if (code >= 30 && code <= 37) return { ...style, colour: code - 30 };
  const changes = {
    1: { bold: true },
    2: { dim: true },
    7: { inverse: true },
    22: { bold: false, dim: false },
    27: { inverse: false },
    39: { colour: undefined },
  };
  return { ...style, ...changes[code] };
}

function drawn({ text, row, column, cells, colour, bold, dim, inverse }, theme) {
  const [x, y, width] = [MARGIN + column * CELL.width, MARGIN + row * CELL.height, cells * CELL.width].map(round);
  const ink = theme.colours[colour] ?? theme.foreground;
  const faint = dim ? ' opacity=".55"' : '';
  const stroke = STROKES[text[0]];
  if (stroke) {
    const [midX, midY] = [round(x + width / 2), y + CELL.height / 2];
    const edges = { left: [x, midY], right: [round(x + width), midY], top: [midX, y], bottom: [midX, y + CELL.height] };
    const [from, to] = stroke.map((edge) => edges[edge]);
    const thickness = '━▌'.includes(text[0]) ? 3 : 1;
    return `<path d="M${from}Q${midX},${midY} ${to}" fill="none" stroke="${ink}" stroke-width="${thickness}"${faint}/>`;
  }
  const back = inverse
    ? [`<rect x="${x}" y="${y}" width="${width + 0.5}" height="${CELL.height}" fill="${ink}"/>`]
    : [];
  if (!text.trim()) return back;
  const stretch = text.length > 1 ? ` textLength="${width}"` : '';
  const weight = bold ? ' font-weight="bold"' : '';
  const fill = inverse ? theme.background : ink;
  return [...back, `<text x="${x}" y="${y + 14}" fill="${fill}"${stretch}${weight}${faint}>${escaped(text)}</text>`];
}
