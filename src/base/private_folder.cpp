#include "base/private_folder.h"

#include "base/error.h"
#include "base/process.h"

namespace warpglass {

PrivateFolder::PrivateFolder(const std::filesystem::path& inside) {
  const std::filesystem::path parent =
      absolute(inside.empty() ? std::filesystem::temp_directory_path() : inside);
  std::string name = parent / "warpglass-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    fail("cannot make a folder in {}: {}", parent.string(), system_error_text());
  path_ = name;
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : kEndingSignals) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &earlier_mask_);
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

}  // namespace warpglass
