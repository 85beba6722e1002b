#include "images/analysed.h"

#include <sstream>

#include "base/error.h"
#include "images/images.h"
#include "support/scratch_folder.h"

namespace warpglass::test {
namespace {

using binary::RegisterSet;

struct RegisterFile {
  const char* title;
  const char* prefix;
  unsigned first;
};
constexpr std::array<RegisterFile, 4> kRegisterFiles{
    {{" GPR", "R", RegisterSet::kGeneral},
     {"UGPR", "UR", RegisterSet::kUniform},
     {" PRED", "P", RegisterSet::kPredicate},
     {"UPRED", "UP", RegisterSet::kUniformPredicate}}};

// The table beside the code has a column for each register, headed by its file and its digits.
class MarkColumns {
 public:
  void read_heading(const std::string& row) {
    if (row.starts_with("+-")) in_heading_ = false;
    if (row.find("GPR") != std::string::npos) read_titles(row);
    for (size_t at = 0; in_heading_ && at < std::min(row.size(), numbers_.size()); ++at) {
      if (std::isdigit(row[at]) != 0) numbers_[at] = std::max(numbers_[at], 0) * 10 + row[at] - '0';
    }
  }

  [[nodiscard]] Marks read_marks(const std::string& row) const {
    Marks marks;
    for (size_t at = 0; at < std::min(row.size(), numbers_.size()); ++at) {
      if (numbers_[at] < 0) continue;
      if (row[at] == 'v' || row[at] == 'x') marks.reads.add(firsts_[at] + numbers_[at]);
      if (row[at] == '^' || row[at] == 'x') marks.writes.add(firsts_[at] + numbers_[at]);
      if (row[at] == ':') marks.kept.add(firsts_[at] + numbers_[at]);
    }
    return marks;
  }

 private:
  void read_titles(const std::string& row) {
    in_heading_ = true;
    firsts_.clear();
    std::istringstream titles(row);
    for (std::string title; std::getline(titles, title, '|');) {
      unsigned first = 0;
      for (const RegisterFile& file : kRegisterFiles) {
        if (title.find(file.title) != std::string::npos) first = file.first;
      }
      firsts_.insert(firsts_.end(), title.size() + 1, first);
    }
    numbers_.assign(firsts_.size(), -1);
  }

  std::vector<unsigned> firsts_;
  std::vector<int> numbers_;
  bool in_heading_ = false;
};

}  // namespace

binary::ModuleFlow read_flow_apart(ByteView cubin, const std::vector<uint32_t>& sections) {
  static const ScratchFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  return binary::read_flow(cubin, sections);
}

Analysed::Analysed(const std::string& image)
    : bytes(read_image(image + ".cubin")), cubin(bytes), map(map_code(cubin)) {
  std::vector<uint32_t> sections;
  sections.reserve(map.sections.size());
  for (const binary::CodeSection& section : map.sections) sections.push_back(section.index);
  flow = read_flow_apart(bytes, sections);
}

const binary::CodeSection& Analysed::section_of(const std::string& kernel) const {
  for (const binary::CodeSection& section : map.sections) {
    if (map.functions[section.first_function].symbol == kernel) return section;
  }
  fail("there is no kernel {}", kernel);
}

std::map<std::string, std::vector<Marks>> marks_of(ByteView cubin) {
  std::istringstream listing(run_on({"nvdisasm", "-c", "--life-range-mode=narrow"}, cubin));
  std::map<std::string, std::vector<Marks>> sections;
  std::string section;
  MarkColumns columns;
  for (std::string line; std::getline(listing, line);) {
    if (line.starts_with("\t.section\t")) section = line.substr(10, line.find(',') - 10);
    const size_t table = line.find("// ");
    if (table == std::string::npos) continue;
    const size_t start = line.find_first_not_of(" \t");
    if (start == table) columns.read_heading(line.substr(table + 3));
    if (line.compare(start, 2, "/*") == 0) {
      sections[section].push_back(columns.read_marks(line.substr(table + 3)));
    }
  }
  return sections;
}

std::string names_of(const RegisterSet& registers) {
  std::string names;
  registers.for_each([&](unsigned number) {
    auto file = kRegisterFiles.rbegin();
    while (file->first > number) ++file;
    names += fmt::format("{}{}{}", names.empty() ? "" : " ", file->prefix, number - file->first);
  });
  return names;
}

}  // namespace warpglass::test
