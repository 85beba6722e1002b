#include "format/source_archive.h"

#include <xxhash.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "format/chunk_file.h"
#include "format/fields.h"
#include "format/folder/profile_files.h"

namespace warpglass::format {

void list_fields(auto& field, Is<SourceText> auto& source) {
  using State = SourceText::State;
  field.kind(source.state, State::kNotText, std::optional(State::kUnreadable));
  field(source.text);
  if (field.may_end(!source.is_excerpt)) return;
  field(source.is_excerpt);
}

void list_fields(auto& field, Is<ListedInstruction> auto& instruction) {
  field(instruction.sass, instruction.live_registers);
}

namespace {

namespace fs = std::filesystem;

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
  auto [path, source] = decode_fields<std::pair<std::string, SourceText>>(payload);
  if (!source.has_text()) source.text.clear();
  SourceText& kept = archive.files.try_emplace(path, SourceText{source.state}).first->second;
  merge_source(kept, std::move(source));
}

// Takes the instructions' own size from `room`, since two bytes of payload can stand for one.
Bytes encode_listing(const ListingKey& key, const Listing& listing) {
  FieldWriter field;
  field(key, listing);
  if (std::ranges::any_of(listing, &ListedInstruction::call_line)) {
    for (const ListedInstruction& instruction : listing)
      field(instruction.call_file, instruction.call_line);
  }
  return field.take();
}

void decode_listing(ByteView payload, SourceArchive& archive, uint64_t& room) {
  FieldReader field(payload);
  ListingKey key;
  Listing listing;
  field(key);
  field.length(listing, room / sizeof(ListedInstruction), "it holds too many instructions");
  room -= listing.size() * sizeof(ListedInstruction);
  for (ListedInstruction& instruction : listing) field(instruction);
  for (ListedInstruction& instruction : listing) {
    if (!field.may_end()) field(instruction.call_file, instruction.call_line);
  }
  archive.listings[key] = std::move(listing);
}

void read_archive(const fs::path& file, SourceArchive& archive, uint64_t& room) {
  ChunkReader reader(file);
  while (const auto header = reader.next()) {
    const uint64_t size = std::max(header->stored_size, header->raw_size);
    if (size > room) fail("the limit of {} MiB is reached", kMaxArchiveBytes >> 20);
    room -= size;
    if (header->type == ChunkType::kSourceFile) decode_source(reader.payload(), archive);
    if (header->type == ChunkType::kListing) decode_listing(reader.payload(), archive, room);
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
  std::vector<std::pair<ChunkType, Bytes>> chunks;
  chunks.reserve(archive.files.size() + archive.listings.size());
  for (const auto& file : archive.files) {
    chunks.emplace_back(ChunkType::kSourceFile, encode_fields(file));
  }
  for (const auto& listing : archive.listings) {
    chunks.emplace_back(ChunkType::kListing, encode_listing(listing.first, listing.second));
  }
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
