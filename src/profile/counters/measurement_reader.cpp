#include "profile/counters/measurement_reader.h"

#include "base/error.h"
#include "base/names.h"

namespace warpglass::profile {
namespace {

void add_count(std::optional<uint64_t>& sum, std::optional<uint64_t> more) {
  if (more) sum = sum.value_or(0) + *more;
}

// Under the names of the counters that measure them.
void add_clocks(const format::Samples& samples, uint64_t& launches, MetricValues& means) {
  static const auto names =
      std::make_shared<const std::vector<std::string>>(std::vector<std::string>{
          "dram__cycles_elapsed.avg.per_second", "sm__cycles_elapsed.avg.per_second"});
  if (samples.sm_clock_mhz == 0 || samples.launches == 0) return;
  if (!means.names) means = {names, {0, 0}};
  launches += samples.launches;
  const double weight = static_cast<double>(samples.launches) / static_cast<double>(launches);
  means.values[0] += weight * (samples.memory_clock_mhz * 1e6 - means.values[0]);
  means.values[1] += weight * (samples.sm_clock_mhz * 1e6 - means.values[1]);
}

Bytes cubin_in_chunk(format::ChunkType type, format::ChunkReader& reader) {
  try {
    if (type == format::ChunkType::kModule) return format::decode_module(reader.payload()).cubin;
    if (type != format::ChunkType::kCubin) return {};
    return format::decode_sampled_cubin(reader.payload()).cubin;
  } catch (const Error&) {
    return {};  // opening the profile reports it
  }
}

}  // namespace

void MeasurementReader::read(format::ChunkType type, format::ChunkReader& reader, uint32_t process,
                             const std::map<uint32_t, format::Context>& contexts) {
  if (type == format::ChunkType::kCounters) {
    format::Counters counters = format::decode_counters(reader.payload());
    const auto context = contexts.find(counters.context);
    add(std::move(counters), process,
        context != contexts.end() ? context->second : format::Context{});
  } else if (type == format::ChunkType::kCubin) {
    format::SampledCubin cubin = format::decode_sampled_cubin(reader.payload());
    cubins_.try_emplace(cubin.id, std::make_shared<const Bytes>(std::move(cubin.cubin)));
  } else if (type == format::ChunkType::kSamples) {
    add(format::decode_samples(reader.payload()));
  }
}

const std::string& MeasurementReader::name_of(const std::string& symbol) {
  const auto [known, is_new] = demangled_.try_emplace(symbol);
  if (is_new) known->second = demangle(symbol);
  return known->second;
}

void MeasurementReader::add(format::Counters counters, uint32_t process,
                            const format::Context& context) {
  if (!last_names_ || *last_names_ != counters.names) {
    last_names_ = std::make_shared<const std::vector<std::string>>(std::move(counters.names));
  }
  for (format::CountedLaunch& launch : counters.launches) {
    measurements_.launches.push_back({.process = process,
                                      .context = counters.context,
                                      .number = launch.number,
                                      .kernel = name_of(launch.symbol),
                                      .device_name = context.device_name,
                                      .arch = context.arch,
                                      .grid = launch.grid,
                                      .block = launch.block,
                                      .passes = counters.passes,
                                      .metrics = {last_names_, std::move(launch.values)}});
  }
}

void MeasurementReader::add(const format::Samples& samples) {
  const auto [index, is_new] = kernels_.try_emplace({samples.symbol, samples.cubin},
                                                    KernelIndex{measurements_.sampled.size()});
  if (is_new) measurements_.sampled.push_back({.kernel = name_of(samples.symbol)});
  SampledKernel& kernel = measurements_.sampled[index->second.kernel];
  if (const auto cubin = cubins_.find(samples.cubin); cubin != cubins_.end()) {
    kernel.cubin = cubin->second;
  }
  kernel.launches += samples.launches;
  add_clocks(samples, index->second.clocked_launches, kernel.clocks);
  kernel.dropped_samples += samples.dropped;
  for (const format::InstructionSamples& more : samples.instructions) {
    const auto [place, is_first] = index->second.instructions.try_emplace(
        {more.symbol, more.offset}, kernel.instructions.size());
    if (is_first) kernel.instructions.push_back({.symbol = more.symbol, .offset = more.offset});
    SampledInstruction& instruction = kernel.instructions[place->second];
    for (const auto& [reason, count] : more.stalls) instruction.stalls[reason] += count;
    add_count(instruction.executed, more.executed);
    add_count(instruction.thread_executed, more.thread_executed);
  }
}

void visit_cubins(const std::filesystem::path& profile,
                  const std::function<void(ByteView)>& visit) {
  for (const std::filesystem::path& file : format::list_chunk_files(profile)) {
    std::optional<format::ChunkReader> reader;
    try {
      reader.emplace(file);
    } catch (const Error&) {
      continue;
    }
    while (const auto header = reader->next()) {
      if (const Bytes cubin = cubin_in_chunk(header->type, *reader); !cubin.empty()) visit(cubin);
    }
  }
}

}  // namespace warpglass::profile
