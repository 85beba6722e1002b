#include "collect/counters/replayed_output.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <unordered_map>
#include <vector>

#include "base/files.h"

namespace warpglass::collect {

std::string printed_once(std::string_view text, uint32_t runs) {
  const size_t share = text.size() / runs;
  if (text.size() % runs == 0 && text.substr(share) == text.substr(0, text.size() - share)) {
    return std::string(text.substr(0, share));
  }
  struct Tally {
    size_t seen = 0;
    size_t kept = 0;
  };
  std::vector<std::string_view> lines;
  std::unordered_map<std::string_view, Tally> tallies;
  for (; !text.empty(); text.remove_prefix(lines.back().size())) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    ++tallies[lines.back()].seen;
  }
  std::string once;
  for (const std::string_view line : lines) {
    Tally& tally = tallies[line];
    if (tally.seen % runs != 0 || tally.kept++ < tally.seen / runs) once += line;
  }
  return once;
}

ReplayedOutput::ReplayedOutput(uint32_t runs)
    : runs_(runs),
      held_(memfd_create("warpglass-stdout", MFD_CLOEXEC)),
      original_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
  std::fflush(stdout);
  if (original_ >= 0) dup2(held_, STDOUT_FILENO);
}

ReplayedOutput::~ReplayedOutput() {
  std::fflush(stdout);
  dup2(original_, STDOUT_FILENO);
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t size = 0;
       (size = pread(held_, block.data(), block.size(), static_cast<off_t>(text.size()))) > 0;) {
    text.append(block.data(), static_cast<size_t>(size));
  }
  write_fully(STDOUT_FILENO, view_of(printed_once(text, runs_)));
  close(held_);
  close(original_);
}

}  // namespace warpglass::collect
