// The entry of the bundle that has no chunks, and so needs nothing more from the package once it has started.
import { main } from './main.ts';

void main(process.argv.slice(2));
