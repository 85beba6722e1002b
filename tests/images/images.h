#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace warpglass::test {

std::string image_path(const std::string& name);
// Empty if this toolkit could not make it.
Bytes read_image(const std::string& name);

std::vector<uint32_t> supported_architectures();

// What nvdisasm makes of bare machine code: one line for each instruction, such as "@P0 BRA 0x90".
std::vector<std::string> disassemble(ByteView code, uint32_t sm);

// The output of a tool that is given these bytes as a file, last. Throws Error if it complains.
std::string run_on(std::vector<std::string> tool, ByteView file);

}  // namespace warpglass::test
