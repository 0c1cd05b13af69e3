import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

/** The page's colours, which follow light and dark. Its style sheet does not reach into the editor. */
export const editorTheme: Extension = [
  EditorView.theme({
    '&': { height: '100%' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { font: '13px / 1.6 var(--code)' },
    '.cm-content': { padding: '10px 0', caretColor: 'var(--text)' },
    '.cm-placeholder': { color: 'var(--muted)' },
    '.cm-gutters': { border: '0', background: 'var(--surface)', color: 'var(--muted)' },
    '.cm-lineNumbers .cm-gutterElement': { padding: '0 8px 0 14px' },
    // CodeMirror's own underline is a data: image, which the Content-Security-Policy forbids.
    '.cm-lintRange-error': { backgroundImage: 'none', textDecoration: 'underline wavy var(--bad)' },
    '.cm-tooltip': {
      border: '1px solid var(--edge)',
      borderRadius: '7px',
      background: 'var(--surface)',
      overflow: 'hidden',
    },
    '.cm-tooltip.cm-tooltip-autocomplete > ul': { font: '13px / 1.6 var(--code)', maxHeight: '14em' },
    '.cm-tooltip.cm-tooltip-autocomplete > ul > li': {
      padding: '3px 10px',
      whiteSpace: 'normal',
      overflowWrap: 'anywhere',
    },
    '.cm-tooltip-autocomplete ul li[aria-selected]': {
      background: 'var(--accent-tint)',
      color: 'var(--text)',
    },
    '.cm-completionDetail': { color: 'var(--muted)', marginLeft: '1em' },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.null, tags.bool], color: 'var(--accent)' },
      { tag: [tags.string, tags.number], color: 'var(--good)' },
      { tag: tags.special(tags.string), color: 'inherit' },
      { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
    ]),
  ),
];
