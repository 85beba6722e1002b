#include "replay/numeric_error.h"

#include <cmath>
#include <map>

namespace warpglass::replay {
namespace {

struct NumberType {
  size_t size;
  double (*value)(ByteView, size_t);
};

template <typename T>
constexpr NumberType plain_type() {
  return {sizeof(T),
          [](ByteView bytes, size_t at) { return static_cast<double>(load<T>(bytes, at)); }};
}

double half_value(ByteView bytes, size_t at) {
  const auto bits = load<uint16_t>(bytes, at);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  if (exponent == 31 && fraction != 0) return NAN;
  const double magnitude = exponent == 31  ? INFINITY
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

double bfloat_value(ByteView bytes, size_t at) {
  return std::bit_cast<float>(uint32_t{load<uint16_t>(bytes, at)} << 16);
}

const std::map<std::string, NumberType>& types_by_name() {
  static const std::map<std::string, NumberType> types{
      {"f16", {2, half_value}},       {"bf16", {2, bfloat_value}},
      {"f32", plain_type<float>()},   {"f64", plain_type<double>()},
      {"i8", plain_type<int8_t>()},   {"u8", plain_type<uint8_t>()},
      {"i16", plain_type<int16_t>()}, {"u16", plain_type<uint16_t>()},
      {"i32", plain_type<int32_t>()}, {"u32", plain_type<uint32_t>()},
      {"i64", plain_type<int64_t>()}, {"u64", plain_type<uint64_t>()}};
  return types;
}

}  // namespace

std::vector<std::string> number_types() {
  std::vector<std::string> names;
  for (const auto& [name, type] : types_by_name()) names.push_back(name);
  return names;
}

void add_error(const std::string& type, ByteView found, ByteView expected,
               format::NumericError& error) {
  const auto [size, value] = types_by_name().at(type);
  for (size_t at = 0; at + size <= found.size(); at += size) {
    if (std::memcmp(&found[at], &expected[at], size) == 0) continue;
    const double one = value(found, at);
    const double other = value(expected, at);
    ++error.elements;
    if (std::isnan(one) && std::isnan(other)) continue;
    error.greatest =
        std::isnan(one - other) ? INFINITY : std::max(error.greatest, std::abs(one - other));
    if (std::isfinite(other))
      error.greatest_expected = std::max(error.greatest_expected, std::abs(other));
  }
}

}  // namespace warpglass::replay
