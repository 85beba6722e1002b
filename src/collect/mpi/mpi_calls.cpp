#include "collect/mpi/mpi_calls.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "collect/mpi/mpi_library.h"
#include "cuda/interposing.h"

namespace warpglass::collect::mpi {
namespace {

// A function has two entries: MPI_Send, which another tool may have taken, and PMPI_Send.
constexpr size_t kEntries = 2 * kMpiFunctions.size();

std::array<std::atomic<void*>, kEntries> real_entries;
std::atomic<MpiLibrary*> followed_library = nullptr;

// It ends the call's range however the call ends, since an error handler may throw.
struct OpenCall {
  explicit OpenCall(std::string_view function) {
    with_nvtx_log([&](NvtxLog& log) {
      static const NvtxDomain* const kMpi = log.own_library("MPI");
      std::array<char, 32> name{"MPI_"};
      function.copy(&name[4], name.size() - 5);
      log.push({kMpi, name.data()});
      domain = kMpi;
    });
  }
  OpenCall(const OpenCall&) = delete;
  OpenCall& operator=(const OpenCall&) = delete;
  ~OpenCall() {
    if (domain != nullptr) with_nvtx_log([&](NvtxLog& log) { log.pop(domain, exchange); });
  }

  const NvtxDomain* domain = nullptr;
  Exchange exchange;
};

[[gnu::noinline]] int record_call(size_t entry, const Arguments& arguments) {
  const MpiFunction& function = kMpiFunctions[entry / 2];
  OpenCall call(function.name);
  // The function ignores the arguments that it does not have.
  const int result = std::apply(
      [entry](auto... words) {
        return reinterpret_cast<int (*)(decltype(words)...)>(real_entries[entry].load())(words...);
      },
      arguments);
  if (result == 0) {
    call.exchange = with_nvtx_log([&](NvtxLog& /*unused*/) {
      return followed_library.load()->exchange_of(function, arguments);
    });
  }
  return result;
}

template <size_t kEntry, typename... Words>
int stand_in(Words... words) {
  return record_call(kEntry, {words...});
}

template <size_t kEntry, size_t... kArguments>
void* address_of_stand_in(std::index_sequence<kArguments...> /*unused*/) {
  return reinterpret_cast<void*>(&stand_in<kEntry, decltype(Word{kArguments})...>);
}

template <size_t... kEach>
std::array<void*, kEntries> all_stand_ins(std::index_sequence<kEach...> /*unused*/) {
  return {address_of_stand_in<kEach>(
      std::make_index_sequence<kMpiFunctions[kEach / 2].arguments>())...};
}

std::optional<cuda::StandIn> stand_in_for(const char* name) {
  static const auto kStandIns = all_stand_ins(std::make_index_sequence<kEntries>());
  const size_t is_profiled = name[0] == 'P' ? 1 : 0;
  if (std::strncmp(name + is_profiled, "MPI_", 4) != 0) return std::nullopt;
  const auto* const found =
      std::ranges::find(kMpiFunctions, name + is_profiled + 4, &MpiFunction::name);
  if (found == kMpiFunctions.end()) return std::nullopt;
  const size_t entry = 2 * (found - kMpiFunctions.begin()) + is_profiled;
  return cuda::StandIn{kStandIns[entry], &real_entries[entry]};
}

// A library that stands in for MPI on one rank may lack what is asked of it.
bool can_ask_library() try {
  if (followed_library != nullptr) return true;
  auto* const library = new MpiLibrary;
  if (MpiLibrary* none = nullptr; !followed_library.compare_exchange_strong(none, library))
    delete library;
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

void follow_calls() { cuda::Interposer{kMpiFileName, stand_in_for, can_ask_library}.run(); }

}  // namespace warpglass::collect::mpi
