#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "collect/core/driver_call.h"
#include "collect/core/recording.h"
#include "collect/images/image_rewriter.h"

namespace warpglass::collect {

// A library or module that the driver loaded from a rewritten image.
struct ProbedModule {
  uint64_t serial = 0;
  CUlibrary library = nullptr;  // is in every context
  CUmodule module = nullptr;    // is in `context` only
  CUcontext context = nullptr;
  // The driver may read these until the module is unloaded.
  ProbedImage image;
  FatbinWrapper wrapper;

  std::mutex mutex;  // keeps the module from being unloaded
  bool unloaded = false;
};

// Swaps the image in each of the program's calls that load code, and knows what is loaded. When the
// program asks about a kernel, it gets the answer for its own.
class ModuleLoads {
 public:
  ModuleLoads(ImageRewriter& rewriter, Recording& recording)
      : rewriter_(rewriter), recording_(recording) {}

  static constexpr std::array kCalls{CallKind::kCodeLoad, CallKind::kCodeUnload,
                                     CallKind::kKernelQuestion};
  // It passes over other calls.
  void on_call(const DriverCall& call);

  std::vector<std::shared_ptr<ProbedModule>> loaded_after(uint64_t serial);
  void forget_context(CUcontext context);

 private:
  struct Load;
  static Load load_of(const DriverCall& call);
  void begin(Load load, const DriverCall& call);
  void end(const DriverCall& call);
  void unload(const void* handle, const DriverCall& call);
  void hide_probes(const DriverCall& call);
  std::shared_ptr<ProbedModule> home_of(const std::string& symbol, CUfunction function,
                                        CUkernel kernel);
  void note_untraced(const std::string& cause);

  ImageRewriter& rewriter_;
  Recording& recording_;
  std::mutex mutex_;
  std::map<const void*, std::shared_ptr<ProbedModule>> loaded_;  // by handle
  std::atomic<uint64_t> latest_serial_ = 0;
};

// Tells the profile, and once the user, if probes have never run on a GPU of this kind.
void note_untried_probes(const cuda::Gpu& gpu, Recording& recording);

}  // namespace warpglass::collect
