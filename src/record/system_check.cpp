#include "record/system_check.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "binary/architecture.h"
#include "binary/sass/nvdisasm.h"
#include "cuda/cupti_library.h"
#include "cuda/driver.h"
#include "cuda/metric_plan.h"
#include "cuda/range_session.h"

namespace warpglass::record {
namespace {

using State = Check::State;

// `probe` returns what it found, or throws Error.
template <typename Probe>
Check attempt(const std::string& subject, Probe probe, const std::string& remedy) {
  try {
    return {subject, State::kGood, probe()};
  } catch (const Error& error) {
    return {subject, State::kBlocking, error.what(), remedy};
  }
}

std::string find_collector() {
  std::string path = collector_path();
  if (access(path.c_str(), R_OK) != 0) fail("cannot read {}: {}", path, system_error_text());
  return path;
}

int cuda_version() {
  int version = 0;
  cuda::check(cuda::driver().cuDriverGetVersion(&version), "ask for the driver's version");
  return version;
}

std::string driver_version() {
  return fmt::format("supports CUDA {}.{}", cuda_version() / 1000, cuda_version() % 1000 / 10);
}

Check check_gpu(const cuda::Gpu& gpu) {
  const std::string subject = fmt::format("GPU {}", gpu.device);
  const std::string finding = fmt::format("{}, sm_{}, {} SMs", gpu.name, gpu.sm, gpu.sm_count);
  // A GPU also runs the code of earlier members of its generation.
  const bool has_probes = std::ranges::any_of(binary::architectures(), [&](const auto& arch) {
    return arch.sm / 10 == gpu.sm / 10 && arch.sm <= gpu.sm;
  });
  if (!has_probes) {
    return {subject, State::kBlocking, finding + "; there are no probes for it",
            "Choose another GPU with CUDA_VISIBLE_DEVICES."};
  }
  const std::string caveat = binary::hardware_caveat(gpu.sm);
  if (caveat.empty()) return {subject, State::kGood, finding};
  return {subject, State::kNote, finding, "Tracing should work, but " + caveat};
}

std::vector<Check> check_gpus() {
  try {
    cuda::check(cuda::driver().cuInit(0), "start CUDA");
    std::vector<Check> checks;
    std::ranges::transform(cuda::all_gpus(), std::back_inserter(checks), check_gpu);
    if (checks.empty()) fail("the driver sees none");
    return checks;
  } catch (const Error& error) {
    return {{"GPU", State::kBlocking, error.what(),
             "See whether `nvidia-smi` lists one, and whether CUDA_VISIBLE_DEVICES hides it. A "
             "container needs `--gpus all`."}};
  }
}

std::string try_cupti() {
  cuda::Cupti cupti;
  cupti.subscribe([](CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, [](auto&) {});
  return cupti.path();
}

Check check_nvdisasm() {
  if (const auto path = binary::find_nvdisasm()) return {"nvdisasm", State::kGood, *path};
  return {
      "nvdisasm", State::kNote, "not on PATH; the timeline, counters and reports work without it",
      "Add the CUDA toolkit's bin to PATH, or run `pip install triton` beside Warpglass's wheel."};
}

// A driver loads no code from a later major version of CUDA.
Check check_build() {
  const std::string finding =
      fmt::format("made with CUDA {}.{}", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
  if (CUDA_VERSION / 1000 <= cuda_version() / 1000) return {"build", State::kGood, finding};
  return {"build", State::kNote,
          finding + ", so this driver can record only timelines, counters and samples",
          "For the rest, build Warpglass with a toolkit from 12.6 to 12.9, which serves drivers of "
          "both."};
}

bool counters_are_restricted() {
  std::ifstream parameters("/proc/driver/nvidia/params");
  for (std::string line; std::getline(parameters, line);) {
    if (line == "RmProfilingAdminOnly: 1") return geteuid() != 0;
  }
  return false;
}

// Only starting a session shows whether it is allowed, and whether the hardware is free.
std::string try_counters(const cuda::Gpu& gpu) {
  CUcontext context = nullptr;
  cuda::check(cuda::driver().cuDevicePrimaryCtxRetain(&context, gpu.device), "use the GPU");
  const std::shared_ptr<void> releaser(
      nullptr, [&](void*) { cuda::driver().cuDevicePrimaryCtxRelease(gpu.device); });
  const cuda::ContextScope scope(context);
  const cuda::MetricPlan plan(cuda::MetricCatalog(cuda::chip_of_device(gpu.device)),
                              {.verdict = true});
  cuda::RangeSession session(context, plan.counted(), plan.configuration().image, {});
  session.start();
  session.stop();
  return fmt::format("{} gives {} metrics in one pass", plan.chip(), plan.stored().size());
}

Check check_permissions() {
  constexpr const char* kControlDevice = "/dev/nvidiactl";
  if (access(kControlDevice, F_OK) != 0) {
    return {"permissions", State::kNote, fmt::format("not checked: there is no {}", kControlDevice),
            "Tracing needs to read and write the driver's device files, and no root."};
  }
  if (access(kControlDevice, R_OK | W_OK) != 0) {
    return {"permissions", State::kBlocking,
            fmt::format("cannot use {}: {}", kControlDevice, system_error_text()),
            "Ask to join the group that owns /dev/nvidia* (often `video`)."};
  }
  if (counters_are_restricted()) {
    return {"permissions", State::kNote,
            "enough for tracing; hardware counters are for administrators only",
            "To open counters to all, load the driver with NVreg_RestrictProfilingToAdminUsers=0."};
  }
  return {"permissions", State::kGood, "enough for tracing"};
}

}  // namespace

std::filesystem::path collector_path() {
  return program_folder().parent_path() / "lib/warpglass/libwarpglass_collect.so";
}

Check check_counters() {
  try {
    cuda::Cupti::for_measuring();
    cuda::check(cuda::driver().cuInit(0), "start CUDA");
    std::vector<std::string> findings;
    for (const cuda::Gpu& gpu : cuda::all_gpus()) findings.push_back(try_counters(gpu));
    return {"counters", State::kGood, fmt::to_string(fmt::join(findings, "; "))};
  } catch (const Error& error) {
    return {"counters", State::kNote, error.what(),
            "They need the driver's permission, and a GPU that no other profiler uses."};
  }
}

std::vector<Check> check_system() {
  std::vector<Check> checks{
      attempt("collector", find_collector,
              "Keep bin/ and lib/ of the package side by side, or run `make`."),
      attempt("driver", driver_version,
              "Install NVIDIA's driver, version 525 or later. Reports and exports need none.")};
  if (checks.back().state == State::kBlocking) {
    checks.push_back({"GPU", State::kBlocking, "none without a driver", "Install the driver."});
    checks.push_back({"CUPTI", State::kNote, "not checked: it must suit the driver",
                      "It comes with the CUDA toolkit."});
  } else {
    std::ranges::copy(check_gpus(), std::back_inserter(checks));
    checks.push_back(check_build());
    checks.push_back(attempt(
        "CUPTI", try_cupti,
        cuda::how_to_get_cupti(cuda_version()) + ". Run no other profiler at the same time."));
  }
  checks.push_back(check_nvdisasm());
  checks.push_back(check_permissions());
  return checks;
}

}  // namespace warpglass::record
