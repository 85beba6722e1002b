#include "cuda/cupti_search.h"

#include <dlfcn.h>

#include <fstream>
#include <sstream>

#include "base/process.h"
#include "base/python_packages.h"
#include "cuda/loaded_objects.h"

namespace warpglass::cuda {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "lib";

// In the order of sys.path. Asking the interpreter would need its lock, which another thread may
// hold while it waits for CUDA to start.
std::vector<fs::path> python_package_folders() {
  std::error_code ignored;
  const fs::path interpreter = fs::read_symlink("/proc/self/exe", ignored);
  const std::string version = interpreter.filename();  // such as python3.12
  if (!version.starts_with("python")) return {};
  std::vector<fs::path> folders;
  std::istringstream listed(environment_value("PYTHONPATH"));
  for (std::string folder; std::getline(listed, folder, ':');) folders.emplace_back(folder);

  // A virtual environment's interpreter is a link, so only the name by which it was run leads
  // there.
  std::string run_as;
  std::getline(std::ifstream("/proc/self/cmdline"), run_as, '\0');
  const fs::path prefix =
      fs::absolute(find_program(run_as).value_or(interpreter), ignored).parent_path().parent_path();
  if (!fs::exists(prefix / "pyvenv.cfg", ignored)) {
    folders.push_back(fs::path(environment_value("HOME")) / ".local/lib" / version /
                      "site-packages");
  }
  folders.push_back(prefix / "lib" / version / "site-packages");
  folders.push_back(prefix / "local/lib" / version / "dist-packages");
  if (fs::exists(prefix / "conda-meta", ignored)) folders.push_back(prefix);
  return folders;
}

}  // namespace

std::vector<fs::path> cuda_library_folders() {
  std::vector<fs::path> toolkits{environment_value("CUDA_HOME"), environment_value("CUDA_PATH")};
  if (const auto nvcc = find_program("nvcc")) {
    std::error_code ignored;
    toolkits.push_back(fs::canonical(*nvcc, ignored).parent_path().parent_path());
  }
  toolkits.emplace_back("/usr/local/cuda");
  std::vector<fs::path> folders{""};
  for (const fs::path& toolkit : toolkits) {
    if (toolkit.empty()) continue;
    for (const char* below : {"lib64", "lib", "extras/CUPTI/lib64"}) {
      folders.push_back(toolkit / below);
    }
  }
  for (const char* below : {"nvidia/cu13/lib", "nvidia/cuda_cupti/lib", "nvidia/cuda_nvrtc/lib",
                            "lib", "triton/backends/nvidia/lib/cupti"}) {
    for (const fs::path& packages : own_python_folders()) folders.push_back(packages / below);
  }
  return folders;
}

std::string path_of_library(void* library) {
  link_map* loaded = nullptr;
  return dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
}

// Asking dlopen with RTLD_NOLOAD would put an unlisted copy back on the loader's list.
fs::path loaded_copy(const std::string& name) {
  fs::path found;
  visit_loaded_objects([&](const LoadedObject& object) {
    if (found.empty() && object.soname() == name) found = object.path();
  });
  return found;
}

fs::path unlisted_copy(const std::string& name) { return loaded_copy(name.substr(kPrefix.size())); }

fs::path copy_in_python_packages(const std::string& name) {
  const std::string major = name.substr(name.rfind('.') + 1);
  for (const fs::path& folder : python_package_folders()) {
    for (const std::string& below :
         {"nvidia/cu" + major + "/lib", std::string("nvidia/cuda_cupti/lib"),
          std::string("torch/lib"), std::string("lib")}) {
      std::error_code ignored;
      if (fs::exists(folder / below / name, ignored)) return folder / below / name;
    }
  }
  return {};
}

// The loader knows a library by each name that it was asked for, by its file, and by the name in
// its dynamic section. So this asks by the path alone, and takes "lib" off the other name.
void* open_unlisted(const fs::path& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW);
  if (library != nullptr && !file.has_parent_path()) {
    const std::string path = path_of_library(library);
    dlclose(library);
    library = dlopen(path.c_str(), RTLD_NOW);
  }
  if (library == nullptr) return nullptr;
  visit_loaded_objects([path = path_of_library(library)](const LoadedObject& object) {
    if (object.path() == path && object.soname().starts_with(kPrefix))
      object.shorten_soname(kPrefix.size());
  });
  return library;
}

}  // namespace warpglass::cuda
