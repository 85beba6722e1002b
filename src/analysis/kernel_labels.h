#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::analysis {

// Short names that tell a program's kernels apart. Libraries build hundreds of kernels from a few
// templates, so where a name does not fit it keeps those of its template arguments that the fewest
// other kernels have: "vectorized_elementwise_kernel<CUDAFunctor_add, ...>". A generated name
// without arguments keeps its rarest parts likewise: "cudnn...flash_bprop...".
class KernelLabels {
 public:
  KernelLabels() = default;
  // The names are demangled.
  explicit KernelLabels(const std::vector<std::string_view>& names);

  // Printable, and no wider than `width`.
  [[nodiscard]] std::string label(std::string_view name, size_t width = 60) const;
  // The same for a list, in which different names that would look alike get numbers.
  [[nodiscard]] std::vector<std::string> labels(const std::vector<std::string_view>& names,
                                                size_t width) const;

 private:
  [[nodiscard]] size_t kernels_with(std::string_view word) const;
  [[nodiscard]] std::string by_rarest_parts(const std::string& function, size_t width) const;

  std::map<std::string, size_t, std::less<>> kernels_with_word_;
};

// The label of a kernel or function that stands alone, as in a sentence.
std::string short_name(std::string_view demangled, size_t width = 48);
// The labels of those that stand together, as in a table.
std::vector<std::string> short_names(const std::vector<std::string_view>& demangled, size_t width);
// "a, b and 3 more", in short names.
std::string name_list(const std::vector<std::string>& demangled, size_t limit = 8);

}  // namespace warpglass::analysis
