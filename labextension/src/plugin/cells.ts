/** Find and read a notebook's code cells. */

import type { ICodeCellModel } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';

export function codeCells(panel: NotebookPanel): ICodeCellModel[] {
  const cells = [...(panel.model?.cells ?? [])];
  return cells.filter((cell): cell is ICodeCellModel => cell.type === 'code');
}

export function isEditable(cell: ICodeCellModel): boolean {
  return cell.getMetadata('editable') !== false;
}

/** Whether a cell has this text, but for the trailing newlines that IPython's history drops. */
export function reads(cell: ICodeCellModel, text: string): boolean {
  return cell.sharedModel.getSource().trimEnd() === text.trimEnd();
}

/** Turn an offset in Python's code points into one in JavaScript's UTF-16 units. */
export function inUnits(text: string, offset: number): number {
  return [...text].slice(0, offset).join('').length;
}
