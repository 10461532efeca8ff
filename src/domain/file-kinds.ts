// What a file's name and lines say of it to a reviewer. These are guesses, so they only order and fold a diff.

const LOCKFILE =
  /(^|\/)(npm-shrinkwrap\.json|go(\.work)?\.sum|Package\.resolved|\.terraform\.lock\.hcl|[^/]+[.-]lock\.(json|yaml)|[^/]+\.(lock|lockb|lockfile))$/;
const GENERATED =
  /\.(min\.(js|css)|(js|css)\.map|pb\.(go|cc|h)|(gen|generated)\.\w+)$|_pb2(_grpc)?\.pyi?$|(^|\/)__generated__\//;
const BINARY =
  /\.(png|jpe?g|gif|webp|avif|ico|icns|bmp|tiff?|pdf|woff2?|[ot]tf|eot|mp[34]|mov|wav|ogg|webm|zip|gz|tgz|xz|bz2|zst)$/i;
const TEST_FILE =
  /(^|\/)(tests?|__tests__|specs?|e2e)\/|(^|\/)test_[^/]*$|[._-](test|spec)s?\.\w+$|[a-z](Tests?|Spec)\.\w+$/;

const TEST_CASE =
  /\bx?(it|test)(\.\w+)*\s*[("'`]|\b(async )?def test|\bfunc Test|#\[(\w+::)?test\b|@(Parameterized)?Test\b|\[(Fact|Theory|Test)\b|\bfunction test/;
/** `only` is among them, because it skips every other test. */
const SKIP =
  /\b(it|test|describe|suite|context|this|t)(\.\w+)*\.(skip|skipIf|only|todo|fixme)\b|\b(x(it|test|describe)|fdescribe)\b|\bskip: |\b(pytest(\.mark)?|unittest)\.(skip|xfail|expectedFailure)|\.skipTest\(|#\[ignore\b|\b[tb]\.Skip(f|Now)?\(|@(Disabled|Ignore)\b|\bSkip\s*=|\bmarkTestSkipped\b/;
const COMMENT = /^\s*(\/\/|\/?\*|#(?!\[))/;

/** Matches every line that `testChanges` counts. */
export const ABOUT_TESTS = new RegExp(`${TEST_CASE.source}|${SKIP.source}`);

export const isLockfile = (path: string): boolean => LOCKFILE.test(path);
export const hasGeneratedName = (path: string): boolean => GENERATED.test(path);
export const hasBinaryName = (path: string): boolean => BINARY.test(path);
export const isTestFile = (path: string): boolean => TEST_FILE.test(path);

/** Rust keeps its tests beside the code. */
export const mayHoldTests = (path: string): boolean => isTestFile(path) || path.endsWith('.rs');

/** Returns how many fewer tests a file has after these lines of its patch, and how many more are skipped. */
export function testChanges(lines: Iterable<{ sign: string; text: string }>): { removed: number; skipped: number } {
  let [removed, skipped] = [0, 0];
  for (const { sign, text } of lines) {
    const change = COMMENT.test(text) ? 0 : Number(sign === '+') - Number(sign === '-');
    // `pattern.test(text)` is no test case.
    if (TEST_CASE.test(text.replace(/\.(it|test)\b/g, ''))) removed -= change;
    if (SKIP.test(text)) skipped += change;
  }
  return { removed: Math.max(0, removed), skipped: Math.max(0, skipped) };
}
