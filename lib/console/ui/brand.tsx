import type { JSX } from 'preact';

/** A plumb bob on its line, and the name. */
export function Brand(): JSX.Element {
  return (
    <span class="brand">
      <svg width="14" height="24" viewBox="0 0 14 24" aria-hidden="true">
        <path d="M6.25 0h1.5v8H10l3 4.5L7 24 1 12.5 4 8h2.25z" />
      </svg>
      <span>Plumbline</span>
    </span>
  );
}
