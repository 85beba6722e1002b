#pragma once

#include "binary/elf/functions.h"
#include "format/source_archive.h"
#include "profile/counters/measurements.h"

namespace warpglass::profile {

// A sampled instruction's function and its offset in the section; nullptr if the cubin lacks it.
std::pair<const binary::FunctionRange*, uint32_t> place_of(const SampledInstruction& instruction,
                                                           const binary::FunctionIndex& functions);

// Puts into `added` the SASS text of each sampled section that `known` lacks; the two may be the
// same. Gives why some is still missing, such as "nvdisasm was not found"; otherwise "".
std::string add_listings(const std::vector<SampledKernel>& kernels,
                         const format::SourceArchive& known, format::SourceArchive& added);

}  // namespace warpglass::profile
