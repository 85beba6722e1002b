#include "view/page/what_if.h"

#include <algorithm>

#include "view/page/table_json.h"

namespace warpglass::view {
namespace {

struct Stop {
  double value;
  bool is_own;
};

// A figure that was not measured stays unknown, at the slider's start, until the user moves that.
std::vector<Stop> stops_with(std::optional<double> own) {
  std::vector<Stop> stops{{own.value_or(rules::kUnknown), true}};
  for (int percent = 0; percent <= 100; percent += 5) {
    if (percent != own) stops.push_back({static_cast<double>(percent), false});
  }
  if (own) std::ranges::sort(stops, {}, &Stop::value);
  return stops;
}

// The rules' [what_if] values hold only once a slider has moved.
analysis::WhatIfAnswer own_answer(const analysis::Diagnosis& diagnosis) {
  if (diagnosis.cures.empty()) return {diagnosis.verdict, diagnosis.cause};
  return {diagnosis.verdict, diagnosis.cause, diagnosis.cures[0].name, diagnosis.cures[0].advice};
}

auto parts_of(const analysis::WhatIfAnswer& answer) {
  return std::tie(answer.verdict, answer.cause, answer.cure, answer.advice);
}

}  // namespace

std::string what_if_tables(const analysis::Report& report, const analysis::Diagnosis& diagnosis) {
  const std::array axes{stops_with(diagnosis.dram), stops_with(diagnosis.sm),
                        stops_with(diagnosis.occupancy)};
  TableJson json;
  json.add({"stops", {"axis", "value", "own"}, [&](const RowVisitor& visit) {
              for (uint64_t axis = 0; axis < axes.size(); ++axis) {
                for (const Stop& stop : axes[axis]) visit({axis, stop.value, stop.is_own});
              }
            }});
  json.add(
      {"answers", {"from", "verdict", "cause", "cure", "advice"}, [&](const RowVisitor& visit) {
         analysis::WhatIfPanel panel(report.rules, diagnosis);
         analysis::WhatIfAnswer last;
         uint64_t cell = 0;
         for (const Stop& dram : axes[0]) {
           for (const Stop& sm : axes[1]) {
             for (const Stop& occupancy : axes[2]) {
               analysis::WhatIfAnswer answer =
                   dram.is_own && sm.is_own && occupancy.is_own
                       ? own_answer(diagnosis)
                       : panel.ask({dram.value, sm.value, occupancy.value});
               if (cell == 0 || parts_of(answer) != parts_of(last)) {
                 visit({cell, answer.verdict, answer.cause, answer.cure, answer.advice});
               }
               last = std::move(answer);
               ++cell;
             }
           }
         }
       }});
  return json.text();
}

}  // namespace warpglass::view
