#pragma once

#include <cstdint>

// Reads x86-64 call frame information (.eh_frame). It is not libdw's or libgcc's reader, because it
// also runs inside the program, where it may neither allocate nor lock, and because a rule of one
// word can be cached: a frame then costs nanoseconds.
namespace warpglass::host {

// As DWARF numbers them.
enum Register : uint8_t { kRbx = 3, kRbp = 6, kRsp = 7, kRegisterCount = 16 };

// How to get from an instruction to its function's caller. The frame's base is the stack pointer
// before the call, and the return address lies just below it.
struct FrameRule {
  enum class Kind : uint8_t {
    kUnknown,
    kPlain,      // the base is a register plus `offset`
    kRealigned,  // it is stored at rbp plus `offset`, and the slots count from rbp
    kStub,       // an entry of the procedure linkage table
    kSignal,     // the return from a signal handler
    kOutermost,
  };
  static constexpr int8_t kNotSaved = INT8_MAX;

  int32_t offset = 0;
  Kind kind = Kind::kUnknown;
  uint8_t base_register = kRsp;
  // Compilers base frames on rsp and rbp, and the dynamic linker on rbx. In words from the base.
  int8_t rbp_slot = kNotSaved;
  int8_t rbx_slot = kNotSaved;
};

// A module's contents by address. `at` gives 0 for an address that the module does not have.
struct ModuleBytes {
  uint8_t (*at)(void* module, uint64_t address);
  void* module;
};

// `index` is the address of the module's .eh_frame_hdr.
FrameRule find_frame_rule(ModuleBytes bytes, uint64_t index, uint64_t instruction);

// The address of the last entry that starts at or before the instruction, which is the same for all
// of a function; 0 if there is none.
uint64_t search_frame_index(ModuleBytes bytes, uint64_t index, uint64_t instruction);

}  // namespace warpglass::host
