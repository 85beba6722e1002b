#include "collect/capture/launch_capture.h"

#include "base/error.h"
#include "base/files.h"
#include "collect/memory/reach.h"
#include "cuda/arrays.h"
#include "cuda/driver.h"
#include "format/capture/arguments.h"
#include "format/disk_watch.h"

namespace warpglass::collect {
namespace {

// The driver may give one range for several variables, such as a module's constants.
std::vector<Region> with_variables_apart(std::vector<Region> regions,
                                         const std::vector<ModuleVariables::Variable>& variables) {
  std::map<CUdeviceptr, Region> apart;
  for (const auto& [name, address, size] : variables)
    apart[address] = {address, size, region_at(address).value_or(Region()).kind, address};
  std::erase_if(regions, [&](const Region& region) {
    return apart.lower_bound(region.begin) != apart.lower_bound(region.end());
  });
  for (const auto& [address, region] : apart) regions.push_back(region);
  std::ranges::sort(regions, {}, &Region::begin);
  return regions;
}

}  // namespace

void LaunchCapture::Level::Free::operator()(void* memory) const {
  cuda::driver().cuMemFree(reinterpret_cast<CUdeviceptr>(memory));
}

LaunchCapture::LaunchCapture(format::capture::Capture& capture, const Request& request,
                             ProgramState& program, CaptureTools& tools)
    : capture_(capture), request_(request), program_(program), tools_(tools) {
  MemoryBefore::Request memory{.most_bytes = request.most_bytes};
  if (request.may_wait) memory.place = MemoryCopy::Place::kHost;
  for (const Bytes& argument : capture.launch.arguments)
    std::ranges::copy(format::capture::words_of(argument), std::back_inserter(memory.roots));
  const auto variables = program.variables.beside(request.function, capture.launch.symbol);
  for (const auto& variable : variables) memory.roots.push_back(variable.address);
  if (request.abilities.uses_textures) add_textures(memory.roots);
  memory.regions = with_variables_apart(program.allocations.regions(memory.roots), variables);
  memory_.emplace(memory, tools);
  describe_regions(variables);
  add_doubts(memory.regions);
}

void LaunchCapture::add_textures(std::vector<uint64_t>& roots) {
  TextureLog::Textures textures = program_.textures.describe(request_.context);
  // Freeing their copies would wait for the launch.
  if (request_.may_wait && !textures.arrays.empty())
    fail("it uses CUDA arrays, and may wait for other work");
  roots.insert(roots.end(), textures.pointers.begin(), textures.pointers.end());
  for (size_t index = 0; index < textures.arrays.size(); ++index) {
    for (CUarray array : textures.levels[index]) {
      CUdeviceptr copy = 0;
      cuda::check(cuda::driver().cuMemAlloc(&copy, cuda::array_bytes(array)), "copy its textures");
      levels_.push_back({array, {reinterpret_cast<void*>(copy), {}}});
      cuda::copy_from_array(array, copy, tools_.stream);
      textures.arrays[index].levels.push_back(copy);
      roots.push_back(copy);
    }
  }
  capture_.arrays = std::move(textures.arrays);
  capture_.textures = std::move(textures.objects);
}

void LaunchCapture::describe_regions(const std::vector<ModuleVariables::Variable>& variables) {
  using Kind = format::capture::Region::Kind;
  for (const Region& region : memory_->regions()) {
    format::capture::Region& saved = capture_.regions.emplace_back(region.begin, region.size);
    if (region.kind == Region::Kind::kManaged) saved.kind = Kind::kManaged;
    if (region.kind == Region::Kind::kPinned) saved.kind = Kind::kPinned;
    if (std::ranges::count(levels_, region.begin, &Level::address) != 0)
      saved.kind = Kind::kArrayLevel;
    const auto variable =
        std::ranges::find(variables, region.begin, &ModuleVariables::Variable::address);
    if (variable == variables.end()) continue;
    saved.kind = Kind::kVariable;
    saved.name = variable->name;
  }
}

void LaunchCapture::add_doubts(std::span<const Region> all_regions) {
  std::vector<std::string>& doubts = capture_.doubts;
  if (!memory_->is_whole()) {
    doubts.emplace_back(
        "only a part of a very large allocation was saved, which a greater --max-size widens");
  }
  if (program_.uses_heap)
    doubts.emplace_back("the program's kernels call malloc or new, whose heap cannot be saved");
  if (request_.abilities.launches_graphs)
    doubts.emplace_back("it launches graphs, which cannot be saved");
  for (size_t at = 0; at < capture_.launch.arguments.size(); ++at) {
    const Bytes& argument = capture_.launch.arguments[at];
    if (argument.size() == sizeof(uint64_t) &&
        is_stray_pointer(all_regions, load<uint64_t>(argument, 0))) {
      doubts.push_back(
          fmt::format("argument {} looks like a pointer, but leads into no allocation", at + 1));
    }
  }
  if (std::ranges::count(memory_->regions(), Region::Kind::kShared, &Region::kind) != 0)
    doubts.emplace_back("it can reach memory that another process or device may have been writing");
}

void LaunchCapture::describe_gpu() {
  CUdevice device = 0;
  cuda::check(cuda::driver().cuCtxGetDevice(&device), "ask about the GPU");
  const cuda::Gpu gpu = cuda::describe_gpu(device);
  capture_.gpu = gpu.name;
  capture_.arch = gpu.sm;
  for (const auto which :
       {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH}) {
    if (int value = 0;
        cuda::driver().cuFuncGetAttribute(&value, which, request_.function) == CUDA_SUCCESS)
      capture_.settings[which] = static_cast<uint32_t>(value);
  }
  for (const auto which : {CU_LIMIT_STACK_SIZE, CU_LIMIT_PRINTF_FIFO_SIZE,
                           CU_LIMIT_MALLOC_HEAP_SIZE, CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT,
                           CU_LIMIT_MAX_L2_FETCH_GRANULARITY, CU_LIMIT_PERSISTING_L2_CACHE_SIZE}) {
    if (size_t value = 0; cuda::driver().cuCtxGetLimit(&value, which) == CUDA_SUCCESS)
      capture_.limits[which] = value;
  }
}

void LaunchCapture::save(const std::filesystem::path& path, WorkerPool& pool) {
  if (!format::DiskWatch(path.parent_path()).admits(capture_.memory_bytes())) {
    fail("the disk of {} has no room for its {} MiB", path.parent_path().parent_path().string(),
         capture_.memory_bytes() >> 20);
  }
  describe_gpu();
  capture_.program = program_path();
  const auto cubin =
      program_.cubins.find(request_.context, request_.function, capture_.launch.symbol);
  if (request_.abilities.writes_surfaces) {
    for (const Level& level : levels_)
      cuda::copy_from_array(level.array, level.address(), tools_.stream);
  }
  format::capture::CaptureWriter file(path, capture_, *cubin);
  memory_->save(capture_, capture_.has_output, file, pool);
  file.finish();
}

}  // namespace warpglass::collect
