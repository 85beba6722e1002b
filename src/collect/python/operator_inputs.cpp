#include "collect/python/operator_inputs.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <span>
#include <sstream>

namespace warpglass::collect::python {
namespace {

constexpr size_t kWordsOfRecord = 40;
constexpr size_t kWordsOfList = 5;
constexpr size_t kSizesInPlace = 5;
constexpr size_t kListedTensors = 4;
// After the inputs come their number, a map of keywords and a vector of outputs.
constexpr size_t kThreadAfterInputs = 2 + 7 + 3;

void separate(std::string& text) {
  if (text.back() != '\n') text += ", ";
}

}  // namespace

OperatorInputs::OperatorInputs(const TorchLayout& layout, const char* types) : layout_(layout) {
  std::istringstream names(types);
  for (std::string name; std::getline(names, name, ' ');) types_.push_back(name);
}

const OperatorInputs::Value* OperatorInputs::values_of(const TorchRecord* record) const {
  return reinterpret_cast<const Value*>(record[inputs_in_record_]);
}

void OperatorInputs::learn_from(std::string_view name, const TorchRecord* record) {
  const auto known = static_cast<uint64_t>(layout_.known_tensor);
  if (name == "aten::amax" && inputs_in_record_ == 0) {
    // The values lie on this thread's stack, as the record does.
    constexpr uint64_t kNear = 1 << 14;
    const auto here = reinterpret_cast<uint64_t>(record);
    for (size_t at = 1; at < kWordsOfRecord && inputs_in_record_ == 0; ++at) {
      const auto* const values = reinterpret_cast<const Value*>(record[at]);
      if (record[at + 1] != 3 || record[at] - here + kNear > 2 * kNear ||
          values[0].payload != known)
        continue;
      inputs_in_record_ = at;
      tensor_tag_ = values[0].tag;
      list_tag_ = values[1].tag;
      boolean_tag_ = values[2].tag;
    }
  }
  if (name != "aten::cat" || inputs_in_record_ == 0 || values_of(record)->tag != list_tag_) return;
  const auto* const list = reinterpret_cast<const uint64_t*>(values_of(record)->payload);
  for (size_t at = 1; at < kWordsOfList; ++at) {
    if (list[at + 1] - list[at] == 3 * sizeof(Value) && items_in_list_ == 0) items_in_list_ = at;
  }
}

bool OperatorInputs::append_tensor(uint64_t tensor, std::string& text) const {
  const auto type = *reinterpret_cast<const uint16_t*>(tensor + layout_.type_in_tensor);
  const auto device =
      *reinterpret_cast<const int8_t*>(tensor + layout_.type_in_tensor + sizeof type);
  if (type >= types_.size()) return true;  // as for an argument that was left out
  const auto* const dimensions =
      reinterpret_cast<const uint64_t*>(tensor + layout_.sizes_in_tensor);
  const auto* const sizes = *dimensions <= kSizesInPlace
                                ? dimensions + 1
                                : reinterpret_cast<const uint64_t*>(dimensions[1]);
  constexpr size_t kMostSizes = 16;
  std::array<char, kMostSizes * 21 + 2> shape;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  char* end = shape.data();
  *end++ = '[';
  for (size_t at = 0; at < std::min(*dimensions, kMostSizes); ++at) {
    if (at != 0) *end++ = ',';
    end = std::to_chars(end, shape.end(), sizes[at]).ptr;
  }
  *end++ = ']';
  separate(text);
  text.append(types_[type]).append(shape.data(), end - shape.data());
  return device != layout_.meta_device;
}

bool OperatorInputs::append(const TorchRecord* record, std::string& text) const {
  bool has_data = true;
  for (const Value& value : std::span(values_of(record), record[inputs_in_record_ + 1])) {
    if (value.tag == tensor_tag_) {
      has_data &= append_tensor(value.payload, text);
    } else if (value.tag == boolean_tag_) {
      separate(text);
      text += static_cast<uint8_t>(value.payload) != 0 ? "true" : "false";
    } else if (value.tag == list_tag_) {
      const auto* const ends =
          reinterpret_cast<const Value* const*>(value.payload) + items_in_list_;
      const std::span items(ends[0], ends[1]);
      if (items.empty() || items[0].tag != tensor_tag_) continue;
      for (const Value& item : items.first(std::min(items.size(), kListedTensors))) {
        if (item.tag == tensor_tag_) has_data &= append_tensor(item.payload, text);
      }
      if (items.size() > kListedTensors)
        text += fmt::format(", {} more", items.size() - kListedTensors);
    }
  }
  return has_data;
}

std::pair<uint64_t, uint64_t> OperatorInputs::forward_of(const TorchRecord* record) const {
  return {record[inputs_in_record_ + kThreadAfterInputs], record[inputs_in_record_ - 1]};
}

}  // namespace warpglass::collect::python
