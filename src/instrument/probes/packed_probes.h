#pragma once

#include "instrument/probes/probe_file.h"

// A compiled file of probes as one line of Settings::probes, so that recorded processes need
// neither NVRTC nor the file.
namespace warpglass::instrument {

std::string pack_probe(const std::string& name, std::string_view ptx);
// Throws Error for other text.
std::vector<ProbeFile> unpack_probes(const std::vector<std::string>& packed);

}  // namespace warpglass::instrument
