#include "analysis/declare_table.h"
#include "analysis/inspect/inspection.h"

namespace warpglass::analysis {
namespace {

Table inspected_kernels_table(const Inspection& inspection) {
  return declare_table<InspectedKernel>(
      {"kernels",
       "It has a row for each kernel and architecture in a binary. The needs of a kernel that "
       "comes only as PTX are unknown."},
      {COLUMN(kernel, row.name, "The kernel has this full name."),
       COLUMN(symbol, row.symbol, "The binary has this mangled name for it."),
       COLUMN(arch, row.architecture,
              "It was compiled for this architecture, such as `sm_90a` or `compute_80`."),
       COLUMN_IF(member, !row.member.empty(), row.member, "It is in this member of an archive."),
       COLUMN(
           ptx_only, !row.resources,
           "It is true if there is no machine code, so that the driver compiles it at run time."),
       COLUMN_IF(linked, row.resources, row.linked,
                 "It is false for relocatable code, whose needs may grow when it is linked."),
       COLUMN_IF(registers, row.resources, row.resources->registers,
                 "A thread needs this many registers."),
       COLUMN_IF(shared_bytes, row.resources, row.resources->shared_bytes,
                 "A block needs this much static shared memory."),
       COLUMN_IF(stack_bytes, row.resources, row.resources->stack_bytes,
                 "A thread needs this much stack, with the callees. With recursion, it is a lower "
                 "bound."),
       COLUMN_IF(recursive, row.calls_known, row.recursive,
                 "It is true if the kernel can reach a function that calls itself."),
       COLUMN_IF(spill_store_bytes, row.local && row.local->spills, row.local->spills->stored,
                 "Its spills store this much, with the callees'. A loop counts once."),
       COLUMN_IF(spill_load_bytes, row.local && row.local->spills, row.local->spills->loaded,
                 "Its spills load this much."),
       COLUMN_IF(
           local_store_bytes, row.local, row.local->all.stored,
           "It stores this much to local memory, for spills, indexed arrays and saved registers."),
       COLUMN_IF(local_load_bytes, row.local, row.local->all.loaded,
                 "It loads this much from local memory."),
       COLUMN_IF(barriers, row.resources, row.resources->barriers,
                 "A block needs this many barriers."),
       COLUMN_IF(code_bytes, row.resources, row.code_bytes,
                 "Its machine code has this size, with the callees'."),
       COLUMN_IF(max_block_size, row.resources, row.resources->most_threads,
                 "Its `__launch_bounds__` allow this many threads in a block."),
       COLUMN_IF(
           block_size, row.resources, row.block_size,
           "The occupancy is for blocks of this many threads, with no dynamic shared memory."),
       COLUMN_IF(blocks_per_sm, row.occupancy, row.occupancy->blocks,
                 "This many blocks fit on an SM at once."),
       COLUMN_IF(theoretical_pct, row.occupancy, row.occupancy->percent(),
                 "They fill this part of its warp slots."),
       COLUMN_IF(limiter, row.occupancy, row.occupancy->limiter_name(),
                 "This keeps more from fitting, as in the table `occupancy`."),
       COLUMN(best_block_size, row.best_block_size,
              "Blocks of this many threads give the highest occupancy.")},
      [&inspection](auto add) { add.all(inspection.kernels); });
}

struct StaticCallRow : OfKernel<StaticCall> {
  std::string_view architecture;
};

Table inspected_calls_table(const Inspection& inspection) {
  return declare_table<StaticCallRow>(
      {"calls", "It has a row for each caller and callee that a kernel of the binary can reach."},
      {kKernelColumn, COLUMN(arch, row.architecture, "It was compiled for this architecture."),
       COLUMN(caller, row->caller, "This function makes the calls."),
       COLUMN_IF(callee, !row->callee.empty(), row->callee,
                 "It calls this function. A call through a pointer has none."),
       COLUMN(call_sites, row->sites, "It does so in this many places."),
       COLUMN(external, row->external,
              "It is true if the callee is the driver's, or is in another object file.")},
      [&inspection](auto add) {
        for (const InspectedKernel& kernel : inspection.kernels) {
          for (const StaticCall& call : kernel.calls)
            add({{kernel.name, call}, kernel.architecture});
        }
      });
}

}  // namespace

std::vector<Table> Inspection::tables() const {
  return {inspected_kernels_table(*this), inspected_calls_table(*this)};
}

}  // namespace warpglass::analysis
