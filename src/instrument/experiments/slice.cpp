#include "instrument/experiments/slice.h"

#include <utility>

namespace warpglass::instrument::limiter {
namespace {

using binary::RegisterSet;

// A guard is twice its predicate's number in a RegisterSet, plus 1 for its negation.
constexpr uint16_t kUnguarded = 0;
constexpr uint16_t kNeverRuns = 1;

uint16_t guard_of(const binary::Operation& operation) {
  std::string_view text = operation.sass;
  if (!text.starts_with('@')) return kUnguarded;
  const bool negated = text.starts_with("@!");
  text.remove_prefix(negated ? 2 : 1);
  const bool uniform = text.starts_with('U');
  const char digit = text.at(uniform ? 2 : 1);
  if (digit == 'T') return negated ? kNeverRuns : kUnguarded;
  const unsigned first = uniform ? RegisterSet::kUniformPredicate : RegisterSet::kPredicate;
  return 2 * (first + (digit - '0') % 8) + (negated ? 1 : 0);
}

}  // namespace

std::optional<uint32_t> Slice::add(uint32_t user, const RegisterSet& registers) {
  demand_reads(user, registers);
  while (!waiting_.empty()) {
    const Demand wanted = waiting_.back();
    waiting_.pop_back();
    for (const uint32_t previous : code_[wanted.before].previous) {
      if (const auto left = pass(previous, wanted)) demand(*left);
    }
  }
  return std::exchange(data_, std::nullopt);
}

void Slice::demand_reads(uint32_t user, const RegisterSet& registers) {
  const binary::Operation& operation = code_[user].operation;
  const uint16_t guard = crosses_lanes(operation) ? kUnguarded : guard_of(operation);
  if (guard == kNeverRuns) return;
  registers.for_each([&](unsigned number) {
    // The guard's own predicate, and a register that the lanes share, matter in all lanes.
    const bool is_private = number < RegisterSet::kUniform;
    demand({user, static_cast<uint16_t>(number), is_private ? guard : kUnguarded});
  });
}

void Slice::demand(Demand wanted) {
  const uint64_t key = uint64_t{wanted.before} << 32 | wanted.number << 16 | wanted.guard;
  if (seen_.insert(key).second) waiting_.push_back(wanted);
}

std::optional<Slice::Demand> Slice::pass(uint32_t index, Demand wanted) {
  const binary::Operation& operation = code_[index].operation;
  wanted.before = index;
  // Before here the predicate had another meaning.
  if (operation.writes.has(wanted.guard / 2)) wanted.guard = kUnguarded;
  if (!operation.writes.has(wanted.number)) return wanted;
  const uint16_t guard = guard_of(operation);
  if (guard == (wanted.guard ^ 1)) return wanted;  // it writes only other lanes, or none
  if (guard == kNeverRuns) return wanted;

  if (!members_[index]) {
    members_[index] = true;
    if (yields_data(operation)) {
      data_ = index;
    } else {
      demand_reads(index, operation.reads);
    }
  }
  // A partial write, as of R2P, counts as guarded though it has no guard.
  if (guard == kUnguarded) return operation.guarded ? std::optional(wanted) : std::nullopt;
  if (operation.mnemonic() == "R2P") return wanted;
  if (guard == wanted.guard) return std::nullopt;
  const bool is_private = wanted.number < RegisterSet::kUniform;
  if (wanted.guard == kUnguarded && is_private && !operation.writes.has(guard / 2)) {
    wanted.guard = guard ^ 1;
  }
  return wanted;
}

}  // namespace warpglass::instrument::limiter
