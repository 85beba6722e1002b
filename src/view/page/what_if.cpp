#include "view/page/what_if.h"

#include <set>

#include "view/page/table_json.h"

namespace warpglass::view {
namespace {

std::set<double> stops_with(double own) {
  std::set<double> stops{own};
  for (int percent = 0; percent <= 100; percent += 5) stops.insert(percent);
  return stops;
}

auto parts_of(const analysis::WhatIfAnswer& answer) {
  return std::tie(answer.verdict, answer.cause, answer.cure, answer.advice);
}

}  // namespace

std::string what_if_tables(const analysis::Report& report, const analysis::Diagnosis& diagnosis) {
  const std::array own{diagnosis.dram.value_or(0), diagnosis.sm.value_or(0),
                       diagnosis.occupancy.value_or(0)};
  const std::array axes{stops_with(own[0]), stops_with(own[1]), stops_with(own[2])};
  TableJson json;
  json.add({"stops", {"axis", "value", "own"}, [&](const RowVisitor& visit) {
              for (uint64_t axis = 0; axis < axes.size(); ++axis) {
                for (const double value : axes[axis]) visit({axis, value, value == own[axis]});
              }
            }});
  json.add(
      {"answers", {"from", "verdict", "cause", "cure", "advice"}, [&](const RowVisitor& visit) {
         analysis::WhatIfPanel panel(report.rules, diagnosis);
         analysis::WhatIfAnswer last;
         uint64_t cell = 0;
         for (const double dram : axes[0]) {
           for (const double sm : axes[1]) {
             for (const double occupancy : axes[2]) {
               analysis::WhatIfAnswer answer = panel.ask({dram, sm, occupancy});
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
