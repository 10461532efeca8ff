import type { Options } from 'string-width';

/**
 * The columns that text takes on a terminal. The library costs more to load than Node does to start, so it is loaded
 * only for text that needs it. The build puts this in its place for yargs and Ink too.
 */
export default function widthOf(text: string, options?: Options): number {
  if (/^[ -~…]*$/.test(text)) return text.length;
  return (require('string-width') as typeof import('string-width')).default(text, options);
}
