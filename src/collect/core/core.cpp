#include "collect/core/core.h"

#include <algorithm>

namespace warpglass::collect {
namespace {

std::vector<CallKind> kinds_of_calls(const std::vector<std::string>& names) {
  std::vector<CallKind> kinds(names.size());
  std::ranges::transform(names, kinds.begin(), kind_of_call);
  return kinds;
}

LoadedCode& code_of_process() {
  static auto* const code = new LoadedCode;
  return *code;
}

}  // namespace

Core::Core(format::Settings given, Recording& file, cuda::Cupti opened, bool started_late)
    : settings(std::move(given)),
      recording(file),
      cupti(std::move(opened)),
      is_late(started_late),
      call_names(cupti.call_names(CUPTI_CB_DOMAIN_DRIVER_API)),
      call_kinds(kinds_of_calls(call_names)),
      code(code_of_process()) {}

void Core::watch(std::span<const CallKind> kinds) {
  for (CUpti_CallbackId id = 1; id < call_names.size(); ++id) {
    if (std::ranges::count(kinds, call_kinds[id]) != 0)
      cupti.enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

void Core::watch_if(const std::function<bool(std::string_view name)>& is_wanted) {
  for (CUpti_CallbackId id = 1; id < call_names.size(); ++id) {
    if (!call_names[id].empty() && is_wanted(call_names[id]))
      cupti.enable(CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

}  // namespace warpglass::collect
