#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Where to find CUPTI, and how to load it without changing which copy the program gets.
namespace warpglass::cuda {

// Where NVIDIA's libraries are looked for, in order. The empty path stands for the loader's own.
std::vector<std::filesystem::path> cuda_library_folders();

// The copy with this file name, such as libcupti.so.13, that the program has loaded; else empty.
std::filesystem::path loaded_copy(const std::string& name);
// The same for one that open_unlisted() has loaded.
std::filesystem::path unlisted_copy(const std::string& name);
// The copy that this process would import, if it is Python; else empty.
std::filesystem::path copy_in_python_packages(const std::string& name);

// Opens a library such that the loader does not take it for another file of the same name, which
// the program may load later and which may be newer. Null if it cannot be opened.
void* open_unlisted(const std::filesystem::path& file);

std::string path_of_library(void* library);

}  // namespace warpglass::cuda
