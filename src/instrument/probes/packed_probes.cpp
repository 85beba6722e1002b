#include "instrument/probes/packed_probes.h"

#include <algorithm>

#include "instrument/probe_compiler/words.h"

namespace warpglass::instrument {
namespace {

constexpr char kPackedLineEnd = '\x1f';

}  // namespace

std::string pack_probe(const std::string& name, std::string_view ptx) {
  std::string packed = name;
  std::ranges::replace_if(
      packed, [](unsigned char each) { return each < ' '; }, '?');
  for (const std::string& whole : split_words(ptx.substr(0, ptx.find(".section")), "\n")) {
    const std::string_view line = trimmed(whole);
    if (line.starts_with("//") || line.starts_with(".loc") || line.starts_with(".file")) continue;
    packed.append(1, kPackedLineEnd).append(line);
  }
  return packed;
}

std::vector<ProbeFile> unpack_probes(const std::vector<std::string>& packed) {
  std::vector<ProbeFile> files;
  for (std::string text : packed) {
    std::ranges::replace(text, kPackedLineEnd, '\n');
    const std::string name = text.substr(0, text.find('\n'));
    files.emplace_back(name, name, std::string_view(text).substr(name.size()));
  }
  return files;
}

}  // namespace warpglass::instrument
