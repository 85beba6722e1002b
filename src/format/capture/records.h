#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "format/records.h"

// What a capture says of its launch. See docs/contributing/format.md.
namespace warpglass::format::capture {

// Memory is stored in blocks, which end where a region does and at each multiple of this. It is
// also the size of the GPU's pages.
constexpr uint64_t kBlockBytes = 2 << 20;
constexpr uint64_t kMostMemoryBytes = uint64_t{1} << 40;

// A kernel's launch, which owns all that it points to.
struct Launch {
  std::string symbol;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t shared_bytes = 0;  // dynamic
  std::vector<Bytes> arguments;
  std::map<uint32_t, Bytes> attributes;  // a CUlaunchAttributeValue for each CUlaunchAttributeID

  [[nodiscard]] uint64_t blocks() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }
  [[nodiscard]] uint64_t threads() const { return uint64_t{block[0]} * block[1] * block[2]; }
  bool operator==(const Launch&) const = default;
};

// An allocation, a part of a very large one, or a variable of the kernel's module.
struct Region {
  enum class Kind : uint8_t { kDevice, kManaged, kPinned, kVariable, kArrayLevel };

  uint64_t address = 0;
  uint64_t size = 0;
  Kind kind = Kind::kDevice;
  std::string name;  // of a variable

  [[nodiscard]] uint64_t end() const { return address + size; }
  bool operator==(const Region&) const = default;
};

// A CUDA array, with the fields of CUDA_ARRAY3D_DESCRIPTOR. It has no addresses, so each of its
// levels is copied to a region of its own.
struct Array {
  std::array<uint64_t, 3> size{};
  uint32_t format = 0;
  uint32_t channels = 0;
  uint32_t flags = 0;
  bool is_mipmapped = false;
  std::vector<uint64_t> levels;  // the addresses of those regions

  bool operator==(const Array&) const = default;
};

// A texture or surface object. Its three descriptions are the driver's structures, byte for byte.
struct Texture {
  uint64_t handle = 0;
  bool is_surface = false;
  uint32_t array = UINT32_MAX;  // an index into Capture::arrays; this for linear memory
  Bytes resource;
  Bytes sampling;  // empty for a surface
  Bytes view;      // empty for none

  bool operator==(const Texture&) const = default;
};

struct Capture {
  Process process;
  uint64_t number = 0;  // from 1, over the process's launches that match Selection::kernel
  Launch launch;
  std::string refusal;  // why it could not be captured; if this is not empty, nothing follows

  std::string program;  // the path of the process's executable
  std::string gpu;
  uint32_t arch = 0;
  uint64_t duration_ns = 0;               // in the program; 0 if it is not known
  bool has_output = false;                // false if the launch's end could not be awaited
  std::map<uint32_t, uint32_t> settings;  // by CUfunction_attribute
  std::map<uint32_t, uint64_t> limits;    // by CUlimit
  std::vector<Region> regions;            // in the order of their addresses
  std::vector<Array> arrays;
  std::vector<Texture> textures;  // in the order of their handles
  // What may keep a replay from doing as the launch did, each as a clause.
  std::vector<std::string> doubts;

  [[nodiscard]] uint64_t memory_bytes() const;
  // Null if the address lies in none.
  [[nodiscard]] const Region* region_at(uint64_t address) const;
  bool operator==(const Capture&) const = default;
};

struct Block {
  uint64_t address = 0;
  uint64_t size = 0;
  size_t region = 0;  // an index
};

std::vector<Block> blocks_of(const std::vector<Region>& regions);

Bytes encode(const Capture& capture);
// Throws Error for a damaged payload. In the result every index is in range, and no regions
// overlap.
Capture decode_capture(ByteView payload);

}  // namespace warpglass::format::capture
