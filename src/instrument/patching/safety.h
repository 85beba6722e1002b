#pragma once

#include <string>

#include "binary/flow/code_map.h"

namespace warpglass::instrument {

// Each returns why probes might change what the code does, or "" if they cannot.

// Every kernel that can reach a probe must put the thread's state on its stack.
std::string why_entry_is_unsafe(const binary::Architecture& arch,
                                const binary::CodeSection& kernel);

std::string why_sites_are_unsafe(const binary::CodeSection& section);

}  // namespace warpglass::instrument
