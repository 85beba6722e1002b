#pragma once

#include <memory>

#include "profile/ncu/csv_records.h"
#include "profile/ncu/launches.h"

namespace warpglass::profile {

// One layout of Nsight Compute's output. It gets the lines from its own start to the next start of
// any form, and passes over those that are the program's output.
class NcuForm {
 public:
  virtual ~NcuForm() = default;

  // Reads the cursor's line if it is a header of this form.
  virtual bool starts_at(const CsvCursor& cursor) = 0;
  // Moves the cursor on by at least a line.
  virtual void read_row(CsvCursor& cursor) = 0;
  virtual void end_of_file() {}
};

// `ncu --csv`, with a row for each launch (the raw page) or for each of its values.
std::unique_ptr<NcuForm> new_csv_form(NcuLaunches& launches);
// The CSV of Nsight Compute's GUI that has a column for each launch.
std::unique_ptr<NcuForm> new_transposed_form(NcuLaunches& launches);
// What `ncu` prints without --csv.
std::unique_ptr<NcuForm> new_text_form(NcuLaunches& launches);

}  // namespace warpglass::profile
