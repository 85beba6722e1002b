#include <algorithm>
#include <limits>

#include "base/error.h"
#include "format/fields.h"
#include "format/timeline/codec.h"
#include "format/timeline/columns.h"

namespace warpglass::format::timeline {
namespace {

using ColumnValues = std::vector<uint64_t>;

// Each value less the one before, with the sign in the lowest bit. Zeros at the end are left out,
// so a constant column takes one number.
void append_column(Bytes& list, const ColumnValues& values) {
  size_t stored = values.size();
  while (stored > 0 && values[stored - 1] == (stored > 1 ? values[stored - 2] : 0)) --stored;
  Bytes column(stored * kLongestVarint);
  uint8_t* next = column.data();
  uint64_t previous = 0;
  for (size_t row = 0; row < stored; ++row) {
    next = write_varint(next, zigzag(values[row] - previous));
    previous = values[row];
  }
  append_blob(list, {column.data(), next});
}

// Gives whether all rows have one value, which then only the first holds.
[[gnu::flatten]] bool read_column(ByteView column, ColumnValues& values, uint64_t most) {
  ByteReader reader(column);
  uint64_t value = 0;
  size_t row = 0;
  uint64_t greatest = 0;
  for (const std::span rows(values); row < rows.size() && !reader.at_end(); ++row) {
    rows[row] = value += unzigzag(reader.varint());
    greatest = std::max(greatest, value);
  }
  if (greatest > most) fail("it is damaged (a field of the timeline holds {})", greatest);
  const bool constant = row <= 1;
  std::fill_n(values.data() + row, constant ? 1 - row : values.size() - row, value);
  return constant;
}

template <typename Record>
class ColumnWriter {
 public:
  ColumnWriter(const std::vector<Record>& records, Bytes& list)
      : records_(records), list_(list), values_(records.size()) {}

  template <typename Field, typename... Last>
  void operator()(Field field, Last... /*unused*/) {
    for (size_t row = 0; row < records_.size(); ++row) {
      values_[row] = static_cast<uint64_t>(field(records_[row]));
    }
    append_column(list_, values_);
  }

  void span() {
    (*this)([](const Record& record) { return record.start_ns; });
    (*this)([](const Record& record) {
      return std::max(record.end_ns, record.start_ns) - record.start_ns;
    });
  }

  void may_end() { optional_from_ = list_.size(); }

  // A column of zeros is one zero byte.
  void drop_unused_columns() {
    if (optional_from_ != 0 &&
        std::ranges::all_of(std::span(list_).subspan(optional_from_), std::logical_not()))
      list_.resize(optional_from_);
  }

 private:
  const std::vector<Record>& records_;
  Bytes& list_;
  size_t optional_from_ = 0;
  ColumnValues values_;
};

template <typename Record>
class ColumnReader {
 public:
  ColumnReader(std::vector<Record>& records, ByteView list) : records_(records), list_(list) {
    values_.resize(records.size());
  }

  template <typename Field, typename Value>
  void operator()(Field field, Value last) {
    const ByteView column = has_ended_ ? ByteView() : list_.blob();
    const size_t stride = read_column(column, values_, static_cast<uint64_t>(last)) ? 0 : 1;
    const uint64_t* value = values_.data();
    for (Record& record : records_) {
      field(record) = static_cast<Value>(*value);
      value += stride;
    }
  }

  template <typename Field>
  void operator()(Field field) {
    (*this)(field, std::numeric_limits<std::decay_t<decltype(field(records_[0]))>>::max());
  }

  // Neither reaches 2^62, so that sums and differences of times do not overflow.
  void span() {
    constexpr uint64_t kLatest = (uint64_t{1} << 62) - 1;
    (*this)(
        [](Record & record) -> auto& { return record.start_ns; }, kLatest);
    (*this)(
        [](Record & record) -> auto& { return record.end_ns; }, kLatest);
    for (Record& record : records_) record.end_ns += record.start_ns;
  }

  void may_end() { has_ended_ = list_.at_end(); }

 private:
  std::vector<Record>& records_;
  ByteReader list_;
  bool has_ended_ = false;
  ColumnValues values_;
};

size_t read_record_count(ByteReader& reader) {
  const uint64_t count = reader.varint();
  if (count > kMaxBatchRecords) {
    fail("it is damaged (a batch has {} records, and the limit is {})", count, kMaxBatchRecords);
  }
  return count;
}

}  // namespace

Bytes encode(const Batch& batch) {
  Bytes bytes;
  for_each_list(batch, [&](const auto& records) {
    if (records.size() > kMaxBatchRecords) {
      fail("a batch has {} records, and the limit is {}", records.size(), kMaxBatchRecords);
    }
    Bytes list;
    ColumnWriter columns(records, list);
    if (!records.empty()) list_columns(records, columns);
    columns.drop_unused_columns();
    append_varint(bytes, records.size());
    append_blob(bytes, list);
  });
  return bytes;
}

void decode_batch(ByteView payload, Batch& batch) {
  ByteReader reader(payload);
  for_each_list(batch, [&](auto& records) {
    records.resize(read_record_count(reader));
    ColumnReader columns(records, reader.blob());
    if (!records.empty()) list_columns(records, columns);
  });
}

size_t count_kernels(ByteView payload) {
  ByteReader reader(payload);
  read_record_count(reader);
  reader.blob();
  return read_record_count(reader);
}

size_t record_count(const Batch& batch) {
  size_t count = 0;
  for_each_list(batch, [&](const auto& records) { count += records.size(); });
  return count;
}

TimeBounds time_bounds(const Batch& batch) {
  TimeBounds bounds{UINT64_MAX, 0};
  for_each_list(batch, [&](const auto& records) {
    for (const auto& record : records) {
      bounds.first_ns = std::min(bounds.first_ns, start_of(record));
      bounds.last_ns = std::max(bounds.last_ns, end_of(record));
    }
  });
  return bounds.first_ns <= bounds.last_ns ? bounds : TimeBounds{};
}

}  // namespace warpglass::format::timeline
