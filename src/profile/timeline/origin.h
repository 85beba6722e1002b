#pragma once

#include "profile/timeline/track.h"

namespace warpglass::profile::timeline {

// The name of a thread's track of samples, each of which has an origin.
constexpr std::string_view kPythonTrack = "Python";

struct CodeLine {
  NameId file = 0;
  uint32_t line = 0;  // 0 if it is not known
  NameId function = 0;

  auto operator<=>(const CodeLine&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The gist of the host's context from which a call or its work came, whether that is Python or
// native code. A name that does not apply is 0.
struct Origin {
  CodeLine line;  // the innermost of the program's own; for backward work, that of the forward pass
  CodeLine entry;  // the one that called the outermost nn.Module, or else the same
  NameId op = 0;   // the innermost operator, or a kernel that torch.compile generated
  NameId inputs = 0;
  NameId fused = 0;  // the lines that such a kernel stands for
  NameId module = 0;
  NameId module_class = 0;
  NameId attention = 0;  // the operator around it that has the heads' layout, and names the backend
  NameId attention_inputs = 0;
  bool is_python = false;
  bool continues = false;  // the same call of the operator has launched work before
  bool is_backward = false;
  bool is_compiled = false;  // torch.compile's code launched it or called its operator
  bool is_trial = false;     // of an autotuner
  bool in_loader = false;
  bool in_optimizer = false;

  bool operator==(const Origin&) const = default;
  struct Hash {
    size_t operator()(const Origin& origin) const;
  };
};

// An allocator hands out memory, or takes it back. The totals are of its GPU, afterwards.
struct Block {
  uint64_t time_ns = 0;
  uint64_t address = 0;
  uint64_t bytes = 0;  // 0 if it was taken back
  uint64_t allocated_bytes = 0;
  uint64_t reserved_bytes = 0;
  uint32_t gpu = kNone;
  uint32_t origin = 0;
};

}  // namespace warpglass::profile::timeline
