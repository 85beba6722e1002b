#include "base/python_packages.h"

#include <sstream>

#include "base/process.h"

namespace warpglass {

// python/warpglass/_command.py sets it.
std::vector<std::filesystem::path> own_python_folders() {
  std::vector<std::filesystem::path> folders;
  std::istringstream listed(environment_value("WARPGLASS_PACKAGES"));
  for (std::string folder; std::getline(listed, folder, ':');) folders.emplace_back(folder);
  return folders;
}

}  // namespace warpglass
