#pragma once

#include "replay/stage.h"

namespace warpglass::replay {

// How results that are not equal are judged.
struct Tolerance {
  std::string type;     // one of number_types(); empty to compare only bits
  double relative = 0;  // see NumericError::relative()
};

// Whether a region lies no further from what it should hold than its kernel's own runs can lie from
// each other. A few runs in a row are more alike than they are to one in a busy program, so there
// is some room. Sums in another order differ in low bits and wrong values in high ones, so bits
// count.
bool is_within_variation(Distance from_expected, Distance between_runs);

// Compares what versions of a captured launch write with what it wrote in the program.
class OutputCheck {
 public:
  OutputCheck(Stage& stage, Tolerance tolerance)
      : stage_(stage), tolerance_(std::move(tolerance)) {}

  // The original must come first. If that differs from the program, or the capture has no output,
  // its output is what the others are compared with.
  format::CheckedReplay check(const Version& version);
  // A launch in a loop may find its results in memory already, and then a version that writes
  // nothing passes check(). So this clears each array that the original fills again, and compares
  // the two once more. It gives whether there was such an array, and no check may follow it.
  bool check_on_cleared_results(const Version& version, format::CheckedReplay& result);

 private:
  void compare(bool is_original, format::CheckedReplay& result);
  void run_and_compare(const Version& version, format::CheckedReplay& result);
  // Runs the original until `closest` is explained, or it has run often enough.
  void study_variation(std::vector<Distance>& closest, bool is_of_original);
  [[nodiscard]] bool is_explained(const std::vector<Distance>& distances) const;
  [[nodiscard]] std::string likely_cause(format::Outcome outcome) const;

  Stage& stage_;
  Tolerance tolerance_;
  MemoryState expected_;
  MemoryState first_output_;         // of the original; empty until it is needed
  std::vector<Distance> variation_;  // by region, the most that was seen
};

}  // namespace warpglass::replay
