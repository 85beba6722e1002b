#include "collect/python/interpreter.h"

#include <sys/uio.h>
#include <unistd.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "collect/python/line_tables.h"

namespace warpglass::collect::python {
namespace {

constexpr size_t kTypeInObject = 8;
constexpr size_t kLengthInObject = 16;
constexpr size_t kStateInText = 32;
constexpr size_t kLongestText = 4096;
constexpr size_t kLongestLineTable = 16 << 20;
// Since 3.14, the low bits of a reference in a frame are flags.
constexpr Address kPointerBits = ~Address{3};

}  // namespace

bool Interpreter::copy(Address from, void* to, size_t bytes) const {
  if (whose_ == Whose::kOwn) return std::memcpy(to, reinterpret_cast<void*>(from), bytes), true;
  const iovec ours{to, bytes};
  const iovec theirs{reinterpret_cast<void*>(from), bytes};
  return process_vm_readv(getpid(), &ours, 1, &theirs, 1, 0) == static_cast<ssize_t>(bytes);
}

template <typename T>
T Interpreter::load(Address from) const {
  T value{};
  return copy(from, &value, sizeof value) ? value : T{};
}

Address Interpreter::top_frame(Address thread_state) const {
  if (thread_state == 0) return 0;
  const auto found = load<Address>(thread_state + layout_.frame_in_thread);
  return layout_.frame_in_call < 0 || found == 0 ? found
                                                 : load<Address>(found + layout_.frame_in_call);
}

// Of the end of its file's name, and of the start of its lines.
uint64_t Interpreter::hash_of_contents(Address code, Address file) const {
  constexpr size_t kPart = 32;
  std::array<char, 2 * kPart> sample{};
  const auto table = load<Address>(code + layout_.line_table_in_code);
  const auto length = load<size_t>(file + kLengthInObject);
  const size_t tail = std::min(length, kPart);
  copy(file + layout_.data_in_ascii + length - tail, sample.data(), tail);
  copy(table + layout_.data_in_bytes, &sample[kPart],
       std::min(load<size_t>(table + kLengthInObject), kPart));
  return std::hash<std::string_view>()({sample.data(), sample.size()}) +
         load<uint32_t>(code + layout_.first_line_in_code);
}

Address Interpreter::read(Address frame, RawFrame& to) const {
  // Each copy from another thread is a system call, so a structure is taken in one piece.
  std::array<uint8_t, 256> piece;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  Address base = 0;
  const auto open = [&](Address structure, int64_t last_offset) {
    base = whose_ == Whose::kOwn ? structure : reinterpret_cast<Address>(piece.data());
    return whose_ == Whose::kOwn ||
           copy(structure, piece.data(), std::min(last_offset + sizeof(Address), piece.size()));
  };
  const auto word = [&](int64_t offset) {
    return *reinterpret_cast<const Address*>(base + offset);
  };
  to = {frame};
  if (!open(frame, std::max({layout_.caller_in_frame, layout_.code_in_frame,
                             layout_.instruction_in_frame})))
    return 0;
  const Address caller = word(layout_.caller_in_frame);
  const Address code = word(layout_.code_in_frame) & kPointerBits;
  const Address instruction = word(layout_.instruction_in_frame);
  // Such a frame may refer to None, which is shorter than a code object.
  if (code == 0 || !open(code, std::max(layout_.name_in_code, layout_.file_in_code)) ||
      word(kTypeInObject) != static_cast<Address>(layout_.code_type))
    return caller;
  to.place = {code, word(layout_.name_in_code), word(layout_.file_in_code),
              layout_.version_in_code >= 0
                  ? *reinterpret_cast<const uint32_t*>(base + layout_.version_in_code)
                  : hash_of_contents(code, word(layout_.file_in_code)),
              layout_.instructions_in_code < 0
                  ? int64_t{2} * static_cast<int32_t>(instruction)
                  : static_cast<int64_t>(instruction - code) - layout_.instructions_in_code};
  if (code == module_call_)
    to.module = load<Address>(frame + layout_.locals_in_frame) & kPointerBits;
  return caller;
}

Address Interpreter::nearest_module(Address frame) const {
  constexpr int kFarthest = 24;
  const auto word = [&](int64_t offset) {
    return *reinterpret_cast<const Address*>(frame + offset) & kPointerBits;
  };
  for (int up = 0; frame != 0 && up < kFarthest; ++up, frame = word(layout_.caller_in_frame)) {
    if (module_call_ != 0 && word(layout_.code_in_frame) == module_call_)
      return word(layout_.locals_in_frame);
  }
  return 0;
}

void Interpreter::read_stack(Address top, std::vector<RawFrame>& stack) const {
  stack.clear();
  while (top != 0 && stack.size() < kDeepestStack) top = read(top, stack.emplace_back());
  std::ranges::reverse(stack);
}

std::string Interpreter::text_of(Address text) const {
  const auto state = load<uint32_t>(text + kStateInText);
  const size_t width = state >> 2 & 7;
  const bool is_compact = (state & 0x20) != 0;
  const bool is_ascii = (state & 0x40) != 0;
  const size_t length = std::min(load<size_t>(text + kLengthInObject), kLongestText);
  std::string units(length * width, '\0');
  if (!is_compact || width == 0 || width > sizeof(char32_t) ||
      !copy(text + (is_ascii ? layout_.data_in_ascii : layout_.data_in_unicode), units.data(),
            units.size()))
    return "";
  std::string bytes;
  for (size_t at = 0; at < length; ++at) {
    char32_t point = 0;
    std::memcpy(&point, &units[at * width], width);
    // Python keeps the bytes of a file's name that are not UTF-8 as halves of surrogate pairs.
    const bool is_character = point <= 0x10FFFF && (point < 0xD800 || point > 0xDFFF);
    is_character ? void(utf8::unchecked::append(point, std::back_inserter(bytes)))
                 : bytes.push_back(static_cast<char>(point));
  }
  return bytes;
}

uint32_t Interpreter::line_of(const CodePlace& place) const {
  const auto table = load<Address>(place.code + layout_.line_table_in_code);
  if (table == 0) return 0;
  Bytes entries(std::min(load<size_t>(table + kLengthInObject), kLongestLineTable));
  if (!copy(table + layout_.data_in_bytes, entries.data(), entries.size())) return 0;
  const auto find = layout_.instructions_in_code < 0 ? line_in_pairs : line_in_locations;
  return find(entries, load<int32_t>(place.code + layout_.first_line_in_code), place.offset);
}

FunctionLine Interpreter::describe(const CodePlace& place) const {
  if (place.code == 0 || place.name == 0 || place.file == 0) return {};
  return {text_of(place.name), text_of(place.file), line_of(place)};
}

}  // namespace warpglass::collect::python
