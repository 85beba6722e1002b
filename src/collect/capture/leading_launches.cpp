#include "collect/capture/leading_launches.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/names.h"

namespace warpglass::collect {
namespace {

// As many as `explain` measures. `capture` keeps only one, which may take the lead late.
constexpr size_t kLeaders = 3;
// Somewhat less than a kernel needs in the end, since its last launch may have been made by then.
constexpr double kLeadingShare = 0.04;
// A loop often launches a kernel on several problems in turn, so tries come in rows.
constexpr uint32_t kLongestRow = 8;
constexpr double kLeastOverdraftNs = 500'000;

// Lengths within about a factor of 1.5 are at most two classes apart. The constant evens out short
// launches, which capturing slows by a few microseconds.
int length_class(double ns) { return static_cast<int>(4 * std::log2(ns + 10'000)); }

}  // namespace

double LeadingLaunches::Shape::weight_of(double length_ns) const {
  if (timed_ns == 0) return expected_ns;
  double alike_ns = 0;
  for (const auto& [length, ns] : ns_by_length)
    alike_ns += std::abs(length - length_class(length_ns)) <= 2 ? ns : 0;
  return expected_ns * alike_ns / timed_ns;
}

double LeadingLaunches::Shape::typical_ns() const {
  if (timed_ns == 0) return tried_ns;
  const auto most =
      std::ranges::max_element(ns_by_length, {}, [](auto& each) { return each.second; });
  return std::max(std::exp2((most->first + 0.5) / 4) - 10'000, 0.0);
}

LeadingLaunches::Shape& LeadingLaunches::Kernel::shape_of(const std::array<uint32_t, 3>& grid,
                                                          const std::array<uint32_t, 3>& block,
                                                          uint32_t shared_bytes) {
  const double blocks = std::max(1.0 * grid[0] * grid[1] * grid[2], 1.0);
  return shapes[{static_cast<uint32_t>(2 * std::log2(blocks)), block[0], block[1], block[2],
                 shared_bytes}];
}

// An autotuner gives each version of a kernel about the same time, and then uses the fastest.
bool LeadingLaunches::Kernel::would_take(const Choice& choice) const {
  if (!held || (!held->has_output && choice.has_output)) return true;
  double needed = 1.25;
  if (choice.function != held->function && choice.shape != held->shape)
    needed = choice.length_ns < held->length_ns ? 0.4 : 2.5;
  return choice.shape->weight_of(choice.length_ns) >
         needed * held->shape->weight_of(held->length_ns);
}

LeadingLaunches::LeadingLaunches(Clock now_ns, uint64_t head_start_ns)
    : now_ns_(std::move(now_ns)), start_ns_(now_ns_() - head_start_ns) {}

void LeadingLaunches::update(Kernel& kernel, Shape& shape) {
  const double mean_ns = shape.timed != 0 ? shape.timed_ns / shape.timed : shape.tried_ns;
  const double growth = mean_ns * std::max(shape.launches, shape.timed) - shape.expected_ns;
  shape.expected_ns += growth;
  kernel.expected_ns += growth;
  all_ns_ += growth;
}

size_t LeadingLaunches::rank_of(const Kernel& kernel) const {
  return std::ranges::count_if(
      kernels_, [&](const auto& other) { return other.second.expected_ns > kernel.expected_ns; });
}

bool LeadingLaunches::leads(const Kernel& kernel) const {
  const size_t rank = rank_of(kernel);
  return rank == 0 || (rank <= kLeaders && kernel.expected_ns >= kLeadingShare * all_ns_);
}

double LeadingLaunches::allowance(uint64_t fixed_ns, double part) const {
  return fixed_ns + part * (now_ns_() - start_ns_);
}

// Set-up kernels may have used up the allowance, so each doubling of the GPU's time earns one more.
bool LeadingLaunches::may_save() const {
  return saving_ns_ < allowance(kSavingNs, kSavingPart) ||
         all_ns_ > std::max(2 * all_ns_at_overdraft_, kLeastOverdraftNs);
}

bool LeadingLaunches::wants(const Offer& offer) {
  if (is_delay_kernel(offer.symbol)) return false;
  const std::lock_guard lock(mutex_);
  Kernel& kernel = kernels_.try_emplace(offer.symbol, Kernel{kernels_.size()}).first->second;
  Shape& shape = kernel.shape_of(offer.grid, offer.block, offer.shared_bytes);
  const uint64_t launches = ++shape.launches;
  update(kernel, shape);
  // Later launches may be longer than the first, and be queued before any of them has a time.
  const bool is_spot_check = std::has_single_bit(launches) && std::countr_zero(launches) % 2 == 1;
  if (launches < shape.next_look && !is_spot_check) return false;
  shape.next_look = launches + launches / 8 + 1;
  const auto is_heavier = [&](const auto& other) {
    return other.second.expected_ns > 3 * shape.expected_ns;
  };
  const bool would_be_saved = shape.expected_ns != 0 && leads(kernel) && may_save() &&
                              std::ranges::none_of(kernel.shapes, is_heavier) &&
                              kernel.would_take({&shape, offer.function, shape.typical_ns()});
  if (would_be_saved) {
    shape.next_look = ++shape.tries_in_row % kLongestRow != 0 ? launches + 1 : 2 * launches;
    return true;
  }
  const double allowed_ns = allowance(kTryingNs, kTryingPart);
  return launches == 1 ? trying_ns_ < allowed_ns : is_spot_check && trying_ns_ < allowed_ns / 2;
}

std::pair<LeadingLaunches::Kernel&, LeadingLaunches::Choice> LeadingLaunches::choice_of(
    const Attempt& attempt) {
  const format::capture::Launch& launch = attempt.capture.launch;
  Kernel& kernel = kernels_.at(launch.symbol);
  Shape& shape = kernel.shape_of(launch.grid, launch.block, launch.shared_bytes);
  if (attempt.duration_ns != 0) shape.tried_ns = attempt.duration_ns;
  update(kernel, shape);
  return {kernel, {&shape, attempt.function, shape.tried_ns, attempt.capture.has_output}};
}

std::string LeadingLaunches::name_for(const Attempt& attempt) {
  const std::lock_guard lock(mutex_);
  trying_ns_ += attempt.cost_ns;
  const auto [kernel, choice] = choice_of(attempt);
  const bool is_wanted = attempt.capture.refusal.empty()
                             ? leads(kernel) && may_save() && kernel.would_take(choice)
                             : !kernel.held;
  return is_wanted ? std::to_string(kernel.index) : "";
}

void LeadingLaunches::note_saved(const Attempt& attempt, const std::filesystem::path& file,
                                 uint64_t cost_ns) {
  const std::lock_guard lock(mutex_);
  if (saving_ns_ >= allowance(kSavingNs, kSavingPart)) all_ns_at_overdraft_ = all_ns_;
  saving_ns_ += cost_ns;
  const auto [kernel, choice] = choice_of(attempt);
  kernel.file = file;
  kernel.held = attempt.capture.refusal.empty() ? std::optional(choice) : std::nullopt;
  for (auto& [symbol, other] : kernels_) {
    if (!other.held || rank_of(other) <= 2 * kLeaders) continue;
    std::error_code ignored;
    std::filesystem::remove(other.file, ignored);
    other.held.reset();
  }
}

void LeadingLaunches::note_kernel(std::string_view symbol, const format::timeline::Kernel& run) {
  const std::lock_guard lock(mutex_);
  const auto kernel = kernels_.find(symbol);
  if (kernel == kernels_.end()) return;
  Shape& shape = kernel->second.shape_of(run.grid, run.block, run.dynamic_shared_bytes);
  const auto ns = static_cast<double>(run.end_ns - run.start_ns);
  ++shape.timed;
  shape.timed_ns += ns;
  shape.ns_by_length[length_class(ns)] += ns;
  update(kernel->second, shape);
}

}  // namespace warpglass::collect
