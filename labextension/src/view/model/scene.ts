/** What the linked panels of one launch share. */

import type { Culprit, Device, Finding, Launch } from '../report';
import type { Focus } from './focus';
import { contains, dim3, type Position } from './geometry';
import type { LaidArray } from './overlay';

export interface Scene {
  launch: Launch;
  device: Device;
  overlay: LaidArray | null;
  focus: Focus;
}

/** The culprit of missed elements is a thread that a larger grid would have had. */
export function wasLaunched({ block, thread }: Position, launch: Launch): boolean {
  return contains(launch.grid, block) && contains(launch.block, thread);
}

/** Each of the launch's threads that a finding blames, with that finding. */
export function culpritsOf(launch: Launch): [Culprit, Finding][] {
  return launch.findings.flatMap((finding) =>
    finding.culprits
      .filter((culprit) => wasLaunched(culprit, launch))
      .map((culprit): [Culprit, Finding] => [culprit, finding]),
  );
}

/** The most telling thread: a trace's sample, a culprit, one past a limit, or the last with work. */
export function firstPosition(launch: Launch, device: Device, overlay: LaidArray | null): Position {
  const { grid, block, trace } = launch;
  const named = trace?.sample?.thread ?? culpritsOf(launch)[0]?.[0];
  if (named) return { block: named.block, thread: named.thread };
  const last = dim3((axis) => {
    const length = Math.min(overlay?.extent[axis] ?? Infinity, grid[axis] * block[axis]);
    return Math.max(Math.min(length, Number.MAX_SAFE_INTEGER) - 1, 0);
  });
  return {
    block: dim3((axis) => Math.min(Math.floor(last[axis] / block[axis]), device.max_grid[axis])),
    thread: dim3((axis) => last[axis] % block[axis]),
  };
}
