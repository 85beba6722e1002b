#pragma once

#include <filesystem>

#include "base/bytes.h"

namespace warpglass {

// Reads a regular file of at most `max_bytes`.
Bytes read_file(const std::filesystem::path& path, uint64_t max_bytes = uint64_t{1} << 31);

// Writes beside the path and renames, so that a failure leaves an existing file as it was.
void write_file(const std::filesystem::path& path, ByteView bytes);

// Writes all of `bytes`; false, with errno set, if that failed.
bool write_fully(int descriptor, ByteView bytes);

// The folder that holds the running program.
std::filesystem::path program_folder();

}  // namespace warpglass
