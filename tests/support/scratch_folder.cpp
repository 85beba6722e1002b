#include "support/scratch_folder.h"

#include <cstdlib>

#include "base/error.h"

namespace warpglass::test {

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "warpglass-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("cannot make {}: {}", name, system_error_text());
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpglass::test
