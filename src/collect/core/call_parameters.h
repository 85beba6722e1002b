#pragma once

#include <cupti_callbacks.h>

#include <algorithm>
#include <string_view>

// What CUPTI shows of a call to the driver.
namespace warpglass::collect {

template <typename Parameters>
const Parameters& parameters_of(const CUpti_CallbackData& call) {
  return *static_cast<const Parameters*>(call.functionParams);
}

template <typename T>
T first_parameter(const CUpti_CallbackData& call) {
  return parameters_of<T>(call);
}

// Only at the call's end.
inline CUresult result_of(const CUpti_CallbackData& call) {
  return *static_cast<const CUresult*>(call.functionReturnValue);
}

// By the start of its name, which covers later versions and the form for per-thread streams.
inline bool is_call_among(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

}  // namespace warpglass::collect
