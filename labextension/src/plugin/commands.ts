/** Palette commands that put `%%gridcheck` on cells and take it off. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { ICommandPalette } from '@jupyterlab/apputils';
import type { ICodeCellModel } from '@jupyterlab/cells';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import { codeCells, isEditable } from './cells';
import { type Changes, edit } from './edit';

const HEADER = /^\s*%%gridcheck(?=\s|$)[^\r\n]*(\r?\n)?/;

export function addCommands(
  app: JupyterFrontEnd,
  notebooks: INotebookTracker,
  palette: ICommandPalette | null,
): void {
  const add = (command: string, label: string, change: (cells: ICodeCellModel[]) => Changes) => {
    app.commands.addCommand(command, {
      label,
      describedBy: { args: { type: 'object', properties: {} } },
      isEnabled: () => selected(notebooks.currentWidget).length > 0,
      execute() {
        const panel = notebooks.currentWidget;
        if (panel) edit(panel, change(selected(panel)));
      },
    });
    palette?.addItem({ command, category: 'gridmagic' });
  };
  add('gridmagic:toggle-check', 'Toggle %%gridcheck', (cells) => toggled(cells, '%%gridcheck'));
  add('gridmagic:toggle-dry-run', 'Toggle %%gridcheck --dry-run', (cells) =>
    toggled(cells, '%%gridcheck --dry-run'),
  );
}

function selected(panel: NotebookPanel | null): ICodeCellModel[] {
  const chosen = new Set(panel?.content.selectedCells.map((cell) => cell.model));
  return panel ? codeCells(panel).filter((cell) => chosen.has(cell) && isEditable(cell)) : [];
}

/** Take the line off if all the cells have one, and otherwise give it to those that lack it. */
function toggled(cells: ICodeCellModel[], line: string): Changes {
  const source = (cell: ICodeCellModel) => cell.sharedModel.getSource();
  const lacking = cells.filter((cell) => !HEADER.test(source(cell)));
  return new Map(
    lacking.length
      ? lacking.map((cell) => [cell, [[0, 0, `${line}\n`]]])
      : cells.map((cell) => [cell, [[0, HEADER.exec(source(cell))![0].length, '']]]),
  );
}
