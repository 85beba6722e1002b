#include "collect/capture/call_text.h"

#include <cupti.h>
#include <fmt/ranges.h>

namespace warpglass::collect {
namespace {

enum class Notation : uint8_t { kUnsigned, kSigned, kAddress, kText, kStructure };

struct CallParameter {
  std::string_view call;  // with its suffixes
  const char* name;
  uint16_t offset;
  uint16_t size;
  Notation notation;
};

template <typename T>
constexpr Notation notation_of() {
  if (std::is_same_v<T, const char*>) return Notation::kText;
  if (std::is_pointer_v<T> || std::is_same_v<T, CUdeviceptr>) return Notation::kAddress;
  if (std::is_same_v<T, int>) return Notation::kSigned;
  return std::is_integral_v<T> || std::is_enum_v<T> ? Notation::kUnsigned : Notation::kStructure;
}

// NOLINTBEGIN(bugprone-sizeof-expression): some parameters are pointers
#define CALL_PARAMETER(call, name)                                                              \
  CallParameter{#call, #name, offsetof(call##_params_st, name), sizeof(call##_params_st::name), \
                notation_of<decltype(call##_params_st::name)>()},
constexpr CallParameter kCallParameters[]{
#include "call_parameters.inc"
};
#undef CALL_PARAMETER
// NOLINTEND(bugprone-sizeof-expression)

std::string parameter_text(const CallParameter& parameter, const void* parameters) {
  if (parameter.notation == Notation::kStructure) return "{...}";
  uint64_t value = 0;
  std::memcpy(&value, static_cast<const char*>(parameters) + parameter.offset, parameter.size);
  if (parameter.notation == Notation::kUnsigned) return std::to_string(value);
  if (parameter.notation == Notation::kSigned) return std::to_string(static_cast<int>(value));
  if (parameter.notation == Notation::kText && value != 0)
    return fmt::format("\"{:.80}\"", reinterpret_cast<const char*>(value));
  return fmt::format("{:#x}", value);
}

}  // namespace

std::string call_text(const DriverCall& call) {
  std::vector<std::string> parts;
  for (const CallParameter& parameter : kCallParameters) {
    if (parameter.call == call.data.functionName)
      parts.push_back(fmt::format("{}={}", parameter.name,
                                  parameter_text(parameter, call.data.functionParams)));
  }
  return fmt::format("{}({})", call.name, fmt::join(parts, ", "));
}

}  // namespace warpglass::collect
