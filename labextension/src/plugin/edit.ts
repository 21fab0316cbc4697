/**
 * Change cells in one step, which Z undoes for all of them and Ctrl+Z within each one.
 *
 * Those keys use two histories, and text is lost if both hold the same change. So only a cell's
 * own history holds it. The notebook's holds a token, whose coming and going makes a new change.
 */

import type { YCodeCell, YNotebook } from '@jupyter/ydoc';
import { Notification } from '@jupyterlab/apputils';
import type { ICodeCellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { codeCells } from './cells';

/** Text to put in the place of a range of UTF-16 units. */
export type Change = [start: number, end: number, text: string];
export type Changes = Map<ICodeCellModel, Change[]>;

/** One side of a cell's edit: its text, and the changes that lead to the other side. */
interface Side {
  text: string;
  changes: Change[];
}

export function edit(panel: NotebookPanel, changes: Changes): void {
  if (!changes.size) return;
  const notebook = panel.model!.sharedModel as YNotebook;
  if (!notebook.disableDocumentWideUndoRedo) {
    // The user has chosen one history for everything.
    asOneStep(notebook, () => {
      for (const [cell, own] of changes) change(cell, own);
    });
    return;
  }
  const edits = [...changes].map(([cell, own]) => {
    const before = { text: cell.sharedModel.getSource(), changes: own };
    const undoing = asOneStep(cell.sharedModel as YCodeCell, () => change(cell, own));
    return { id: cell.id, before, after: { text: cell.sharedModel.getSource(), changes: undoing } };
  });

  const [tokens, token] = [notebook.ydoc.getMap('gridmagic'), `${Math.random()}`];
  notebook.undoManager.addToScope(tokens);
  asOneStep(notebook, () => tokens.set(token, true));
  tokens.observe(({ keysChanged }) => {
    if (!keysChanged.has(token)) return;
    for (const { id, before, after } of edits) {
      const cell = codeCells(panel).find((each) => each.id === id);
      if (cell && tokens.has(token)) cross(cell, before, after);
      else if (cell) cross(cell, after, before);
    }
  });
}

/** Take a cell to the other side of its edit, unless it has been typed in since. */
function cross(cell: ICodeCellModel, from: Side, to: Side): void {
  const text = cell.sharedModel.getSource();
  if (text === from.text) {
    asOneStep(cell.sharedModel as YCodeCell, () => change(cell, from.changes));
  } else if (text !== to.text) {
    Notification.info('A cell was typed in since that edit. Undo within the cell instead.', {
      autoClose: 5000,
    });
  }
}

/** Make changes that do not overlap, and return those that would undo them. */
function change({ sharedModel }: ICodeCellModel, changes: Change[]): Change[] {
  const before = sharedModel.getSource();
  let shift = 0;
  return changes
    .toSorted((one, other) => one[0] - other[0] || one[1] - other[1])
    .map(([from, to, text]) => {
      const [start, end] = [Math.min(from, before.length), Math.min(to, before.length)];
      sharedModel.updateSource(start + shift, end + shift, text);
      const at = start + shift;
      shift += text.length - (end - start);
      return [at, at + text.length, before.slice(start, end)];
    });
}

/** Keep what `action` does apart from the typing just before and after it. */
function asOneStep<Result>(model: YNotebook | YCodeCell, action: () => Result): Result {
  let result!: Result;
  model.undoManager?.stopCapturing();
  model.transact(() => {
    result = action();
  });
  // Inside an observer, the history hears of the transaction only once that has returned.
  queueMicrotask(() => model.undoManager?.stopCapturing());
  return result;
}
