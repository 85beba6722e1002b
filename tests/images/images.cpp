#include "images/images.h"

#include <sstream>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "binary/architecture.h"
#include "support/scratch_folder.h"

namespace warpglass::test {

std::string image_path(const std::string& name) { return TEST_IMAGES "/" + name; }

Bytes read_image(const std::string& name) {
  return std::filesystem::exists(image_path(name)) ? read_file(image_path(name)) : Bytes();
}

std::vector<uint32_t> supported_architectures() {
  std::vector<uint32_t> all;
  for (const binary::Architecture& arch : binary::architectures()) all.push_back(arch.sm);
  return all;
}

std::string run_on(std::vector<std::string> tool, ByteView file) {
  const ScratchFolder folder;
  tool.push_back(folder / "image");
  write_file(tool.back(), file);
  const Captured result = run_captured({tool});
  if (result.status.code != 0 || !result.err.empty()) fail("{}: {}", tool[0], result.err);
  return result.out;
}

std::vector<std::string> disassemble(ByteView code, uint32_t sm) {
  std::istringstream listing(run_on({"nvdisasm", "-ndf", "-b", fmt::format("SM{}", sm)}, code));
  std::vector<std::string> instructions;
  for (std::string line; std::getline(listing, line);) {
    const size_t after_address = line.find("*/");
    if (after_address == std::string::npos) continue;
    std::istringstream words(line.substr(after_address + 2, line.find(';') - after_address - 2));
    std::string& text = instructions.emplace_back();
    for (std::string word; words >> word;) text += (text.empty() ? "" : " ") + word;
  }
  return instructions;
}

}  // namespace warpglass::test
