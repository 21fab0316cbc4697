/** The JSON of `Report.to_dict()`, which is all that the view reads. */

import type { Device, Finding, Launch, Overlay } from './records';

export type * from './records';

export type Dim3 = Launch['grid'];
export type Axis = NonNullable<Finding['axis']>;
export type Severity = Finding['severity'];
export type Outcome = Launch['outcome'];

/** The newest version of the JSON that this view understands. */
export const FORMAT = 2;

export interface Report {
  format: number;
  /** Null only while there is no launch. */
  device: Device | null;
  remarks: string[];
  /** In a refused launch, `grid` and `block` may hold zero, negative or enormous numbers. */
  launches: Launch[];
  /** Why no button may offer to run the cell again, if none may. */
  caution?: string | null;
  /** Cells with the fixes that are in effect but could not be written into them. */
  kept?: CellText[];
  /** Present in `gridmagic.explore`, whose one launch these controls describe. */
  explorer?: ExplorerState & { devices: string[] };
}

export interface Fix {
  id: number;
  title: string;
  diff: string;
  /** For a fused grid: the kernel and its launch as a person would fuse them. */
  plain?: string | null;
  /** What came of trying it, such as "traced again: no race". */
  trial?: string | null;
}

export interface CellText {
  name: string;
  text: string;
}

/** The traits of `gridmagic.explore`'s widget. */
export interface ExplorerState {
  grid: number[];
  block: number[];
  shape: number[] | null;
  /** The axis that indexes each dimension of the shape, such as `"yx"`. */
  axes: string;
  device: string;
}

/** Return a report of any format in the newest, with each fix in full wherever it is named. */
export function completed(report: Report): Report {
  const fixes = new Map<number, Fix>();
  const launches = report.format === 1 ? report.launches.map(fromFormat1) : report.launches;
  for (const { rewrite, findings } of launches) {
    for (const fix of [rewrite, ...findings.flatMap((finding) => finding.fixes)]) {
      if (fix?.title) fixes.set(fix.id, fix);
    }
  }
  const whole = ({ id }: Fix) => fixes.get(id)!;
  return {
    ...report,
    launches: launches.map((launch) => ({
      ...launch,
      rewrite: launch.rewrite && whole(launch.rewrite),
      findings: launch.findings.map((found) => ({ ...found, fixes: found.fixes.map(whole) })),
    })),
  };
}

/** In format 1 a finding is only words, the one fix is the rewrite, and no axes are guessed. */
function fromFormat1(launch: Launch, id: number): Launch {
  const rewrite = launch.rewrite && { id, title: 'Fuse grid', diff: launch.rewrite.diff };
  const findings = launch.findings.map((found) => {
    const fixes = rewrite && found.code === 'grid-limit' ? [rewrite] : [];
    return { ...found, array: null, culprits: [], fixes };
  });
  const overlays = launch.arguments.flatMap(({ shape, axes }, argument): Overlay[] => {
    const guessed = !axes;
    return shape?.length ? [{ argument, axes: axes ?? 'flat', guessed, plausible: !guessed }] : [];
  });
  return { ...launch, rewrite, findings, overlays, occupancy: null, checked: [] };
}
