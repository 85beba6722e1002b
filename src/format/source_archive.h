#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/bytes.h"

// The source text and the disassembly that a profile carries, so that it opens on any machine.
// They stand in chunk files of their own, beside the processes' files. See
// docs/contributing/format.md.
namespace warpglass::format {

constexpr const char* kSourceExtension = ".wgs";
constexpr uint64_t kMaxSourceFileBytes = uint64_t{4} << 20;
constexpr uint64_t kMaxSourceBytes = uint64_t{64} << 20;    // of all files together
constexpr uint64_t kMaxArchiveBytes = uint64_t{512} << 20;  // that are read, after decompression

struct SourceText {
  // The values are stored in profiles.
  enum class State : uint8_t {
    kAsCompiled = 0,  // its size and time are those that the compiler saw
    kUnverified = 1,  // its time differs, as a copy's does, or the compiler noted neither
    kChanged = 2,     // its size differs. From here on, there is no text
    kUnreadable = 3,
    kSystem = 4,  // a header of the toolkit or the system
    kTooLarge = 5,
    kNotText = 6,
  };
  State state = State::kUnreadable;
  std::string text;         // the file's bytes, which need not be UTF-8
  bool is_excerpt = false;  // the lines that are left out are empty

  [[nodiscard]] bool has_text() const { return state <= State::kUnverified; }
  bool operator==(const SourceText&) const = default;
};

// Adds what another rank has found: text where there was none, or more lines of the same file.
void merge_source(SourceText& kept, SourceText more);

struct ListedInstruction {
  std::string sass;
  uint32_t live_registers = 0;  // plus 1; 0 if not known
  // For code of Triton's own library, the user's line that calls it; else 0.
  std::string call_file;
  uint32_t call_line = 0;

  bool operator==(const ListedInstruction&) const = default;
};

// One code section of one cubin: the cubin's content_hash, and the section's number.
using ListingKey = std::pair<uint64_t, uint32_t>;
// Each of its instructions, in order.
using Listing = std::vector<ListedInstruction>;

struct SourceArchive {
  std::map<std::string, SourceText> files;  // by the path that the cubin gives
  std::map<ListingKey, Listing> listings;
  std::string problem;  // what could not be read; empty if all could
};

uint64_t content_hash(ByteView bytes);

// Adds a file to the profile, whole or not at all. It is named by its contents, so the ranks of a
// job need no coordination. Writes nothing for an empty archive.
void write_source_archive(const std::filesystem::path& profile, const SourceArchive& archive);

// All that the profile's archives hold; empty if it has none, or is no folder. Never throws Error.
SourceArchive read_source_archives(const std::filesystem::path& profile);

// Regular files only: a link could lead out of the profile.
std::vector<std::filesystem::path> list_source_archives(const std::filesystem::path& profile);

}  // namespace warpglass::format
