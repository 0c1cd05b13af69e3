import {
  acceptCompletion,
  autocompletion,
  type CompletionContext,
  type CompletionResult,
  closeCompletion,
  startCompletion,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { SQLDialect } from '@codemirror/lang-sql';
import { bracketMatching } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { Prec } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import type { Place } from '../../../../core/errors.ts';
import { RESERVED_WORDS } from '../../../../core/sql/grammar.ts';
import { h } from '../dom.ts';
import { type Catalogue, suggest } from './completion.ts';
import { editorTheme } from './editor-theme.ts';

const KEYWORDS = [
  ...RESERVED_WORDS,
  ...'ASC DESC EXPLAIN INTERVAL LIMIT OFFSET OVER PARTITION SHOW'.split(' '),
];
const TRINO = SQLDialect.define({ keywords: KEYWORDS.join(' ').toLowerCase() });

export interface Editor {
  readonly element: HTMLElement;
  text(): string;
  setText(text: string): void;
  /** The selection, or else all. It keeps its lines and columns, so that an error's place holds in the editor. */
  query(): string;
  /** Underlines the word at `place`. With none, it clears the mark. */
  markError(message?: string, place?: Place): void;
  /** Offers names again, for one who began to type before they were known. */
  offerNames(): void;
  focus(): void;
}

interface Handlers {
  catalogue(): Catalogue;
  onChange(): void;
  onRun(): void;
}

export function createEditor({ catalogue, onChange, onRun }: Handlers): Editor {
  const element = h('div', { class: 'editor card' });
  // In a shadow root CodeMirror needs no <style> element, which the Content-Security-Policy forbids.
  const root = element.attachShadow({ mode: 'open' });
  let isTyping = false;
  const run = (target: EditorView): boolean => {
    isTyping = false;
    closeCompletion(target);
    onRun();
    return true;
  };
  const view = new EditorView({
    root,
    parent: root,
    extensions: [
      Prec.high(
        keymap.of([
          { key: 'Mod-Enter', run },
          { key: 'Tab', run: acceptCompletion },
        ]),
      ),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      history(),
      lineNumbers(),
      bracketMatching(),
      TRINO,
      autocompletion({ override: [(context) => completions(context, catalogue())], icons: false }),
      placeholder('SELECT * FROM schema.table'),
      editorTheme,
      EditorView.contentAttributes.of({ 'aria-label': 'Query' }),
      EditorView.updateListener.of(({ docChanged, selectionSet, transactions }) => {
        if (docChanged || selectionSet)
          isTyping = transactions.some((each) => each.isUserEvent('input.type'));
        if (docChanged) onChange();
      }),
    ],
  });
  return {
    element,
    text: () => view.state.doc.toString(),
    setText: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
    query() {
      const { from, to, empty } = view.state.selection.main;
      if (empty) return view.state.doc.toString();
      return view.state.sliceDoc(0, from).replace(/[^\n]/g, ' ') + view.state.sliceDoc(from, to);
    },
    markError(message = '', place) {
      const { state } = view;
      if (!place?.line || place.line > state.doc.lines) return view.dispatch(setDiagnostics(state, []));
      const line = state.doc.line(place.line);
      const from = Math.min(line.to, line.from + (place.column ?? 1) - 1);
      const to = Math.min(line.to, Math.max(from + 1, state.wordAt(from)?.to ?? 0));
      view.dispatch(setDiagnostics(state, [{ from, to, message, severity: 'error' }]), {
        effects: EditorView.scrollIntoView(from),
      });
    },
    offerNames() {
      const { head } = view.state.selection.main;
      if (view.hasFocus && isTyping && /[\w.]/.test(view.state.sliceDoc(head - 1, head)))
        startCompletion(view);
    },
    focus: () => view.focus(),
  };
}

function completions(
  { state, pos, explicit }: CompletionContext,
  catalogue: Catalogue,
): CompletionResult | null {
  const found = suggest(state.doc.toString(), pos, catalogue);
  if (!found) return null;
  const { from, options, isNameOnly } = found;
  const isWanted = explicit || from < pos || state.sliceDoc(pos - 1, pos) === '.';
  if (!isWanted || /^\d/.test(state.sliceDoc(from, pos))) return null;
  const keywords = isNameOnly ? [] : KEYWORDS.map((label) => ({ label }));
  return {
    from,
    options: [...options.map((each) => ({ ...each, boost: each.type === 'column' ? 1 : 0 })), ...keywords],
  };
}
