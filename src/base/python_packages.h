#pragma once

#include <filesystem>
#include <vector>

namespace warpglass {

// The folders of the Python that has this Warpglass as a package, in the order of its sys.path, and
// then its prefix. NVIDIA's wheels and Triton's there can stand in for a toolkit. Empty if there is
// no such Python.
std::vector<std::filesystem::path> own_python_folders();

}  // namespace warpglass
