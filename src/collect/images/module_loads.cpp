#include "collect/images/module_loads.h"

#include <cupti.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "binary/architecture.h"

namespace warpglass::collect {

// One call that loads or unloads code, from its beginning to its end.
struct ModuleLoads::Load {
  const void** image = nullptr;  // where the call's parameters hold the image,
  const char** path = nullptr;   // or the file's name
  CompileOptions options;
  CUlibrary* library = nullptr;  // where the handle will be put
  CUmodule* module = nullptr;

  Bytes file_contents;
  const void* original = nullptr;
  std::shared_ptr<ProbedModule> probed;
  std::shared_ptr<FILE> probed_file;
  std::string probed_path;
};

namespace {

CompileOptions copy_options(unsigned count, const CUjit_option* names, void* const* values) {
  if (names == nullptr || values == nullptr) return {};
  return {{names, names + count}, {values, values + count}};
}

std::shared_ptr<FILE> file_in_memory(ByteView contents) {
  FILE* file = fdopen(memfd_create("warpglass-image", MFD_CLOEXEC), "w");
  if (file == nullptr) fail("cannot make a file in memory: {}", system_error_text());
  std::shared_ptr<FILE> owner(file, fclose);
  if (!write_fully(fileno(file), contents)) fail("cannot hold its copy: {}", system_error_text());
  return owner;
}

}  // namespace

ModuleLoads::Load ModuleLoads::load_of(const DriverCall& call) {
  if (call.name == "cuLibraryLoadData") {
    auto& p = call.parameters<cuLibraryLoadData_params>();
    return {.image = &p.code,
            .options = copy_options(p.numJitOptions, p.jitOptions, p.jitOptionsValues),
            .library = p.library};
  }
  if (call.name == "cuLibraryLoadFromFile") {
    auto& p = call.parameters<cuLibraryLoadFromFile_params>();
    return {.path = &p.fileName,
            .options = copy_options(p.numJitOptions, p.jitOptions, p.jitOptionsValues),
            .library = p.library};
  }
  if (call.name == "cuModuleLoad") {
    auto& p = call.parameters<cuModuleLoad_params>();
    return {.path = &p.fname, .module = p.module};
  }
  if (call.name == "cuModuleLoadDataEx") {
    auto& p = call.parameters<cuModuleLoadDataEx_params>();
    return {.image = &p.image,
            .options = copy_options(p.numOptions, p.options, p.optionValues),
            .module = p.module};
  }
  auto& p = call.parameters<cuModuleLoadData_params>();  // those of cuModuleLoadFatBinary are alike
  return {.image = &p.image, .module = p.module};
}

void ModuleLoads::on_call(const DriverCall& call) {
  if (call.kind == CallKind::kKernelQuestion && call.has_succeeded()) hide_probes(call);
  if (call.kind != CallKind::kCodeLoad && call.kind != CallKind::kCodeUnload) return;
  if (!call.is_entering()) return end(call);
  if (call.kind == CallKind::kCodeLoad) return begin(load_of(call), call);
  unload(call.first_parameter<const void*>(), call);
}

// Triton's variants of a kernel share its name, so the handle must tell the module.
std::shared_ptr<ProbedModule> ModuleLoads::home_of(const std::string& symbol, CUfunction function,
                                                   CUkernel kernel) {
  CUmodule module = nullptr;
  if (function != nullptr) cuda::driver().cuFuncGetModule(&module, function);
  std::vector<std::shared_ptr<ProbedModule>> libraries;
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = loaded_.find(module); found != loaded_.end()) return found->second;
    for (const auto& [handle, each] : loaded_) {
      if (each->library != nullptr && each->image.growth.has(symbol)) libraries.push_back(each);
    }
  }
  std::ranges::sort(libraries, std::greater(), &ProbedModule::serial);
  for (const auto& library : libraries) {
    const std::lock_guard in_use(library->mutex);
    if (library->unloaded) continue;
    CUkernel its_kernel = nullptr;
    CUmodule its_module = nullptr;
    if (module == nullptr)
      cuda::driver().cuLibraryGetKernel(&its_kernel, library->library, symbol.c_str());
    if (module != nullptr) cuda::driver().cuLibraryGetModule(&its_module, library->library);
    if (module != nullptr ? its_module == module : its_kernel == kernel) return library;
  }
  return nullptr;
}

void ModuleLoads::hide_probes(const DriverCall& call) {
  // The two calls begin with the same parameters.
  const auto& question = call.parameters<cuFuncGetAttribute_params>();
  if (!CodeGrowth::can_change(question.attrib)) return;
  const bool is_of_kernel = call.name == "cuKernelGetAttribute";
  CUfunction function = is_of_kernel ? nullptr : question.hfunc;
  auto* const kernel = reinterpret_cast<CUkernel>(question.hfunc);
  const char* const symbol = symbol_of_kernel(question.hfunc);
  const auto home = symbol != nullptr ? home_of(symbol, function, kernel) : nullptr;
  if (!home || !home->image.growth.has(symbol)) return;
  CUdevice device = is_of_kernel ? call.parameters<cuKernelGetAttribute_params>().dev : 0;
  if (!is_of_kernel) cuda::driver().cuCtxGetDevice(&device);
  *question.pi = home->image.growth.original(symbol, cuda::describe_gpu(device).sm, question.attrib,
                                             *question.pi);
}

void ModuleLoads::note_untraced(const std::string& cause) {
  recording_.write(
      format::Loss{format::Loss::Kind::kModuleNotTraced, "a module of the program", cause});
}

void ModuleLoads::begin(Load load, const DriverCall& call) {
  auto probed = std::make_shared<ProbedModule>();
  try {
    if (load.path != nullptr && *load.path != nullptr) {
      load.file_contents = read_image_file(*load.path);
      load.original = load.file_contents.data();
    } else if (load.image != nullptr) {
      load.original = *load.image;
    }
    if (load.original == nullptr) return;
    probed->image = rewriter_.rewrite(load.original, load.options);
    if (probed->image.bytes.empty()) return;
    if (load.path != nullptr) load.probed_file = file_in_memory(probed->image.bytes);
  } catch (const std::exception& error) {
    return note_untraced(error.what());
  }

  load.probed = probed;
  auto pending = std::make_unique<Load>(std::move(load));
  if (pending->path != nullptr) {
    pending->probed_path = fmt::format("/proc/self/fd/{}", fileno(pending->probed_file.get()));
    *pending->path = pending->probed_path.c_str();
  } else if (unwrap(pending->original) != pending->original) {
    probed->wrapper.fatbin = probed->image.bytes.data();
    *pending->image = &probed->wrapper;
  } else {
    *pending->image = probed->image.bytes.data();
  }
  call.note() = reinterpret_cast<uint64_t>(pending.release());
}

void ModuleLoads::end(const DriverCall& call) {
  const std::unique_ptr<Load> load(reinterpret_cast<Load*>(call.note()));
  if (!load || load->original == nullptr) return;
  CUresult& result = call.result();
  if (result != CUDA_SUCCESS) {
    // Whatever the driver dislikes, the program gets the answer that its own image would have got.
    const CUresult refusal = result;
    auto& [names, values] = load->options;
    const auto count = static_cast<unsigned>(names.size());
    result = load->library != nullptr
                 ? cuda::driver().cuLibraryLoadData(load->library, load->original, names.data(),
                                                    values.data(), count, nullptr, nullptr, 0)
                 : cuda::driver().cuModuleLoadDataEx(load->module, load->original, count,
                                                     names.data(), values.data());
    if (result != CUDA_SUCCESS) return;
    return note_untraced(fmt::format("the driver refused it with probes (CUDA error {})",
                                     static_cast<int>(refusal)));
  }

  ProbedModule& probed = *load->probed;
  const void* handle = nullptr;
  if (load->library != nullptr) {
    handle = probed.library = *load->library;
  } else {
    handle = probed.module = *load->module;
    probed.context = call.context();
  }
  const std::lock_guard lock(mutex_);
  probed.serial = ++latest_serial_;
  loaded_[handle] = load->probed;
}

void ModuleLoads::unload(const void* handle, const DriverCall& call) {
  std::unique_lock lock(mutex_);
  const auto entry = loaded_.extract(handle);
  lock.unlock();
  if (!entry) return;
  const std::lock_guard in_use(entry.mapped()->mutex);
  entry.mapped()->unloaded = true;
  // The image stays until the call returns.
  call.note() = reinterpret_cast<uint64_t>(new Load{.probed = entry.mapped()});
}

std::vector<std::shared_ptr<ProbedModule>> ModuleLoads::loaded_after(uint64_t serial) {
  if (serial == latest_serial_) return {};
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<ProbedModule>> modules;
  for (const auto& [handle, module] : loaded_) {
    if (module->serial > serial) modules.push_back(module);
  }
  return modules;
}

void ModuleLoads::forget_context(CUcontext context) {
  const std::lock_guard lock(mutex_);
  std::erase_if(loaded_, [&](const auto& entry) { return entry.second->context == context; });
}

void note_untried_probes(const cuda::Gpu& gpu, Recording& recording) {
  const std::string caveat = binary::hardware_caveat(gpu.sm);
  if (caveat.empty()) return;
  recording.write(format::Loss{format::Loss::Kind::kProbesUntried, gpu.name, caveat});
  static std::atomic<bool> has_told = false;
  if (!has_told.exchange(true)) tell_user(caveat);
}

}  // namespace warpglass::collect
