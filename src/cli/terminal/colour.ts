import { styleText } from 'node:util';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';
export type Paint = (style: Style, text: string) => string;

function painter(stream: NodeJS.WriteStream): Paint {
  return (style, text) => (stream.isTTY && stream.hasColors() ? styleText(style, text, { stream }) : text);
}

/** Colour for results, which go to standard output. */
export const paint: Paint = painter(process.stdout);

/** Colour for progress and errors, which go to standard error. */
export const paintStatus: Paint = painter(process.stderr);
