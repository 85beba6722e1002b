#pragma once

#include <filesystem>
#include <optional>

#include "profile/ncu/launches.h"

namespace warpglass::profile {

// Reads what Nsight Compute prints or saves, as text or CSV, in any of the forms of forms.h; files
// of several forms may be joined. Gives nothing for text that is unknown to us. Throws Error,
// without the file's name, if it can say why the text holds no launch.
std::optional<NcuImport> read_ncu_output(ByteView bytes);

// Is it a file or a pipe, which import_ncu_output() can read? "-" is stdin.
bool may_be_ncu_output(const std::filesystem::path& path);

// As read_ncu_output(), with the path in each Error.
std::optional<NcuImport> import_ncu_output(const std::filesystem::path& path);

}  // namespace warpglass::profile
