#include "collect/core/nvtx_payloads.h"

#include <fmt/format.h>

#include <cstring>
#include <span>

namespace warpglass::collect {
namespace {

// The headers of CUDA 12 lack the extension. These layouts are the same in all versions of it.
struct ExtensionSegment {
  size_t id;
  size_t slot_count;
  intptr_t* slots;
};

struct ExtensionModule {
  uint16_t nvtx_version;
  uint16_t size;
  uint16_t id;
  uint16_t compatibility;
  size_t segment_count;
  const ExtensionSegment* segments;
};

struct SchemaEntry {
  uint64_t flags;
  uint64_t type;
  const char* name;
  const char* description;
  uint64_t array_length;
  uint64_t offset;
  std::array<const void*, 2> reserved;
};

struct PayloadSchema {
  static constexpr uint64_t kHasId = 1 << 8;

  uint64_t fields;
  const char* name;
  uint64_t type;
  uint64_t flags;
  const SchemaEntry* entries;
  size_t entry_count;
  size_t size;
  size_t alignment;
  uint64_t id;
};

struct Payload {
  uint64_t schema;
  size_t size;
  const char* bytes;

  [[nodiscard]] uint64_t number_at(uint64_t offset) const {
    uint64_t number = 0;
    if (offset < size && size - offset >= sizeof number)
      std::memcpy(&number, bytes + offset, sizeof number);
    return number;
  }
};

struct NcclLayout {
  std::atomic<uint64_t> bytes_at = UINT64_MAX;
  std::atomic<uint64_t> communicator_at = UINT64_MAX;
};

// NCCL numbers its few schemas itself, from the first id that NVTX leaves to programs.
NcclLayout* nccl_layout(const NvtxDomain* domain, uint64_t schema) {
  static std::array<NcclLayout, 256> layouts;
  const uint64_t index = schema - (1 << 24);
  return domain != nullptr && domain->name == "NCCL" && index < layouts.size() ? &layouts[index]
                                                                               : nullptr;
}

uint64_t register_schema(const NvtxDomain* domain, const PayloadSchema* schema) {
  static std::atomic<uint64_t> next_id = uint64_t{1} << 32;
  if (schema == nullptr || (schema->fields & PayloadSchema::kHasId) == 0) return next_id++;
  if (NcclLayout* const layout = nccl_layout(domain, schema->id)) {
    for (const SchemaEntry& entry : std::span(schema->entries, schema->entry_count)) {
      const std::string_view name = entry.name != nullptr ? entry.name : "";
      if (name == "Message size [bytes]" || name == "Bytes") layout->bytes_at = entry.offset;
      if (name == "NCCL communicator ID") layout->communicator_at = entry.offset;
    }
  }
  return schema->id;
}

int push_with_payload(const NvtxDomain* domain) {
  return with_nvtx_log([&](NvtxLog& log) { return log.push({domain, "[payload]"}); });
}

// NCCL ends the range round the making of a communicator so.
int pop_with_payload(const NvtxDomain* domain) {
  return with_nvtx_log([&](NvtxLog& log) { return log.pop(domain); });
}

void end_with_payload(const NvtxDomain* /*unused*/, nvtxRangeId_t id) {
  with_nvtx_log([&](NvtxLog& log) { log.end(id); });
}

}  // namespace

bool receive_nvtx_payloads(const void* module_info) {
  constexpr uint16_t kPayloadModule = 2;
  enum Slot : uint8_t { kRegisterSchema = 0, kPush = 3, kPop = 4, kEnd = 6 };
  const auto& module = *static_cast<const ExtensionModule*>(module_info);
  if (module.id != kPayloadModule || module.segment_count == 0) return false;
  const auto set = [&](Slot slot, auto* function) {
    if (slot < module.segments[0].slot_count)
      module.segments[0].slots[slot] = reinterpret_cast<intptr_t>(function);
  };
  set(kRegisterSchema, &register_schema);
  set(kPush, &push_with_payload);
  set(kPop, &pop_with_payload);
  set(kEnd, &end_with_payload);
  return true;
}

Exchange exchange_in(const NvtxDomain* domain, const nvtxEventAttributes_t& event) {
  constexpr auto kPointsToPayloads = static_cast<int32_t>(0xDFBD0009);
  if (domain == nullptr || domain->name != "NCCL" || event.payloadType != kPointsToPayloads ||
      event.reserved0 < 1)
    return {};
  const auto& payload = *reinterpret_cast<const Payload*>(event.payload.ullValue);
  const NcclLayout* const layout = nccl_layout(domain, payload.schema);
  if (layout == nullptr) return {};
  Exchange exchange{payload.number_at(layout->bytes_at)};
  if (const uint64_t communicator = payload.number_at(layout->communicator_at)) {
    exchange.group =
        NvtxLog::of_process().register_text(fmt::format("communicator {:016x}", communicator));
  }
  return exchange;
}

}  // namespace warpglass::collect
