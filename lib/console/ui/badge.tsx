import type { JSX } from 'preact';
import type { Label } from '../labels.ts';

export function Badge({ label: [tone, text] }: { label: Label }): JSX.Element {
  return <span class={`badge ${tone}`}>{text}</span>;
}
