#include "analysis/python/operator_costs.h"

#include <algorithm>

#include "base/text.h"

namespace warpglass::analysis::python {
namespace {

// Those that have bits in their names, as "bf16" and "f8e4m3fn" do. The rest take one byte.
double bytes_of_type(std::string_view type) {
  uint32_t bits = 8;
  const size_t digit = std::min(type.find_first_of("0123456789"), type.size());
  std::from_chars(type.data() + digit, type.data() + type.size(), bits);
  return std::max(bits / 8.0, 1.0);
}

std::string_view next_item(std::string_view& text, std::string_view separator) {
  const std::string_view item = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), item.size() + separator.size()));
  return item;
}

// FLOPs of one SM in a cycle. GeForce chips do half of this where they sum in f32.
struct Rates {
  uint32_t arch;
  double f64, f32, tf32, half, quarter;
};
constexpr std::array kRates{
    Rates{70, 64, 128, 128, 1024, 0},       Rates{75, 4, 128, 128, 1024, 2048},
    Rates{80, 128, 128, 1024, 2048, 4096},  Rates{86, 4, 256, 512, 1024, 2048},
    Rates{89, 4, 256, 512, 1024, 2048},     Rates{90, 256, 256, 2048, 4096, 8192},
    Rates{100, 128, 256, 4096, 8192, 16384}};

}  // namespace

double Tensor::bytes() const {
  double bytes = bytes_of_type(type);
  for (const uint64_t size : sizes) bytes *= static_cast<double>(size);
  return bytes;
}

Inputs parse_inputs(std::string_view text) {
  Inputs inputs;
  while (!text.empty()) {
    std::string_view item = next_item(text, ", ");
    if (item == "true" || item == "false") inputs.booleans.push_back(item == "true");
    if (!item.ends_with(']')) continue;
    item.remove_suffix(1);
    Tensor tensor{next_item(item, "[")};
    bool is_whole = true;
    while (!item.empty() && is_whole) {
      const std::optional<uint64_t> size = parse_number<uint64_t>(next_item(item, ","));
      tensor.sizes.push_back(size.value_or(0));
      is_whole = size.has_value();
    }
    if (is_whole) inputs.tensors.push_back(std::move(tensor));
  }
  return inputs;
}

std::optional<Cost> product_cost(std::string_view op, const Inputs& inputs) {
  const auto is = [op](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, op) != 0;
  };
  const bool adds = is({"aten::addmm", "aten::baddbmm", "aten::_addmm_activation", "aten::addmv"});
  if (!adds && !is({"aten::mm", "aten::bmm", "aten::mv", "aten::_scaled_mm", "aten::_int_mm"}))
    return std::nullopt;
  const size_t first = adds ? 1 : 0;
  if (inputs.tensors.size() < first + 2) return std::nullopt;
  const Tensor& left = inputs.tensors[first];
  const Tensor& right = inputs.tensors[first + 1];
  if (left.sizes.size() < 2 || right.sizes.empty() || left.bytes() == 0) return std::nullopt;
  const double columns = right.sizes.size() == 1 ? 1 : static_cast<double>(right.sizes.back());
  const double terms = left.bytes() / bytes_of_type(left.type) * columns;
  const double result_bytes =
      terms / static_cast<double>(left.sizes.back()) * std::max(bytes_of_type(left.type), 2.0);
  return Cost{2 * terms, left.bytes() + right.bytes() + result_bytes, left.type};
}

std::optional<Cost> attention_cost(std::string_view op, const Inputs& inputs) {
  const bool is_backward = op.ends_with("_backward");
  const size_t first = is_backward ? 1 : 0;
  if (inputs.tensors.size() < first + 3) return std::nullopt;
  const Tensor& query = inputs.tensors[first];
  const Tensor& key = inputs.tensors[first + 1];
  const Tensor& value = inputs.tensors[first + 2];
  if (query.sizes.size() < 2 || key.sizes.size() < 2 || value.sizes.empty() || query.bytes() == 0)
    return std::nullopt;
  const uint64_t keys = key.sizes.end()[-2];
  const double rows =
      query.bytes() / bytes_of_type(query.type) / static_cast<double>(query.sizes.back());
  // Two of the forward operators are first told whether to keep their sums for the backward pass.
  const size_t causal =
      !is_backward && (op.ends_with("efficient_attention") || op.ends_with("cudnn_attention")) ? 1
                                                                                               : 0;
  const bool is_halved =
      causal < inputs.booleans.size() && inputs.booleans[causal] && keys == query.sizes.end()[-2];
  const double flops =
      (is_halved ? 1 : 2) * rows * static_cast<double>(keys) *
      (static_cast<double>(query.sizes.back()) + static_cast<double>(value.sizes.back()));
  const double bytes = 2 * query.bytes() + key.bytes() + value.bytes();
  // The backward pass has five products for the two of the forward pass.
  return is_backward ? Cost{2.5 * flops, 2 * bytes, query.type} : Cost{flops, bytes, query.type};
}

std::optional<double> Roofs::least_ns(const Cost& cost, double part, double memory_part) const {
  if (flops_per_s == 0 || bytes_per_s == 0) return std::nullopt;
  return 1e9 *
         std::max(cost.flops / (part * flops_per_s), cost.bytes / (memory_part * bytes_per_s));
}

Roofs roofs_of(const profile::timeline::Gpu& gpu, std::string_view type, bool with_tensor_cores) {
  const auto* const rates = std::ranges::find(kRates, gpu.arch, &Rates::arch);
  if (rates == kRates.end()) return {0, static_cast<double>(gpu.dram_bytes_per_s)};
  const double bytes = bytes_of_type(type);
  const double flops = bytes == 8   ? rates->f64
                       : bytes == 4 ? (with_tensor_cores ? rates->tf32 : rates->f32)
                       : bytes == 2 ? rates->half
                                    : rates->quarter;
  return {flops * gpu.sm_count * gpu.clock_khz * 1e3, static_cast<double>(gpu.dram_bytes_per_s)};
}

bool lacks_tensor_cores(std::string_view kernel) {
  return std::ranges::any_of(
      std::array{"ffma", "simt", "sgemm", "gemv", "gemmSN", "gemmk1"},
      [kernel](const char* part) { return kernel.find(part) != kernel.npos; });
}

}  // namespace warpglass::analysis::python
