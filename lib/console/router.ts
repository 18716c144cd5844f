import { useLayoutEffect, useState } from 'preact/hooks';
import { CONSOLE } from '../contract/links.ts';

export function navigate(address: string, how: 'pushState' | 'replaceState' = 'pushState'): void {
  history[how](null, '', address);
  scrollTo(0, 0);
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Takes over plain clicks on links to other views, so that a link needs no component of its own. */
function follow(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  const address = link?.getAttribute('href');
  const plain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
  if (!plain || !address?.startsWith(`${CONSOLE}/`)) return;
  event.preventDefault();
  navigate(address);
}

/** A choice that is kept in the address, so that a link holds it and the back button finds it again. */
export function useQuery(name: string): [string, (value: string) => void] {
  const [value, setValue] = useState(new URLSearchParams(location.search).get(name) ?? '');
  function choose(next: string): void {
    setValue(next);
    const url = new URL(location.href);
    if (next === '') url.searchParams.delete(name);
    else url.searchParams.set(name, next);
    history.replaceState(null, '', url);
  }
  return [value, choose];
}

/** The present address, and a number that differs for each visit, even one to the same address. */
export function useAddress(): { readonly url: URL; readonly visit: number } {
  const [address, setAddress] = useState({ url: new URL(location.href), visit: 0 });
  useLayoutEffect(() => {
    const listening = new AbortController();
    const moved = (): void => setAddress(({ visit }) => ({ url: new URL(location.href), visit: visit + 1 }));
    addEventListener('popstate', moved, listening);
    addEventListener('click', follow, listening);
    return () => listening.abort();
  }, []);
  return address;
}
