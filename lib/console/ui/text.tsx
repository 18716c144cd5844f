import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useId } from 'preact/hooks';
import { parseKey, type Key } from '../../model/key.ts';
import { fromNow, webAddress } from '../format.ts';

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Plumbline`), [title]);
}

export function PageTitle({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="heading">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  /** What stands beside the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, aside, children }: SectionProps): JSX.Element {
  const id = useId();
  return (
    <section aria-labelledby={id}>
      <div class="heading">
        <h2 id={id}>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export function Time({ at, exact }: { at: string; exact?: boolean }): JSX.Element {
  const time = Date.parse(at);
  return (
    <time dateTime={at} title={exact ? at : EXACT.format(time)}>
      {exact ? EXACT.format(time) : fromNow(time, Date.now())}
    </time>
  );
}

/** A link only if the address is a web address, and else plain text. */
export function Outside({
  to,
  children,
}: {
  to: string | undefined;
  children: ComponentChildren;
}): JSX.Element {
  const href = webAddress(to);
  if (href === undefined) return <span>{children}</span>;
  return (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** A name that breaks between its parts on a narrow screen. */
export function Name({ text }: { text: string }): JSX.Element {
  return <span class="key">{text.split(/(?<=\.)/).map((part) => [part, <wbr />])}</span>;
}

/** A template's resource goes by its logical id: the rest of its key only names the stack again. */
export function KeyName({ name }: { name: Key }): JSX.Element {
  const address = parseKey(name);
  if (address?.kind === 'TemplateResource') return <Name text={address.name} />;
  const split = name.indexOf('/') + 1;
  return (
    <span>
      <span class="muted">{name.slice(0, split)}</span>
      <wbr />
      <Name text={name.slice(split)} />
    </span>
  );
}

/** Terraform's addresses say their type already. */
export function TypeName({ name, type }: { name: string; type: string }): JSX.Element | null {
  return name.includes(`${type}.`) ? null : <small>{type}</small>;
}

export function Commands({ lines }: { lines: readonly string[] }): JSX.Element {
  return (
    <pre class="commands">
      {lines.map((line) => (
        <code>{line}</code>
      ))}
    </pre>
  );
}
