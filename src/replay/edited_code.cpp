#include "replay/edited_code.h"

#include <fmt/ranges.h>

#include <set>

#include "base/error.h"
#include "base/names.h"
#include "base/private_folder.h"
#include "base/process.h"
#include "base/text.h"
#include "binary/elf/cubin.h"
#include "binary/elf/device_code.h"
#include "format/settings.h"

namespace warpglass::replay {
namespace {

constexpr size_t kMostNamedKernels = 10;

void compile_source(const EditRequest& request, uint32_t arch, const std::filesystem::path& cubin) {
  if (!find_program("nvcc"))
    fail("{} needs nvcc.\n  Add the CUDA toolkit's bin to PATH, or give a cubin.",
         request.file.string());
  Command nvcc{
      {"nvcc", "-cubin", "-lineinfo", fmt::format("-arch=sm_{}{}", arch, arch >= 90 ? "a" : "")}};
  nvcc.arguments.insert(nvcc.arguments.end(), request.compiler_flags.begin(),
                        request.compiler_flags.end());
  nvcc.arguments.insert(nvcc.arguments.end(), {"-o", cubin, absolute(request.file)});
  const Captured run = run_captured(nvcc);
  if (run.status.code != 0)
    fail("{} does not compile:\n{}", request.file.string(), trimmed(run.err + run.out));
}

std::vector<std::string> kernels_in(ByteView image, bool is_ptx) {
  if (is_ptx) return binary::ptx_kernels(image);
  const binary::Cubin cubin(image);
  if (cubin.elf().header().e_type == ET_REL)
    fail("its code is not linked yet. Give the linked program");
  std::vector<std::string> symbols;
  for (const binary::Symbol& symbol : cubin.symbols()) {
    if (symbol.is_kernel() && symbol.is_defined()) symbols.push_back(symbol.name);
  }
  return symbols;
}

// How well a kernel stands for the captured one, from 0.
int likeness(const std::string& symbol, const std::string& captured) {
  if (demangle(symbol) == demangle(captured)) return 2;
  return as_written(demangle(symbol)) == as_written(demangle(captured)) ? 1 : 0;
}

EditedCode find_in_file(const std::filesystem::path& path, const EditRequest& request,
                        const format::capture::Capture& capture) {
  using Form = binary::DeviceCode::Form;
  const format::KernelFilter filter(request.kernel);
  EditedCode best;
  std::tuple<int, bool, uint32_t> best_rank{-1, false, 0};
  std::set<std::string> equally_good;
  const std::vector<std::string> problems =
      binary::visit_device_code(path, [&](const binary::DeviceCode& code) {
        const bool is_ptx = code.form == Form::kPtx;
        if (code.form == Form::kOther || code.sm > capture.arch ||
            (!is_ptx && code.sm / 10 != capture.arch / 10))
          return;
        const Bytes image = code.contents();
        for (const std::string& symbol : kernels_in(image, is_ptx)) {
          if (!filter.selects(symbol)) continue;
          const std::tuple rank(likeness(symbol, capture.launch.symbol), !is_ptx, code.sm);
          if (std::get<0>(rank) > std::get<0>(best_rank)) equally_good.clear();
          if (std::get<0>(rank) >= std::get<0>(best_rank)) equally_good.insert(demangle(symbol));
          if (rank <= best_rank) continue;
          best_rank = rank;
          best = {image, is_ptx, symbol};
        }
      });
  if (equally_good.size() == 1) return best;
  if (equally_good.empty()) {
    fail("{} has no kernel{} for sm_{}{}", request.file.string(),
         request.kernel.empty() ? "" : " that matches --kernel", capture.arch,
         problems.empty() ? "" : ": " + problems[0]);
  }
  std::vector<std::string> names(equally_good.begin(), equally_good.end());
  names.resize(std::min(names.size(), kMostNamedKernels));
  fail("{} has {} kernels that could stand for {}.\n  Choose one with --kernel REGEX: {}.",
       request.file.string(), equally_good.size(), as_written(demangle(capture.launch.symbol)),
       fmt::join(names, ", "));
}

}  // namespace

EditedCode find_edited_code(const EditRequest& request, const format::capture::Capture& capture) {
  if (std::error_code error; std::filesystem::file_size(request.file, error) == 0 || error)
    fail("cannot read {}: {}", request.file.string(), error ? error.message() : "it is empty");
  if (request.file.extension() != ".cu") {
    if (!request.compiler_flags.empty()) fail("--nvcc is for a .cu file");
    return find_in_file(request.file, request, capture);
  }
  const PrivateFolder folder;
  compile_source(request, capture.arch, folder.path() / "edited.cubin");
  return find_in_file(folder.path() / "edited.cubin", request, capture);
}

}  // namespace warpglass::replay
