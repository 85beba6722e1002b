#include "host/frame_rule.h"

#include <dwarf.h>

#include <array>

namespace warpglass::host {
namespace {

constexpr uint64_t kReturnAddressColumn = 16;
constexpr uint64_t kLongestFrameEntry = 1 << 22;

struct FrameCursor {
  ModuleBytes bytes;
  uint64_t address;

  uint8_t byte() { return bytes.at(bytes.module, address++); }

  template <typename T>
  T fixed() {
    uint64_t value = 0;
    for (unsigned i = 0; i < sizeof(T); ++i) value |= uint64_t{byte()} << (8 * i);
    return static_cast<T>(value);
  }

  uint64_t leb(bool is_signed = false) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 57; shift += 7) {
      const uint64_t part = byte();
      value |= (part & 0x7f) << shift;
      if (part >= 0x80) continue;
      return is_signed && part >= 0x40 ? value | (UINT64_MAX << (shift + 7)) : value;
    }
    return value;
  }

  uint64_t pointer(uint8_t encoding) {
    const uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? address : 0;
    switch (encoding & 0x0f) {
      case DW_EH_PE_uleb128:
      case DW_EH_PE_sleb128:
        return base + leb((encoding & DW_EH_PE_signed) != 0);
      case DW_EH_PE_udata2:
        return base + fixed<uint16_t>();
      case DW_EH_PE_sdata2:
        return base + fixed<int16_t>();
      case DW_EH_PE_udata4:
        return base + fixed<uint32_t>();
      case DW_EH_PE_sdata4:
        return base + fixed<int32_t>();
      default:
        return base + fixed<uint64_t>();
    }
  }

  // Reads an entry's length, and gives its end; an impossible entry is empty.
  uint64_t entry_end() {
    const uint64_t length = fixed<uint32_t>();
    return address + (length <= kLongestFrameEntry ? length : 0);
  }
};

// What the entries of many functions share.
struct CommonFrameEntry {
  explicit CommonFrameEntry(FrameCursor cursor) : end(cursor.entry_end()) {
    cursor.address += 5;  // its id and version
    FrameCursor letters = cursor;
    while (cursor.byte() != 0 && cursor.address < end) {
    }
    code_step = cursor.leb();
    data_step = cursor.leb(true);
    cursor.leb();
    has_extras = letters.byte() == 'z';
    const uint64_t extras = has_extras ? cursor.leb() : 0;
    program = cursor.address + extras;
    for (uint8_t letter = 0; has_extras && (letter = letters.byte()) != 0;) {
      if (letter == 'R') encoding = cursor.byte();
      if (letter == 'L') cursor.byte();
      if (letter == 'P') cursor.pointer(cursor.byte());
      if (letter == 'S') is_signal = true;
    }
  }

  uint64_t end;
  uint64_t program = 0;
  uint64_t code_step = 0;
  uint64_t data_step = 0;  // negative, modulo 2^64
  uint8_t encoding = DW_EH_PE_absptr;
  bool has_extras = false;
  bool is_signal = false;
};

// Runs the instructions that describe a function, up to one place in it.
class FrameProgram {
 public:
  FrameProgram(const CommonFrameEntry& common, uint64_t start, uint64_t wanted)
      : common_(common), location_(start), wanted_(wanted) {}

  void run(FrameCursor cursor, uint64_t end) {
    while (cursor.address < end && location_ <= wanted_ && understood_) step(cursor);
  }

  [[nodiscard]] FrameRule rule() const {
    FrameRule rule = row_.rule;
    if (!understood_) rule.kind = Kind::kUnknown;
    if (row_.is_outermost) rule.kind = Kind::kOutermost;
    return rule;
  }

 private:
  using Kind = FrameRule::Kind;
  struct Row {
    FrameRule rule;
    bool is_outermost = false;
  };

  void save(uint64_t column, int64_t offset) {
    const bool fits = offset / 8 >= INT8_MIN && offset / 8 < FrameRule::kNotSaved;
    const auto slot = fits ? static_cast<int8_t>(offset / 8) : FrameRule::kNotSaved;
    if (column == kRbp) row_.rule.rbp_slot = slot;
    if (column == kRbx) row_.rule.rbx_slot = slot;
  }
  void forget(uint64_t column) { save(column, INT32_MAX); }

  void set_base(uint64_t column) {
    row_.rule.kind = column < kRegisterCount ? Kind::kPlain : Kind::kUnknown;
    row_.rule.base_register = static_cast<uint8_t>(column);
  }

  // Only the two expressions that compilers and linkers write are known.
  void set_base_by_expression(FrameCursor& cursor) {
    const uint64_t length = cursor.leb();
    FrameCursor expression = cursor;
    cursor.address += length % kLongestFrameEntry;
    const uint8_t first = expression.byte();
    row_.rule.offset = static_cast<int32_t>(expression.leb(true));
    const uint8_t second = expression.byte();
    row_.rule.kind = Kind::kUnknown;
    if (first == DW_OP_breg7 && second == DW_OP_breg16) row_.rule.kind = Kind::kStub;
    if (first == DW_OP_breg6 && second == DW_OP_deref && expression.address == cursor.address) {
      row_.rule.kind = Kind::kRealigned;
    }
  }

  void save_by_expression(FrameCursor& cursor) {
    const uint64_t column = cursor.leb();
    const uint64_t length = cursor.leb();
    FrameCursor expression = cursor;
    cursor.address += length % kLongestFrameEntry;
    save(column, expression.byte() == DW_OP_breg6 ? expression.leb(true) : INT32_MAX);
  }

  void step(FrameCursor& cursor) {
    const uint8_t code = cursor.byte();
    const uint8_t low = code & 0x3f;
    switch (code >= 0x40 ? code & 0xc0 : code) {
      case DW_CFA_advance_loc:
        location_ += low * common_.code_step;
        break;
      case DW_CFA_advance_loc1:
        location_ += cursor.byte() * common_.code_step;
        break;
      case DW_CFA_advance_loc2:
        location_ += cursor.fixed<uint16_t>() * common_.code_step;
        break;
      case DW_CFA_advance_loc4:
        location_ += cursor.fixed<uint32_t>() * common_.code_step;
        break;
      case DW_CFA_offset:
        return save(low, cursor.leb() * common_.data_step);
      case DW_CFA_offset_extended:
      case DW_CFA_offset_extended_sf: {
        const uint64_t column = cursor.leb();
        return save(column, cursor.leb(code == DW_CFA_offset_extended_sf) * common_.data_step);
      }
      case DW_CFA_restore:
        return forget(low);
      case DW_CFA_restore_extended:
      case DW_CFA_same_value:
        return forget(cursor.leb());
      case DW_CFA_undefined:
        row_.is_outermost |= cursor.leb() == kReturnAddressColumn;
        break;
      case DW_CFA_register:
        understood_ = cursor.leb() != kReturnAddressColumn;
        cursor.leb();
        break;
      case DW_CFA_remember_state:
        understood_ = depth_ < remembered_.size();
        if (understood_) remembered_[depth_++] = row_;
        break;
      case DW_CFA_restore_state:
        understood_ = depth_ > 0;
        if (understood_) row_ = remembered_[--depth_];
        break;
      case DW_CFA_def_cfa:
        set_base(cursor.leb());
        [[fallthrough]];
      case DW_CFA_def_cfa_offset:
        row_.rule.offset = static_cast<int32_t>(cursor.leb());
        break;
      case DW_CFA_def_cfa_sf:
        set_base(cursor.leb());
        [[fallthrough]];
      case DW_CFA_def_cfa_offset_sf:
        row_.rule.offset = static_cast<int32_t>(cursor.leb(true) * common_.data_step);
        break;
      case DW_CFA_def_cfa_register:
        return set_base(cursor.leb());
      case DW_CFA_def_cfa_expression:
        return set_base_by_expression(cursor);
      case DW_CFA_expression:
      case DW_CFA_val_expression:
        return save_by_expression(cursor);
      case DW_CFA_GNU_args_size:
        cursor.leb();
        break;
      default:
        understood_ = code == DW_CFA_nop;
    }
  }

  const CommonFrameEntry& common_;
  uint64_t location_;
  uint64_t wanted_;
  Row row_;
  std::array<Row, 8> remembered_;
  unsigned depth_ = 0;
  bool understood_ = true;
};

}  // namespace

uint64_t search_frame_index(ModuleBytes bytes, uint64_t index, uint64_t instruction) {
  if (index == 0) return 0;
  FrameCursor cursor{bytes, index};
  const uint8_t version = cursor.byte();
  const uint8_t section_encoding = cursor.byte();
  const uint8_t count_encoding = cursor.byte();
  if (version != 1 || cursor.byte() != (DW_EH_PE_datarel | DW_EH_PE_sdata4)) return 0;
  cursor.pointer(section_encoding);
  uint64_t end = cursor.pointer(count_encoding);
  const uint64_t table = cursor.address;
  const auto word = [&](uint64_t number) {
    return index + FrameCursor{bytes, table + 4 * number}.fixed<int32_t>();
  };
  uint64_t first = 0;
  while (first < end) {
    const uint64_t middle = first + (end - first) / 2;
    if (word(2 * middle) <= instruction) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first == 0 ? 0 : word(2 * first - 1);
}

FrameRule find_frame_rule(ModuleBytes bytes, uint64_t index, uint64_t instruction) {
  FrameCursor cursor{bytes, search_frame_index(bytes, index, instruction)};
  if (cursor.address == 0) return {};
  const uint64_t end = cursor.entry_end();
  const uint64_t link = cursor.address;
  const CommonFrameEntry common({bytes, link - cursor.fixed<uint32_t>()});
  const uint64_t start = cursor.pointer(common.encoding);
  if (instruction - start >= cursor.pointer(common.encoding & 0x0f)) return {};
  if (common.is_signal) return {.kind = FrameRule::Kind::kSignal};
  const uint64_t extras = common.has_extras ? cursor.leb() : 0;
  cursor.address += extras % kLongestFrameEntry;

  FrameProgram program(common, start, instruction);
  if (common.end - common.program > kLongestFrameEntry) return {};
  program.run({bytes, common.program}, common.end);
  program.run(cursor, end);
  return program.rule();
}

}  // namespace warpglass::host
