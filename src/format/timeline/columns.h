#pragma once

#include "format/timeline/records.h"

// The columns of each kind of record, in their order on disk. New ones go at the end.
// `column(field)` stores a number, `column(field, last)` an enum up to its last value, and
// `column.span()` start_ns and end_ns. Columns after `column.may_end()` are left out if all are 0.
namespace warpglass::format::timeline {

// A field is a function, since members of arrays have no member pointers.
#define WARPGLASS_FIELD(name) ([](auto& record) -> auto& { return record.name; })

template <typename Columns>
void list_work_columns(Columns& column) {
  column.span();
  column(WARPGLASS_FIELD(correlation));
  column(WARPGLASS_FIELD(gpu));
  column(WARPGLASS_FIELD(context));
  column(WARPGLASS_FIELD(stream));
  column(WARPGLASS_FIELD(graph));
  column(WARPGLASS_FIELD(node));
}

template <typename Columns>
void list_columns(const std::vector<Call>& /*unused*/, Columns& column) {
  column.span();
  column(WARPGLASS_FIELD(name));
  column(WARPGLASS_FIELD(thread));
  column(WARPGLASS_FIELD(correlation));
  column(WARPGLASS_FIELD(result));
  column(WARPGLASS_FIELD(is_driver));
}

template <typename Columns>
void list_columns(const std::vector<Kernel>& /*unused*/, Columns& column) {
  list_work_columns(column);
  column(WARPGLASS_FIELD(name));
  column(WARPGLASS_FIELD(grid[0]));
  column(WARPGLASS_FIELD(grid[1]));
  column(WARPGLASS_FIELD(grid[2]));
  column(WARPGLASS_FIELD(block[0]));
  column(WARPGLASS_FIELD(block[1]));
  column(WARPGLASS_FIELD(block[2]));
  column(WARPGLASS_FIELD(registers));
  column(WARPGLASS_FIELD(static_shared_bytes));
  column(WARPGLASS_FIELD(dynamic_shared_bytes));
  column(WARPGLASS_FIELD(local_bytes));
  column(WARPGLASS_FIELD(grid_id));
}

template <typename Columns>
void list_columns(const std::vector<Copy>& /*unused*/, Columns& column) {
  list_work_columns(column);
  column(WARPGLASS_FIELD(bytes));
  column(WARPGLASS_FIELD(direction), Direction::kPeerToPeer);
  column(WARPGLASS_FIELD(from), Memory::kManaged);
  column(WARPGLASS_FIELD(to), Memory::kManaged);
  column(WARPGLASS_FIELD(is_async));
  column(WARPGLASS_FIELD(from_gpu));
  column(WARPGLASS_FIELD(to_gpu));
}

template <typename Columns>
void list_columns(const std::vector<Memset>& /*unused*/, Columns& column) {
  list_work_columns(column);
  column(WARPGLASS_FIELD(bytes));
  column(WARPGLASS_FIELD(value));
  column(WARPGLASS_FIELD(memory), Memory::kManaged);
}

template <typename Columns>
void list_columns(const std::vector<Sync>& /*unused*/, Columns& column) {
  column.span();
  column(WARPGLASS_FIELD(correlation));
  column(WARPGLASS_FIELD(kind), Sync::Kind::kContext);
  column(WARPGLASS_FIELD(gpu));
  column(WARPGLASS_FIELD(context));
  column(WARPGLASS_FIELD(stream));
  column(WARPGLASS_FIELD(event));
}

template <typename Columns>
void list_columns(const std::vector<Allocation>& /*unused*/, Columns& column) {
  column(WARPGLASS_FIELD(time_ns));
  column(WARPGLASS_FIELD(correlation));
  column(WARPGLASS_FIELD(is_release));
  column(WARPGLASS_FIELD(memory), Memory::kManaged);
  column(WARPGLASS_FIELD(gpu));
  column(WARPGLASS_FIELD(stream));
  column(WARPGLASS_FIELD(address));
  column(WARPGLASS_FIELD(bytes));
}

template <typename Columns>
void list_columns(const std::vector<Paging>& /*unused*/, Columns& column) {
  column.span();
  column(WARPGLASS_FIELD(kind), Paging::Kind::kThrottling);
  column(WARPGLASS_FIELD(cause), Paging::Cause::kAccessCounters);
  column(WARPGLASS_FIELD(gpu));
  column(WARPGLASS_FIELD(address));
  column(WARPGLASS_FIELD(bytes));
  column(WARPGLASS_FIELD(faults));
}

template <typename Columns>
void list_columns(const std::vector<Range>& /*unused*/, Columns& column) {
  column.span();
  column(WARPGLASS_FIELD(kind), Range::Kind::kLibrary);
  column(WARPGLASS_FIELD(name));
  column(WARPGLASS_FIELD(domain));
  column(WARPGLASS_FIELD(thread));
  column(WARPGLASS_FIELD(colour));
  column(WARPGLASS_FIELD(is_open));
  column.may_end();
  column(WARPGLASS_FIELD(bytes));
  column(WARPGLASS_FIELD(group));
  column(WARPGLASS_FIELD(members));
}

template <typename Columns>
void list_columns(const std::vector<Overhead>& /*unused*/, Columns& column) {
  column.span();
  column(WARPGLASS_FIELD(kind), Overhead::Kind::kCommandBufferFull);
  column(WARPGLASS_FIELD(thread));
  column(WARPGLASS_FIELD(correlation));
}

#undef WARPGLASS_FIELD

}  // namespace warpglass::format::timeline
