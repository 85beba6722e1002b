#pragma once

#include "collect/core/nvtx_log.h"
#include "collect/mpi/mpi_functions.h"

namespace warpglass::collect::mpi {

constexpr std::string_view kMpiFileName = "libmpi";

// A pointer, or an int with anything in its upper half. MPI's handles are one or the other.
using Word = uintptr_t;
using Arguments = std::array<Word, kMostArguments>;

// Asks the program's MPI about its calls. A wrong argument would end the program, so it uses only
// those that a call has just accepted.
class MpiLibrary {
 public:
  // Throws Error if it lacks a function.
  MpiLibrary();

  // For a call that has succeeded, on its thread.
  Exchange exchange_of(const MpiFunction& function, const Arguments& arguments);

 private:
  struct Group {
    const std::string* text = nullptr;
    uint32_t members = 0;  // 0 for an intercommunicator
  };

  const Group& group_of(Word communicator);
  Group describe(Word communicator);

  int (*type_size_)(Word type, int64_t* bytes);
  int (*is_initialized_)(int* answer);
  int (*is_inter_)(Word communicator, int* answer);
  int (*size_)(Word communicator, int* members);
  int (*group_)(Word communicator, Word* group);
  int (*translate_)(Word from, int count, const int* ranks, Word to, int* translated);
  int (*free_group_)(Word* group);
  int (*make_key_)(void* copy, void* erase, int* key, void* state);
  int (*get_attribute_)(Word communicator, int key, const Group** value, int* is_set);
  int (*set_attribute_)(Word communicator, int key, const Group* value);
  std::optional<Word> world_;

  std::once_flag has_key_;
  int key_ = 0;
  std::mutex mutex_;
  std::map<std::pair<const std::string*, uint32_t>, Group> groups_;
};

}  // namespace warpglass::collect::mpi
