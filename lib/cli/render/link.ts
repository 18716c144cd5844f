import { toned, type Line } from './text.ts';

export function linkLines(url: string | undefined): Line[] {
  return url === undefined ? [] : [[toned('faint', 'In the console: '), url]];
}
