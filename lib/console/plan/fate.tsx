import type { ComponentChildren, JSX } from 'preact';
import { figure } from '../format.ts';
import type { Tone } from '../labels.ts';
import { tally, type Fate } from './outline.ts';

/** Each has a sign and a word, so that colour is never the only signal. */
export const LOOKS: Readonly<Record<Fate, { tone: Tone; sign: string; word: string }>> = {
  error: { tone: 'danger', sign: '!', word: 'error' },
  delete: { tone: 'danger', sign: '−', word: 'delete' },
  replace: { tone: 'danger', sign: '±', word: 'replace' },
  update: { tone: 'warning', sign: '~', word: 'update' },
  create: { tone: 'success', sign: '+', word: 'create' },
  import: { tone: 'info', sign: '←', word: 'import' },
  move: { tone: 'info', sign: '→', word: 'move' },
  release: { tone: 'info', sign: '↗', word: 'release' },
  noop: { tone: 'neutral', sign: '=', word: 'unchanged' },
};

function Sign({ fate }: { fate: Fate }): JSX.Element {
  return (
    <span class={`sign ${LOOKS[fate].tone}`} aria-hidden="true">
      {LOOKS[fate].sign}
    </span>
  );
}

export function FateWord({ fate }: { fate: Fate }): JSX.Element {
  return <span class={`word ${LOOKS[fate].tone}`}>{LOOKS[fate].word}</span>;
}

/** A line that starts with a fate's sign and ends with its word. */
export function Fated({ fate, children }: { fate: Fate; children: ComponentChildren }): JSX.Element {
  return (
    <>
      <Sign fate={fate} />
      <span class="grow">{children}</span>
      <FateWord fate={fate} />
    </>
  );
}

export function Counts({ counts }: { counts: readonly (readonly [Fate, number])[] }): JSX.Element {
  return (
    <span class="counts">
      {counts.map(([fate, count]) => (
        <span>
          <b class={LOOKS[fate].tone}>{figure(count)}</b> {LOOKS[fate].word}{' '}
        </span>
      ))}
    </span>
  );
}

export function tallyText(fates: readonly Fate[]): string {
  return tally(fates)
    .map(([fate, count]) => `${figure(count)}\u00A0${LOOKS[fate].word}`)
    .join(', ');
}
