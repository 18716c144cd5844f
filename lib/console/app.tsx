import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { api, SIGNED_OUT } from './api.ts';
import { useLoad } from './loading.ts';
import { placeOf, type Place } from './place.ts';
import { useAddress } from './router.ts';
import { Session } from './session.ts';
import { TopBar } from './top-bar.tsx';
import { Loaded } from './ui/states.tsx';
import { SignIn } from './views/sign-in.tsx';
import { View } from './views/view.tsx';

export function App(): JSX.Element {
  const { url, visit } = useAddress();
  const place = placeOf(url);
  const [signedOut, setSignedOut] = useState(false);
  useLayoutEffect(() => {
    const listening = new AbortController();
    addEventListener(SIGNED_OUT, () => setSignedOut(true), listening);
    return () => listening.abort();
  }, []);

  // The form stands in for the view at the view's own address, so that a link survives signing in.
  if (signedOut || place?.view === 'signIn')
    return <SignIn key={visit} onSignedIn={() => setSignedOut(false)} />;
  return <Shell place={place} visit={visit} />;
}

function Shell({ place, visit }: { place: Place | undefined; visit: number }): JSX.Element {
  const me = useLoad(() => api.call('whoAmI', {}));
  const main = useRef<HTMLElement>(null);
  // After a move within the app, a screen reader starts at the new view, and so does the Tab key.
  useEffect(() => {
    if (visit > 0) main.current?.focus({ preventScroll: true });
  }, [visit]);
  return (
    <>
      {me.value && <TopBar me={me.value} view={place?.view} />}
      <main ref={main} tabIndex={-1}>
        <Loaded load={me} what="the console">
          {(value) => (
            <Session.Provider value={value}>
              <View key={visit} place={place} />
            </Session.Provider>
          )}
        </Loaded>
      </main>
    </>
  );
}
