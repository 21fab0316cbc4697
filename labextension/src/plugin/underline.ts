/** Underline the span at fault in each finding, for as long as its report is shown. */

import { type ChangeDesc, type Extension, StateEffect, type Text } from '@codemirror/state';
import type { ViewUpdate } from '@codemirror/view';
import { Decoration, EditorView, hoverTooltip, ViewPlugin } from '@codemirror/view';
import { EditorExtensionRegistry, type IEditorExtensionFactory } from '@jupyterlab/codemirror';
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Finding, Report } from '../view';
import { codeCells, inUnits, reads } from './cells';

/** Where a finding is, as the output's metadata has it: in code points of the cell as it ran. */
export interface Underline {
  launch: number;
  finding: number;
  cell_id: string | null;
  cell_text: string;
  start: number;
  end: number;
}

interface Span {
  from: number;
  to: number;
}

/** A span of `text`, both as an editor counts them: with one character to a line break. */
interface Mark extends Span {
  text: string;
  finding: Finding;
}

/** The marks of one cell, and the editors that show it. */
class Marks {
  private static readonly all = new WeakMap<object, Marks>();
  readonly marks = new Set<Mark>();
  readonly editors = new Set<EditorView>();

  static of(cell: object): Marks {
    const marks = Marks.all.get(cell) ?? new Marks();
    Marks.all.set(cell, marks);
    return marks;
  }

  redraw(): void {
    for (const editor of this.editors) editor.dispatch({ effects: changed.of(null) });
  }
}

const changed = StateEffect.define<null>();

/** Show a report's underlines until the returned function is called. */
export function underline(panel: NotebookPanel, report: Report, underlines: Underline[]) {
  const added = new Map<Mark, Marks>();
  const cells = codeCells(panel);
  for (const { launch, finding, cell_id, cell_text, start, end } of underlines) {
    if (cell_text === undefined) continue; // Format 1 names no span.
    const [cell, twin] = cells.filter((each) =>
      cell_id ? each.id === cell_id : reads(each, cell_text),
    );
    if (!cell || twin) continue;
    const upTo = (offset: number) => unixLines(cell_text.slice(0, inUnits(cell_text, offset)));
    const span = { from: upTo(start).length, to: upTo(end).length, text: unixLines(cell_text) };
    added.set({ ...span, finding: report.launches[launch].findings[finding] }, Marks.of(cell));
  }
  const apply = (operation: 'add' | 'delete') => {
    for (const [mark, { marks }] of added) marks[operation](mark);
    for (const marks of new Set(added.values())) marks.redraw();
  };
  apply('add');
  return () => apply('delete');
}

export const underlineExtension: IEditorExtensionFactory = {
  name: 'gridmagic:underline',
  factory: ({ inline, model }) =>
    inline ? EditorExtensionRegistry.createImmutableExtension(showing(Marks.of(model))) : null,
};

/** Where a cell's marks are in one editor. A mark follows edits, and lapses with one of its own. */
class Placement {
  decorations = Decoration.none;
  private spans = new Map<Mark, Span>();

  constructor(
    private readonly editor: EditorView,
    private readonly cell: Marks,
  ) {
    cell.editors.add(editor);
    this.place(editor.state.doc);
  }

  update({ docChanged, transactions, state, changes }: ViewUpdate): void {
    const told = transactions.some(({ effects }) => effects.some((effect) => effect.is(changed)));
    if (docChanged || told) this.place(state.doc, changes);
  }

  destroy(): void {
    this.cell.editors.delete(this.editor);
  }

  /** The marks that a position lies in, one of each code. */
  at(position: number): Finding[] {
    const hits = [...this.spans].filter(([, { from, to }]) => from <= position && position <= to);
    return [...new Map(hits.reverse().map(([{ finding }]) => [finding.code, finding])).values()];
  }

  private place(doc: Text, changes?: ChangeDesc): void {
    const [earlier, text] = [this.spans, doc.toString()];
    this.spans = new Map();
    const ranges = new Map<string, ReturnType<Decoration['range']>>();
    for (const mark of this.cell.marks) {
      const known = earlier.get(mark);
      const followed = known &&
        changes && {
          from: changes.mapPos(known.from, 1),
          to: changes.mapPos(known.to, -1),
        };
      const intact = followed && text.slice(followed.from, followed.to) === spanned(mark);
      const span = intact ? followed : located(mark, text);
      if (!span || span.from >= span.to) continue;
      this.spans.set(mark, span);
      const style = `gridmagic-underline gridmagic-${mark.finding.severity}`;
      const range = Decoration.mark({ class: style }).range(span.from, span.to);
      ranges.set(`${span.from} ${span.to} ${style}`, range);
    }
    this.decorations = Decoration.set([...ranges.values()], true);
  }
}

/** Find a mark after edits that were not followed, if it is clear of all that may have changed. */
function located({ from, to, text }: Mark, current: string): Span | null {
  const [old, now] = [text.trimEnd(), current.trimEnd()];
  if (old === now) return { from, to: Math.min(to, now.length) };
  let [head, tail] = [0, 0];
  while (head < old.length && old[head] === now[head]) head++;
  while (tail < old.length && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  // Where the two overlap, as with identical lines, the change may have been anywhere in between.
  const slack = Math.max(0, head + tail - Math.min(old.length, now.length));
  if (to <= head - slack) return { from, to };
  const shift = now.length - old.length;
  return from >= old.length - tail + slack ? { from: from + shift, to: to + shift } : null;
}

function spanned({ text, from, to }: Mark): string {
  return text.slice(from, to);
}

function unixLines(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

function showing(cell: Marks): Extension {
  const placement = ViewPlugin.define((editor) => new Placement(editor, cell), {
    decorations: ({ decorations }) => decorations,
  });
  const tooltip = hoverTooltip((editor, pos) => {
    const findings = editor.plugin(placement)?.at(pos) ?? [];
    return findings.length ? { pos, above: true, create: () => describe(findings) } : null;
  });
  return [placement, tooltip, theme];
}

function describe(findings: Finding[]): { dom: HTMLElement } {
  const dom = document.createElement('div');
  dom.className = 'gridmagic-tooltip';
  dom.role = 'tooltip';
  for (const { severity, code, message } of findings) {
    dom.appendChild(document.createElement('div')).append(`${severity} [${code}]: ${message}`);
  }
  return { dom };
}

const theme = EditorView.baseTheme({
  '.gridmagic-underline': { textUnderlineOffset: '3px', textDecorationSkipInk: 'none' },
  '.gridmagic-error': { textDecoration: 'underline wavy var(--jp-error-color1)' },
  '.gridmagic-warning': { textDecoration: 'underline dashed var(--jp-warn-color1)' },
  '.gridmagic-note': { textDecoration: 'underline dotted var(--jp-info-color1)' },
  '.gridmagic-tooltip': {
    display: 'grid',
    gap: '4px',
    maxWidth: '40em',
    padding: '4px 8px',
    background: 'var(--jp-layout-color1)',
    color: 'var(--jp-ui-font-color1)',
    font: 'var(--jp-ui-font-size1) / 1.4 var(--jp-ui-font-family)',
  },
});
