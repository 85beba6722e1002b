#pragma once

#include "analysis/job/sums.h"
#include "base/bytes.h"

// A summary is the sums of some processes as bytes. It brings its own names, and its times and ids
// do not depend on what other processes the profile has.
namespace warpglass::analysis::job {

// The sums must be of `processes`, which are of the timeline. Of the host, it keeps the work by
// context, for the main threads and for all others.
Bytes encode_summary(Sums& sums, const timeline::Timeline& timeline,
                     std::span<const timeline::Process* const> processes,
                     const profile::host::Host& host);

// Gives the sums in the terms of a timeline that has those processes and maybe others, and adds the
// work to the host. Throws Error if the bytes are damaged.
Sums decode_summary(ByteView summary, timeline::Timeline& timeline,
                    std::span<const timeline::Process* const> processes, profile::host::Host& host);

// Those that had work or were read, from the summary of one process.
std::vector<uint32_t> gpus_in_summary(ByteView summary, const timeline::Process& process);

}  // namespace warpglass::analysis::job
