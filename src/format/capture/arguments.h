#pragma once

#include "format/capture/records.h"

namespace warpglass::format::capture {

// The aligned eight-byte words of one argument, any of which may be a pointer.
std::vector<uint64_t> words_of(ByteView argument);

// Each as its type says, where the kernel's symbol has the types: "float* 0x7f2a00000000", "int 5".
std::vector<std::string> argument_texts(const Launch& launch);

struct Stretch {
  uint64_t address = 0;
  uint64_t size = 0;
};

// Where the kernel may leave results: from each pointer in its arguments that is not const, up to
// the next pointer or the allocation's end.
std::vector<Stretch> writable_stretches(const Capture& capture);

// What the user would call it: "argument 2", "the variable tally", "the memory at 0x7f2a00000000".
std::string region_name(const Capture& capture, const Region& region);

}  // namespace warpglass::format::capture
