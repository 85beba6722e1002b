#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"

// Where in a Python program its GPU work came from. These chunks stand beside a timeline, and have
// its clock and its ids. See docs/contributing/format.md.
namespace warpglass::format::python {

// Frames are numbered from 1 in the order of their definitions. 0 is none.
using FrameId = uint32_t;

constexpr size_t kMaxFrames = 4'000'000;

// One level of a stack, in which Python's functions and PyTorch's operators alternate.
struct Frame {
  enum class Kind : uint8_t {
    kFunction,  // `detail` is its file, and `number` the line that it is on
    kThread,    // the root of a stack; `number` is the system's id
    kModule,    // the path of an nn.Module; `detail` is its class
    kOperator,  // `detail` lists its tensors and booleans, as "bf16[8,64], true"
    kBackward,  // a node of autograd, whose caller is the operator of the forward pass
    kTrial,     // an autotuner times what is launched inside
  };
  FrameId caller = 0;  // less than its own number
  Kind kind = Kind::kFunction;
  std::string name;
  std::string detail;
  uint32_t number = 0;

  bool operator==(const Frame&) const = default;
};

// Of a CUDA call, by its correlation, or of a graph's node, by its id.
struct Source {
  uint64_t id = 0;
  FrameId frame = 0;
  bool continues = false;  // the same call of its operator has launched work before

  bool operator==(const Source&) const = default;
};

// Where the launching thread was at the end of a time in which it launched nothing.
struct Sample {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  FrameId frame = 0;

  bool operator==(const Sample&) const = default;
};

// PyTorch's caching allocator hands out a block, or takes one back.
struct Block {
  uint64_t time_ns = 0;
  uint64_t address = 0;
  uint64_t bytes = 0;  // 0 if it is taken back
  uint32_t gpu = 0;
  uint64_t allocated_bytes = 0;  // these two are of all blocks of that GPU, afterwards
  uint64_t reserved_bytes = 0;
  FrameId frame = 0;

  bool operator==(const Block&) const = default;
};

// What the code that torch.compile generated stands for, from one of its lines to the next of
// these.
struct CompiledLine {
  std::string file;
  uint32_t line = 0;
  FrameId frame = 0;   // the innermost of the program's functions there; 0 if it is not known
  std::string inputs;  // these two are of its generated kernel
  std::string fused;   // as "model.py:12, model.py:13"

  bool operator==(const CompiledLine&) const = default;
};

// A frame is defined before its first use, or in the same batch.
struct Batch {
  std::vector<Frame> frames;
  std::vector<Source> calls;
  std::vector<Source> nodes;
  std::vector<Sample> samples;
  std::vector<Block> blocks;
  std::vector<CompiledLine> compiled;

  bool operator==(const Batch&) const = default;
};

// Calls `visit` with each list whose items have a `frame`.
void for_each_use(auto& batch, auto visit) {
  visit(batch.calls);
  visit(batch.nodes);
  visit(batch.samples);
  visit(batch.blocks);
  visit(batch.compiled);
}

Bytes encode(const Batch& batch);
// Throws Error if it is damaged. It does not check the numbers of frames.
Batch decode_batch(ByteView payload);

}  // namespace warpglass::format::python
