import { options, render } from 'preact';
import { App } from './app.tsx';
import { spellOutUnseen } from './printable.ts';

options.vnode = spellOutUnseen;
render(<App />, document.getElementById('app') ?? document.body);
