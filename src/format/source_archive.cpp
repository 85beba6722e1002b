#include "format/source_archive.h"

#include <xxhash.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "format/chunk_file.h"
#include "format/folder/profile_files.h"

namespace warpglass::format {
namespace {

namespace fs = std::filesystem;

// Far from the types of the processes' files.
constexpr ChunkType kSourceChunk{64};
constexpr ChunkType kListingChunk{65};

using TypedPayloads = std::vector<std::pair<ChunkType, Bytes>>;

TypedPayloads encode_archive(const SourceArchive& archive) {
  TypedPayloads chunks;
  for (const auto& [path, source] : archive.files) {
    Bytes& bytes = chunks.emplace_back(kSourceChunk, Bytes()).second;
    append_blob(bytes, view_of(path));
    append_varint(bytes, static_cast<uint64_t>(source.state));
    append_blob(bytes, view_of(source.text));
    if (source.is_excerpt) append_varint(bytes, 1);
  }
  for (const auto& [key, listing] : archive.listings) {
    Bytes& bytes = chunks.emplace_back(kListingChunk, Bytes()).second;
    append_varint(bytes, key.first);
    append_varint(bytes, key.second);
    append_varint(bytes, listing.size());
    for (const ListedInstruction& instruction : listing) {
      append_blob(bytes, view_of(instruction.sass));
      append_varint(bytes, instruction.live_registers);
    }
  }
  return chunks;
}

// Nothing if they disagree, as the files of one name on two hosts may.
std::optional<std::string> joined_excerpts(std::string_view one, std::string_view other) {
  for (std::string joined;; joined += '\n') {
    const std::string_view mine = one.substr(0, one.find('\n'));
    const std::string_view theirs = other.substr(0, other.find('\n'));
    if (!mine.empty() && !theirs.empty() && mine != theirs) return std::nullopt;
    joined += mine.empty() ? theirs : mine;
    const bool is_last = mine.size() == one.size();
    if (is_last != (theirs.size() == other.size())) return std::nullopt;
    if (is_last) return joined;
    one.remove_prefix(mine.size() + 1);
    other.remove_prefix(theirs.size() + 1);
  }
}

void decode_source(ByteView payload, SourceArchive& archive) {
  using State = SourceText::State;
  ByteReader reader(payload);
  const std::string path = reader.text();
  const uint64_t state = reader.varint();
  const bool known = state <= static_cast<uint64_t>(State::kNotText);
  SourceText source{known ? static_cast<State>(state) : State::kUnreadable, reader.text()};
  if (!source.has_text()) source.text.clear();
  source.is_excerpt = !reader.at_end() && reader.varint() != 0;
  SourceText& kept = archive.files.try_emplace(path, SourceText{source.state}).first->second;
  merge_source(kept, std::move(source));
}

// Takes the instructions' own size from `room`, since two bytes of payload can stand for one.
void decode_listing(ByteView payload, SourceArchive& archive, uint64_t& room) {
  ByteReader reader(payload);
  const ListingKey key{reader.varint(), reader.varint32()};
  const size_t count = reader.count();
  if (count > room / sizeof(ListedInstruction)) fail("it holds too many instructions");
  room -= count * sizeof(ListedInstruction);
  Listing listing(count);
  for (ListedInstruction& instruction : listing) instruction = {reader.text(), reader.varint32()};
  archive.listings[key] = std::move(listing);
}

void read_archive(const fs::path& file, SourceArchive& archive, uint64_t& room) {
  ChunkReader reader(file);
  while (const auto header = reader.next()) {
    const uint64_t size = std::max(header->stored_size, header->raw_size);
    if (size > room) fail("the limit of {} MiB is reached", kMaxArchiveBytes >> 20);
    room -= size;
    if (header->type == kSourceChunk) decode_source(reader.payload(), archive);
    if (header->type == kListingChunk) decode_listing(reader.payload(), archive, room);
  }
  if (!reader.problem().empty()) throw Error(reader.problem());
}

}  // namespace

uint64_t content_hash(ByteView bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void merge_source(SourceText& kept, SourceText more) {
  if (kept.is_excerpt && more.is_excerpt) {
    if (const auto joined = joined_excerpts(kept.text, more.text)) kept.text = more.text = *joined;
  }
  if (more.state <= kept.state) kept = std::move(more);
}

void write_source_archive(const fs::path& profile, const SourceArchive& archive) {
  const TypedPayloads chunks = encode_archive(archive);
  if (chunks.empty()) return;
  Bytes hashes;
  for (const auto& chunk : chunks) append(hashes, content_hash(chunk.second));
  const std::string name = fmt::format("source-{:016x}{}", content_hash(hashes), kSourceExtension);
  const fs::path draft = profile / fmt::format(".{}.{}", name, random_name());
  std::error_code error;
  try {
    {
      ChunkWriter writer(draft);
      for (const auto& [type, payload] : chunks) writer.write(type, payload);
    }
    fs::rename(draft, profile / name, error);
    if (error) fail("cannot write {}: {}", (profile / name).string(), error.message());
  } catch (const Error&) {
    fs::remove(draft, error);
    throw;
  }
}

SourceArchive read_source_archives(const fs::path& profile) {
  SourceArchive archive;
  uint64_t room = kMaxArchiveBytes;
  for (const fs::path& file : list_source_archives(profile)) {
    try {
      read_archive(file, archive, room);
    } catch (const Error& error) {
      archive.problem = error.what();
    }
  }
  return archive;
}

std::vector<fs::path> list_source_archives(const fs::path& profile) {
  std::vector<fs::path> files = list_profile_files(profile, kSourceExtension);
  std::erase_if(files, [](const fs::path& file) {
    std::error_code ignored;
    return !fs::is_regular_file(fs::symlink_status(file, ignored));
  });
  return files;
}

}  // namespace warpglass::format
