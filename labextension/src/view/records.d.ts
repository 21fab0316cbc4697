/** Written by `report_types.py` from Python's dataclasses. Do not edit it. */

import type { Fix } from './report';
import type { Trace } from './trace/data';

export interface Launch {
  kernel: string;
  library: string;
  grid: [number, number, number];
  block: [number, number, number];
  shared_mem: number;
  outcome: 'ran' | 'fused' | 'skipped' | 'refused' | 'checked';
  site: CallSite;
  count: number;
  findings: Array<Finding>;
  remarks: Array<string>;
  arguments: Array<Argument>;
  resources: Resources | null;
  rewrite: Fix | null;
  trace: Trace | null;
  on_cpu: boolean;
  summary: boolean;
  checked: Array<Aspect>;
  occupancy: Occupancy | null;
  overlays: Array<Overlay>;
}

export interface Device {
  name: string;
  compute_capability: [number, number];
  multiprocessors: number | null;
  threads_per_multiprocessor: number;
  blocks_per_multiprocessor: number;
  shared_per_multiprocessor: number;
  shared_per_block_optin: number;
  shared_reserved_per_block: number;
  shared_per_block: number;
  registers_per_block: number;
  registers_per_multiprocessor: number;
  threads_per_block: number;
  max_block: [number, number, number];
  max_grid: [number, number, number];
  warp_size: number;
  present: boolean;
}

export interface CallSite {
  file: string;
  line: number;
  cell: number | null;
}

export interface Finding {
  code: 'empty-grid' | 'bad-dimension' | 'grid-limit' | 'block-limit' | 'swapped-config' | 'compile-error' | 'shared-memory' | 'kernel-resources' | 'cooperative-limit' | 'argument-count' | 'argument-type' | 'argument-layout' | 'aliased-argument' | 'stale-global' | 'index-overflow' | 'missing-axis' | 'uncovered' | 'out-of-bounds' | 'negative-index' | 'race' | 'divergent-barrier' | 'uninitialized-read';
  severity: 'error' | 'warning' | 'note';
  message: string;
  array: string | null;
  axis: 'x' | 'y' | 'z' | null;
  culprits: Array<Culprit>;
  fixes: Array<Fix>;
  argument: number | null;
  advised: [[number, number, number], [number, number, number]] | null;
}

export interface Argument {
  name: string;
  type: string;
  shape: Array<number> | null;
  axes: Array<'x' | 'y' | 'z' | null> | null;
  offsets: Array<number> | null;
  by_address: boolean;
}

export interface Resources {
  registers: number | null;
  static_shared: number | null;
  max_threads: number | null;
  max_dynamic_shared: number | null;
  blocks_per_multiprocessor: number | null;
}

export interface Aspect {
  topic: 'configuration' | 'arguments' | 'bounds' | 'races';
  checked: 'yes' | 'partly' | 'no';
  note: string;
}

export interface Occupancy {
  blocks: number;
  warps_per_block: number;
  warp_slots: number;
  allowed: Array<[string, number]>;
  from_driver: boolean;
}

export interface Overlay {
  argument: number;
  axes: Array<'x' | 'y' | 'z' | null> | 'flat';
  guessed: boolean;
  plausible: boolean;
}

export interface Culprit {
  block: [number, number, number];
  thread: [number, number, number];
  file: string;
  line: number;
  index: Array<number | null>;
}
