/** A click on a fix: edit the cells as the kernel's plan says, and put the edit into effect. */

import { Notification } from '@jupyterlab/apputils';
import type { ICodeCellModel } from '@jupyterlab/cells';
import { NotebookActions, type NotebookPanel } from '@jupyterlab/notebook';
import type { Host } from '../view';
import type { Ask, Edit } from '../widget/protocol';
import { codeCells, inUnits, isEditable, reads } from './cells';
import { type Changes, edit } from './edit';

/** Serve the buttons of the report that is an output of `checked`. */
export function clickHost(panel: NotebookPanel, checked: ICodeCellModel, ask: Ask): Host {
  const apply = async (fix: number) => {
    const plan = await ask('plan', { fix });
    // From the comparison to the edit nothing is awaited, so no keystroke can come between them.
    const others = plan.edits.map((planned) => [locate(panel, planned), planned] as const);
    const changes = changesOf(panel, [...others, [checked, plan.checked]]);
    edit(panel, changes);
    const edited = changes.size
      ? `Edited ${changes.size} cell${changes.size === 1 ? '' : 's'}.`
      : 'The edit was in place already.';
    const obstacle = await ask('bind', { fix }).catch(({ message }: Error) => {
      throw new Error(`${edited} It could not be put into effect: ${message}`);
    });
    return { edited, obstacle };
  };
  return {
    async apply(fix) {
      const { edited, obstacle } = await apply(fix);
      return { message: `${edited} ${obstacle ?? 'Run this cell when you are ready.'}` };
    },
    async applyAndRerun(fix) {
      const { edited, obstacle } = await apply(fix);
      if (obstacle) return { message: `${edited} This cell was not rerun. ${obstacle}` };
      // The run clears the output that holds the button, and with it any answer.
      Notification.info(edited, { autoClose: 5000 });
      const cells = panel.content.widgets.filter((cell) => cell.model === checked);
      await NotebookActions.runCells(panel.content, cells, panel.sessionContext);
      return { message: edited };
    },
  };
}

/** Find an edit's cell by id, or else by text: a cell may have no id yet, or have been pasted. */
function locate(panel: NotebookPanel, { cell_id, before, after }: Edit): ICodeCellModel {
  const cells = codeCells(panel);
  const byId = cells.find((cell) => cell.id === cell_id);
  if (byId) return byId;
  const [first, second] = cells.filter((cell) => reads(cell, before) || reads(cell, after));
  if (!first) refuse('the cell to edit is gone, or has changed since it ran');
  if (second) refuse('two cells read like the one to edit; run that one, then this cell');
  return first;
}

function changesOf(panel: NotebookPanel, edits: (readonly [ICodeCellModel, Edit])[]): Changes {
  const found: Changes = new Map();
  for (const [cell, { before, after, changes }] of edits) {
    if (!codeCells(panel).includes(cell)) refuse('the checked cell is gone');
    if (reads(cell, after)) continue;
    if (!reads(cell, before)) {
      refuse(`${nameOf(cell)} has changed since it ran; run it again for a new offer`);
    }
    if (!isEditable(cell)) refuse(`${nameOf(cell)} is read-only`);
    found.set(
      cell,
      changes.map(([start, end, text]) => [inUnits(before, start), inUnits(before, end), text]),
    );
  }
  return found;
}

function nameOf({ executionCount }: ICodeCellModel): string {
  return executionCount ? `cell [${executionCount}]` : 'the cell to edit';
}

function refuse(reason: string): never {
  throw new Error(`Nothing was changed: ${reason}.`);
}
