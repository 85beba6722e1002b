// Made from the declarations in src/analysis by `cmake --build build --target update_tables`.
// docs/reference/tables.md explains the columns.

export interface Schema {
  advice: AdviceRow;
  findings: FindingsRow;
  losses: LossesRow;
  launches: LaunchesRow;
  tree: TreeRow;
  functions: FunctionsRow;
  lanes: LanesRow;
  waves: WavesRow;
  balance: BalanceRow;
  phases: PhasesRow;
  loops: LoopsRow;
  verdicts: VerdictsRow;
  cures: CuresRow;
  sections: SectionsRow;
  roofline: RooflineRow;
  kernel_notes: KernelNotesRow;
  kernel_metrics: KernelMetricsRow;
  sm_metrics: SmMetricsRow;
  occupancy: OccupancyRow;
  source_kernels: SourceKernelsRow;
  source_functions: SourceFunctionsRow;
  source_files: SourceFilesRow;
  kernel_times: KernelTimesRow;
  copies: CopiesRow;
  api_calls: ApiCallsRow;
  library_calls: LibraryCallsRow;
  nvtx_ranges: NvtxRangesRow;
  unified_memory: UnifiedMemoryRow;
  overheads: OverheadsRow;
  graphs: GraphsRow;
  gpus: GpusRow;
  processes: ProcessesRow;
  communication: CommunicationRow;
  sensors: SensorsRow;
  range_energy: RangeEnergyRow;
  live_coverage: LiveCoverageRow;
  host_tree: HostTreeRow;
  host_functions: HostFunctionsRow;
  host_threads: HostThreadsRow;
  blocking_calls: BlockingCallsRow;
  python_lines: PythonLinesRow;
  operators: OperatorsRow;
  modules: ModulesRow;
  kernel_classes: KernelClassesRow;
  memory_peaks: MemoryPeaksRow;
  memory_lines: MemoryLinesRow;
  limiter: LimiterRow;
  replays: ReplaysRow;
  trials: TrialsRow;
  probe_totals: ProbeTotalsRow;
  probe_lines: ProbeLinesRow;
  probe_opcodes: ProbeOpcodesRow;
  metrics: MetricsRow;
  occupancy_curves: OccupancyCurvesRow;
  source_lines: SourceLinesRow;
  source_instructions: SourceInstructionsRow;
  idle_gaps: IdleGapsRow;
  rank_kernel_times: RankKernelTimesRow;
  graph_nodes: GraphNodesRow;
  allocations: AllocationsRow;
  collectives: CollectivesRow;
  rank_steps: RankStepsRow;
  rank_activity: RankActivityRow;
  steps: StepsRow;
  probe_sites: ProbeSitesRow;
  probe_units: ProbeUnitsRow;
  probe_records: ProbeRecordsRow;
  diff_totals: DiffTotalsRow;
  diff_kernels: DiffKernelsRow;
  diff_metrics: DiffMetricsRow;
  diff_tree: DiffTreeRow;
  diff_operators: DiffOperatorsRow;
}

export interface AdviceRow {
  rank: number;
  kind: string;
  kernel: string | null;
  function: string | null;
  saved_ns: number | null;
  share: number | null;
  basis: string | null;
  gain: number | null;
  text: string;
  file: string | null;
  line: number | null;
  id: number | null;
  process: number | null;
  start_ns: number | null;
  end_ns: number | null;
}

export interface FindingsRow {
  kind: string;
  kernel: string | null;
  function: string | null;
  share: number | null;
  text: string;
  process: number | null;
  start_ns: number | null;
  end_ns: number | null;
  file: string | null;
  line: number | null;
  remark: boolean;
}

export interface LossesRow {
  kind: string;
  severity: string;
  subject: string;
  count: number;
  text: string;
  duration_ns: number | null;
}

export interface LaunchesRow {
  kernel: string;
  start_ns: number | null;
  duration_ns: number | null;
  process: number;
  context: number;
  launch: number;
  grid: string | null;
  block: string | null;
  threads: number | null;
  records: number | null;
  complete: boolean;
  host: string | null;
  pid: number | null;
  device: string | null;
  id: number | null;
  source: string;
  rank: number | null;
  gpu: number | null;
  stream: number | null;
  correlation: number | null;
  thread: number | null;
  call_start_ns: number | null;
  graph: number | null;
  node: number | null;
  registers: number | null;
  shared_bytes: number | null;
}

export interface TreeRow {
  kernel: string;
  node: number;
  parent: number | null;
  depth: number;
  function: string;
  file: string | null;
  line: number | null;
  offset: number | null;
  calls: number;
  warp_calls: number;
  inclusive_ns: number;
  exclusive_ns: number;
  mean_active_lanes: number | null;
  lanes_per_call: number | null;
  active_ns: number;
  inclusive_warp_ns: number;
  exclusive_warp_ns: number;
  inlined: boolean;
  probe_ns: number;
  folded: boolean;
}

export interface FunctionsRow {
  kernel: string;
  function: string;
  calls: number;
  warp_calls: number;
  inclusive_ns: number;
  exclusive_ns: number;
  active_ns: number;
  inclusive_warp_ns: number;
  exclusive_warp_ns: number;
  mean_active_lanes: number | null;
  lanes_per_call: number | null;
  file: string | null;
  line: number | null;
  inlined: boolean;
  probe_ns: number;
  folded: boolean;
}

export interface LanesRow {
  kernel: string;
  launches: number;
  duration_ns: number;
  warp_ns: number;
  mean_active_lanes: number | null;
  active_share: number | null;
  finished_early_share: number | null;
  path_wait_share: number | null;
  never_launched_share: number | null;
  sm_idle_share: number | null;
  makes_calls: boolean;
  untraced_ns: number | null;
}

export interface WavesRow {
  kernel: string;
  process: number;
  context: number;
  launch: number;
  wave: number;
  last_wave: number;
  blocks: number;
  first_start_ns: number;
  last_start_ns: number;
  last_end_ns: number;
}

export interface BalanceRow {
  kernel: string;
  compaction_speedup: number | null;
  regrouping_speedup: number | null;
  long_case: string | null;
  recommended: string;
  uses_library: boolean;
}

export interface PhasesRow {
  kernel: string;
  role: string;
  phase: string;
  share: number;
  id: number;
  waits: boolean;
  warps: number;
  entries: number;
  warp_ns: number;
  running_share: number | null;
  exposed_share: number | null;
  ended_by: string | null;
  function: string | null;
  file: string | null;
  line: number | null;
  offsets: string;
}

export interface LoopsRow {
  kernel: string;
  role: string;
  loop: string;
  share: number;
  id: number;
  warp_ns: number;
  iterations: number | null;
  fewest_iterations: number | null;
  most_iterations: number | null;
  file: string | null;
  line: number | null;
}

export interface VerdictsRow {
  kernel: string;
  verdict: string;
  id: number;
  cause: string | null;
  healthy: boolean;
  dram_pct: number | null;
  sm_pct: number | null;
  occupancy_pct: number | null;
  l2_pct: number | null;
  l1_pct: number | null;
  sm_may_be_low: boolean;
  first_cure: string | null;
  gain: number | null;
  launches: number;
  total_ns: number | null;
  mean_ns: number | null;
  grid: string | null;
  block: string | null;
  shared_bytes: number | null;
  device: string | null;
  text: string;
  floor_ns: number | null;
}

export interface CuresRow {
  kernel: string;
  id: number;
  rank: number;
  cure: string;
  gain: number;
  evidence: string;
  advice: string;
  file: string | null;
  line: number | null;
  line_share: number | null;
  rule: string;
  basis: string;
}

export interface SectionsRow {
  kernel: string;
  id: number;
  section: string;
  group: string;
  label: string;
  value: number;
  unit: string;
  show: string;
  text: string;
  metric: string;
}

export interface RooflineRow {
  kernel: string;
  id: number;
  roof: string;
  peak_flops: number;
  peak_bytes_per_s: number;
  ridge: number;
  flops: number | null;
  intensity: number | null;
  attainable_flops: number | null;
  headroom: number | null;
}

export interface KernelNotesRow {
  kernel: string;
  id: number;
  note: string;
  text: string;
}

export interface KernelMetricsRow {
  kernel: string;
  id: number;
  metric: string;
  value: number;
}

export interface SmMetricsRow {
  kernel: string;
  metric: string;
  sm: number;
  value: number;
  launches: number;
  process: number;
  context: number;
}

export interface OccupancyRow {
  kernel: string;
  id: number;
  launches: number;
  arch: number;
  block_size: number;
  registers: number;
  shared_bytes: number;
  blocks_per_sm: number;
  warps_per_sm: number;
  max_warps_per_sm: number;
  theoretical_pct: number;
  limiter: string;
  limit_warps: number | null;
  limit_blocks: number | null;
  limit_registers: number | null;
  limit_shared_memory: number | null;
  limit_barriers: number | null;
  best_block_size: number;
  registers_for_more: number | null;
  shared_bytes_for_more: number | null;
}

export interface SourceKernelsRow {
  kernel: string;
  launches: number;
  dropped_samples: number;
  note: string;
  samples: number;
  executed: number | null;
  thread_executed: number | null;
  live_registers: number | null;
  stall_barrier: number;
  stall_branch_resolving: number;
  stall_dispatch_stall: number;
  stall_drain: number;
  stall_gmma: number;
  stall_imc_miss: number;
  stall_lg_throttle: number;
  stall_long_scoreboard: number;
  stall_math_pipe_throttle: number;
  stall_membar: number;
  stall_mio_throttle: number;
  stall_misc: number;
  stall_no_instruction: number;
  stall_not_selected: number;
  stall_selected: number;
  stall_short_scoreboard: number;
  stall_sleeping: number;
  stall_tex_throttle: number;
  stall_wait: number;
  stall_other: number;
}

export interface SourceFunctionsRow {
  kernel: string;
  function: string;
  inlined: boolean;
  file: string | null;
  line: number | null;
  instructions: number;
  inclusive_samples: number;
  samples: number;
  executed: number | null;
  thread_executed: number | null;
  live_registers: number | null;
  stall_barrier: number;
  stall_branch_resolving: number;
  stall_dispatch_stall: number;
  stall_drain: number;
  stall_gmma: number;
  stall_imc_miss: number;
  stall_lg_throttle: number;
  stall_long_scoreboard: number;
  stall_math_pipe_throttle: number;
  stall_membar: number;
  stall_mio_throttle: number;
  stall_misc: number;
  stall_no_instruction: number;
  stall_not_selected: number;
  stall_selected: number;
  stall_short_scoreboard: number;
  stall_sleeping: number;
  stall_tex_throttle: number;
  stall_wait: number;
  stall_other: number;
}

export interface SourceFilesRow {
  kernel: string;
  file: string | null;
  note: string;
  instructions: number;
  inclusive_samples: number;
  samples: number;
  executed: number | null;
  thread_executed: number | null;
  live_registers: number | null;
  stall_barrier: number;
  stall_branch_resolving: number;
  stall_dispatch_stall: number;
  stall_drain: number;
  stall_gmma: number;
  stall_imc_miss: number;
  stall_lg_throttle: number;
  stall_long_scoreboard: number;
  stall_math_pipe_throttle: number;
  stall_membar: number;
  stall_mio_throttle: number;
  stall_misc: number;
  stall_no_instruction: number;
  stall_not_selected: number;
  stall_selected: number;
  stall_short_scoreboard: number;
  stall_sleeping: number;
  stall_tex_throttle: number;
  stall_wait: number;
  stall_other: number;
}

export interface KernelTimesRow {
  kernel: string;
  label: string;
  launches: number;
  total_ns: number;
  share: number | null;
  mean_ns: number;
  min_ns: number;
  max_ns: number;
  ranks: number;
  rank_min_ns: number;
  rank_mean_ns: number;
  rank_max_ns: number;
  slowest_rank: number | null;
  slowest_process: number | null;
}

export interface CopiesRow {
  name: string;
  memory: string | null;
  count: number;
  total_ns: number;
  mean_ns: number;
  min_ns: number;
  max_ns: number;
  bytes: number;
}

export interface ApiCallsRow {
  name: string;
  calls: number;
  total_ns: number;
  mean_ns: number;
  min_ns: number;
  max_ns: number;
  failures: number;
}

export interface LibraryCallsRow {
  name: string;
  library: string | null;
  calls: number;
  total_ns: number;
  mean_ns: number;
  launches: number;
  gpu_ns: number;
  bytes: number | null;
}

export interface NvtxRangesRow {
  name: string;
  domain: string | null;
  kind: string;
  count: number;
  total_ns: number;
  mean_ns: number;
  min_ns: number;
  max_ns: number;
  launches: number;
  gpu_ns: number;
  other_threads_gpu_ns: number;
}

export interface UnifiedMemoryRow {
  name: string;
  cause: string | null;
  count: number;
  total_ns: number;
  bytes: number;
  faults: number;
}

export interface OverheadsRow {
  name: string;
  count: number;
  total_ns: number;
}

export interface GraphsRow {
  process: number | null;
  graph: number;
  launches: number;
  nodes: number | null;
  gpu_ns: number;
}

export interface GpusRow {
  gpu: number;
  host: string;
  ordinal: number;
  device: string;
  uuid: string;
  processes: number;
  start_ns: number | null;
  end_ns: number | null;
  busy_ns: number;
  kernel_ns: number;
  busy_share: number | null;
  steady_busy_share: number | null;
  start_up_idle_ns: number | null;
  recording_idle_ns: number | null;
  host_idle_ns: number | null;
  sync_idle_ns: number | null;
  launch_idle_ns: number | null;
  other_idle_ns: number | null;
  mpi_idle_ns: number | null;
}

export interface ProcessesRow {
  process: number | null;
  rank: number | null;
  host: string;
  pid: number;
  start_ns: number;
  end_ns: number;
  launches: number;
  kernel_ns: number;
  copy_ns: number;
  calls: number;
  peak_device_bytes: number | null;
}

export interface CommunicationRow {
  process: number | null;
  rank: number | null;
  host: string;
  computing_ns: number;
  communicating_ns: number;
  hidden_ns: number;
  exposed_ns: number;
}

export interface SensorsRow {
  gpu: number;
  device: string;
  readings: number;
  duration_ns: number;
  energy_j: number | null;
  energy_uncertainty_j: number | null;
  mean_power_w: number | null;
  max_power_w: number | null;
  power_limit_w: number | null;
  max_temperature_c: number | null;
  min_sm_clock_mhz: number | null;
  mean_sm_clock_mhz: number | null;
  max_sm_clock_mhz: number | null;
  sm_clock_limit_mhz: number | null;
  mean_memory_clock_mhz: number | null;
  readings_at_work: number;
  readings_throttled: number;
  throttle_reasons: string | null;
}

export interface RangeEnergyRow {
  range: string;
  domain: string | null;
  gpu: number;
  ranges: number;
  ranges_left_out: number;
  duration_ns: number;
  energy_j: number;
  energy_uncertainty_j: number;
}

export interface LiveCoverageRow {
  kernel: string;
  grid: string;
  block: string;
  gpu: number;
  launches: number;
  total_ns: number;
  judged: number;
  overlapped: number;
  too_short: number;
  unsampled: number;
  sampled_ns: number;
  overlap_dram_pct: number | null;
  overlap_sm_pct: number | null;
  overlap_occupancy_pct: number | null;
}

export interface HostTreeRow {
  node: number;
  parent: number | null;
  depth: number;
  kind: string;
  function: string;
  module: string | null;
  file: string | null;
  line: number | null;
  samples: number;
  cpu_ns: number;
  self_cpu_ns: number;
  blocked_ns: number;
  gpu_ns: number;
  self_gpu_ns: number;
  launches: number;
  calls: number;
  inputs: string | null;
}

export interface HostFunctionsRow {
  function: string;
  module: string | null;
  samples: number;
  self_samples: number;
  cpu_ns: number;
  self_cpu_ns: number;
  blocked_ns: number;
  gpu_ns: number;
  launches: number;
}

export interface HostThreadsRow {
  host: string;
  pid: number;
  rank: number | null;
  program: string;
  thread: number;
  name: string;
  running_ns: number;
  waiting_ns: number;
  blocked_ns: number;
  switches: number | null;
  preemptions: number | null;
  migrations: number | null;
  cores: string;
  samples: number | null;
  launches: number;
  gpu_ns: number;
}

export interface BlockingCallsRow {
  program: string;
  threads: string;
  call: string;
  caller: string | null;
  file: string | null;
  line: number | null;
  calls: number;
  total_ns: number;
  longest_ns: number;
  launching_thread: boolean;
}

export interface PythonLinesRow {
  file: string;
  line: number;
  function: string;
  gpu_ns: number;
  share: number | null;
  launches: number;
  kernel_ns: number;
  backward_ns: number;
  operator: string | null;
}

export interface OperatorsRow {
  operator: string;
  inputs: string;
  autotuning: boolean;
  class: string;
  calls: number;
  gpu_ns: number;
  share: number | null;
  launches: number;
  kernel_ns: number;
  backward_ns: number;
  kernel: string;
  file: string | null;
  line: number | null;
  fuses: string | null;
  flops: number | null;
  bytes: number | null;
  flops_per_s: number | null;
  bytes_per_s: number | null;
  peak_flops_per_s: number | null;
  peak_bytes_per_s: number | null;
  roof: string | null;
  roof_share: number | null;
}

export interface ModulesRow {
  module: string;
  class: string | null;
  gpu_ns: number;
  share: number | null;
  launches: number;
  backward_ns: number;
  self_gpu_ns: number;
}

export interface KernelClassesRow {
  class: string;
  gpu_ns: number;
  share: number | null;
  launches: number;
  backward_ns: number;
}

export interface MemoryPeaksRow {
  process: number | null;
  gpu: number | null;
  allocator: string;
  allocated_bytes: number;
  time_ns: number;
  reserved_bytes: number | null;
}

export interface MemoryLinesRow {
  process: number | null;
  gpu: number | null;
  allocator: string;
  file: string | null;
  line: number | null;
  function: string | null;
  backward: boolean;
  operator: string | null;
  bytes: number;
  blocks: number | null;
}

export interface LimiterRow {
  pid: number;
  launch: number | null;
  kernel: string | null;
  grid: string | null;
  block: string | null;
  verdict: string;
  full_ns: number | null;
  memory_only_ns: number | null;
  math_only_ns: number | null;
  common_ns: number | null;
  overlap: number | null;
  registers: number | null;
  blocks_per_sm: number | null;
  instructions: number | null;
  dropped_for_memory_only: number | null;
  dropped_for_math_only: number | null;
  declined: string | null;
}

export interface ReplaysRow {
  kernel: string;
  grid: string | null;
  block: string | null;
  outcome: string;
  cause: string | null;
  program_ns: number | null;
  runs: number;
  median_ns: number | null;
  min_ns: number | null;
  max_ns: number | null;
  memory_bytes: number | null;
  changed_bytes: number | null;
}

export interface TrialsRow {
  kernel: string;
  trial: string;
  original_ns: number | null;
  changed_ns: number | null;
  failure: string | null;
}

export interface ProbeTotalsRow {
  probe: string;
  kernel: string;
  figure: string;
  per: string;
  probed_launches: number;
  detached_launches: number;
  bucket: number | null;
  value: number;
}

export interface ProbeLinesRow {
  probe: string;
  kernel: string;
  figure: string;
  file: string | null;
  line: number | null;
  bucket: number | null;
  value: number;
}

export interface ProbeOpcodesRow {
  probe: string;
  kernel: string;
  figure: string;
  opcode: string;
  bucket: number | null;
  value: number;
}

export interface MetricsRow {
  kernel: string;
  id: number;
  process: number;
  context: number;
  launch: number;
  metric: string;
  value: number;
}

export interface OccupancyCurvesRow {
  kernel: string;
  id: number;
  varied: string;
  value: number;
  warps_per_sm: number;
  theoretical_pct: number;
  current: boolean;
}

export interface SourceLinesRow {
  kernel: string;
  file: string | null;
  line: number | null;
  function: string;
  instructions: number;
  inclusive_samples: number;
  samples: number;
  executed: number | null;
  thread_executed: number | null;
  live_registers: number | null;
  stall_barrier: number;
  stall_branch_resolving: number;
  stall_dispatch_stall: number;
  stall_drain: number;
  stall_gmma: number;
  stall_imc_miss: number;
  stall_lg_throttle: number;
  stall_long_scoreboard: number;
  stall_math_pipe_throttle: number;
  stall_membar: number;
  stall_mio_throttle: number;
  stall_misc: number;
  stall_no_instruction: number;
  stall_not_selected: number;
  stall_selected: number;
  stall_short_scoreboard: number;
  stall_sleeping: number;
  stall_tex_throttle: number;
  stall_wait: number;
  stall_other: number;
}

export interface SourceInstructionsRow {
  kernel: string;
  function: string;
  offset: number;
  sass: string | null;
  file: string | null;
  line: number | null;
  inlined_function: string | null;
  inline_chain: string | null;
  waits_for: number | null;
  samples: number;
  executed: number | null;
  thread_executed: number | null;
  live_registers: number | null;
  stall_barrier: number;
  stall_branch_resolving: number;
  stall_dispatch_stall: number;
  stall_drain: number;
  stall_gmma: number;
  stall_imc_miss: number;
  stall_lg_throttle: number;
  stall_long_scoreboard: number;
  stall_math_pipe_throttle: number;
  stall_membar: number;
  stall_mio_throttle: number;
  stall_misc: number;
  stall_no_instruction: number;
  stall_not_selected: number;
  stall_selected: number;
  stall_short_scoreboard: number;
  stall_sleeping: number;
  stall_tex_throttle: number;
  stall_wait: number;
  stall_other: number;
}

export interface IdleGapsRow {
  gpu: number;
  start_ns: number;
  duration_ns: number;
  cause: string;
  process: number | null;
  thread: number | null;
  range: string | null;
  call: string | null;
  in_calls_ns: number;
  after_call: string | null;
  next: string;
  recording_ns: number;
  file: string | null;
  line: number | null;
}

export interface RankKernelTimesRow {
  kernel: string;
  rank: number | null;
  process: number | null;
  host: string;
  launches: number;
  total_ns: number;
  min_ns: number;
  max_ns: number;
}

export interface GraphNodesRow {
  process: number | null;
  graph: number;
  node: number;
  kind: string;
  name: string;
  launches: number;
  total_ns: number;
  min_ns: number;
  max_ns: number;
}

export interface AllocationsRow {
  process: number | null;
  time_ns: number;
  kind: string;
  memory: string;
  gpu: number | null;
  address: number;
  bytes: number;
  correlation: number | null;
}

export interface CollectivesRow {
  name: string;
  library: string;
  group: string;
  ranks: number;
  calls: number;
  total_ns: number;
  bytes: number | null;
  typical_ns: number | null;
  waiting_ns: number | null;
  awaited_rank: number | null;
  awaited_share: number | null;
}

export interface RankStepsRow {
  step: number;
  ranks: number;
  min_ns: number;
  mean_ns: number;
  max_ns: number;
  slowest_rank: number | null;
}

export interface RankActivityRow {
  process: number | null;
  rank: number | null;
  start_ns: number;
  duration_ns: number;
  computing_share: number | null;
  exposed_share: number | null;
}

export interface StepsRow {
  process: number | null;
  step: number;
  found_by: string;
  start_ns: number;
  duration_ns: number;
  gpu_ns: number;
  launches: number;
}

export interface ProbeSitesRow {
  probe: string;
  kernel: string;
  figure: string;
  function: string;
  offset: number;
  opcode: string;
  instructions: number;
  file: string | null;
  line: number | null;
  bucket: number | null;
  value: number;
}

export interface ProbeUnitsRow {
  probe: string;
  kernel: string;
  figure: string;
  per: string;
  unit: number;
  bucket: number | null;
  value: number;
}

export interface ProbeRecordsRow {
  probe: string;
  kernel: string;
  figure: string;
  process: number;
  launch: number;
  block: number;
  thread: number;
  function: string;
  offset: number;
  file: string | null;
  line: number | null;
  fields: string;
  value_1: number | null;
  value_2: number | null;
  value_3: number | null;
  value_4: number | null;
  value_5: number | null;
  value_6: number | null;
}

export interface DiffTotalsRow {
  total: string;
  old_ns: number;
  new_ns: number;
  change_pct: number | null;
  noise_pct: number | null;
}

export interface DiffKernelsRow {
  kernel: string;
  old_kernel: string | null;
  status: string;
  old_launches: number;
  new_launches: number;
  old_mean_ns: number | null;
  new_mean_ns: number | null;
  change_pct: number | null;
  old_timing: string | null;
  new_timing: string | null;
  old_verdict: string | null;
  new_verdict: string | null;
  noise_pct: number | null;
  guessed: boolean;
}

export interface DiffMetricsRow {
  kernel: string;
  metric: string;
  old: number;
  new: number;
  change_pct: number | null;
  label: string;
  rank: number;
}

export interface DiffTreeRow {
  kernel: string;
  node: number;
  parent: number | null;
  depth: number;
  function: string;
  old_calls: number | null;
  new_calls: number | null;
  old_inclusive_warp_ns: number | null;
  new_inclusive_warp_ns: number | null;
  change_pct: number | null;
  old_exclusive_warp_ns: number | null;
  new_exclusive_warp_ns: number | null;
  old_mean_active_lanes: number | null;
  new_mean_active_lanes: number | null;
  old_function: string | null;
}

export interface DiffOperatorsRow {
  operator: string;
  old_ns: number;
  new_ns: number;
  change_pct: number | null;
}
