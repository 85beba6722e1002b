#include "collect/mpi/mpi_library.h"

#include <fmt/format.h>

#include <numeric>

#include "base/error.h"
#include "cuda/interposing.h"

namespace warpglass::collect::mpi {
namespace {

template <typename Function>
void find(const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(cuda::find_symbol(kMpiFileName, name));
  if (function == nullptr) fail("MPI has no {}", name);
}

// MPI_COMM_WORLD is the one constant that is needed, and the two families of MPI differ in it.
std::optional<Word> find_world() {
  constexpr Word kMpichWorld = 0x44000000;
  if (void* const world = cuda::find_symbol(kMpiFileName, "ompi_mpi_comm_world"))
    return reinterpret_cast<Word>(world);
  if (cuda::find_symbol(kMpiFileName, "MPIR_Dup_fn") != nullptr) return kMpichWorld;
  return std::nullopt;
}

int leave_out_of_copy(Word /*communicator*/, int /*key*/, void* /*state*/, void* /*value*/,
                      void* /*copy*/, int* is_copied) {
  return *is_copied = 0;
}

int erase_nothing() { return 0; }

// MPI_IN_PLACE is one or the other.
bool is_in_place(Word buffer) { return buffer == 1 || buffer == UINTPTR_MAX; }

int64_t items_in(const MpiFunction& function, const Arguments& arguments, uint32_t members) {
  // Only a send or a one-sided call has a count and no communicator. MPI_PROC_NULL is negative.
  constexpr size_t kPeer = 3;
  if (function.count == MpiFunction::kAbsent || is_in_place(arguments[function.count - 1]))
    return 0;
  const Word count = arguments[function.count];
  if (function.communicator == MpiFunction::kAbsent)
    return static_cast<int>(arguments[kPeer]) >= 0 ? static_cast<int>(count) : 0;
  // In an intercommunicator, some members may pass anything.
  if (members == 0) return 0;
  if (function.counts == MpiFunction::Count::kListByMember) {
    const auto* const list = reinterpret_cast<const int*>(count);
    return std::accumulate(list, list + members, int64_t{0});
  }
  return int64_t{static_cast<int>(count)} *
         (function.counts == MpiFunction::Count::kOne ? 1 : members);
}

}  // namespace

MpiLibrary::MpiLibrary() : world_(find_world()) {
  find("PMPI_Type_size_x", type_size_);
  find("PMPI_Initialized", is_initialized_);
  find("PMPI_Comm_test_inter", is_inter_);
  find("PMPI_Comm_size", size_);
  find("PMPI_Comm_group", group_);
  find("PMPI_Group_translate_ranks", translate_);
  find("PMPI_Group_free", free_group_);
  find("PMPI_Comm_create_keyval", make_key_);
  find("PMPI_Comm_get_attr", get_attribute_);
  find("PMPI_Comm_set_attr", set_attribute_);
}

Exchange MpiLibrary::exchange_of(const MpiFunction& function, const Arguments& arguments) {
  Exchange exchange;
  if (function.communicator != MpiFunction::kAbsent) {
    const Group& group = group_of(arguments[function.communicator]);
    exchange = {0, group.text, group.members};
  }
  const int64_t items = items_in(function, arguments, exchange.members);
  if (int64_t each = 0; items > 0 && type_size_(arguments[function.type], &each) == 0 && each > 0)
    exchange.bytes = static_cast<uint64_t>(items) * each;
  return exchange;
}

// MPI drops an attribute with its communicator, whose handle may then come back as another's.
const MpiLibrary::Group& MpiLibrary::group_of(Word communicator) {
  std::call_once(has_key_, [this] {
    make_key_(reinterpret_cast<void*>(&leave_out_of_copy), reinterpret_cast<void*>(&erase_nothing),
              &key_, nullptr);
  });
  const Group* known = nullptr;
  int is_set = 0;
  if (get_attribute_(communicator, key_, &known, &is_set) == 0 && is_set != 0) return *known;
  const Group group = describe(communicator);
  {
    const std::lock_guard lock(mutex_);
    known = &groups_.try_emplace({group.text, group.members}, group).first->second;
  }
  set_attribute_(communicator, key_, known);
  return *known;
}

// By its first two members and its last. To translate them all takes Open MPI quadratic time.
MpiLibrary::Group MpiLibrary::describe(Word communicator) {
  int is_inter = 0;
  int members = 0;
  if (is_inter_(communicator, &is_inter) != 0 || is_inter != 0 ||
      size_(communicator, &members) != 0)
    return {};
  Group group{nullptr, static_cast<uint32_t>(members)};
  // A program that uses MPI's sessions has no world.
  if (int has_world = 0; !world_ || is_initialized_(&has_world) != 0 || has_world == 0)
    return group;
  Word own = 0;
  Word all = 0;
  group_(communicator, &own);
  group_(*world_, &all);
  const std::array ranks{0, 1, members - 1};
  std::array<int, ranks.size()> in_world{};
  translate_(own, std::min<int>(members, ranks.size()), ranks.data(), all, in_world.data());
  free_group_(&own);
  free_group_(&all);
  const auto [first, second, last] = in_world;
  if (first < 0 || second < 0 || last < 0) return group;  // some are of a spawned job
  group.text = NvtxLog::of_process().register_text(
      members == 1 ? fmt::format("rank {}", first)
      : members == 2
          ? fmt::format("ranks {}, {}", first, second)
          : fmt::format("ranks {}, {}, {}{}", first, second, members > 3 ? "..., " : "", last));
  return group;
}

}  // namespace warpglass::collect::mpi
