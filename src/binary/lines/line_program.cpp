#include "binary/lines/line_program.h"

#include "base/error.h"

namespace warpglass::binary {
namespace {

enum class LineOpcode : uint8_t {
  kExtended = 0,
  kCopy = 1,
  kAdvanceAddress = 2,
  kAdvanceLine = 3,
  kSetFile = 4,
  kAddLargestStep = 8,
  kAdvanceByHalfword = 9,
};

enum class ExtendedLineOpcode : uint8_t {
  kEndSequence = 1,
  kSetAddress = 2,
  kInlinedCall = 0x90,
  kSetFunctionName = 0x91,
};

std::string terminated_text(ByteReader& reader) {
  std::string text;
  while (const uint8_t next = reader.byte()) text += static_cast<char>(next);
  return text;
}

uint64_t signed_varint(ByteReader& reader) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 63;) {
    const uint8_t next = reader.byte();
    value |= uint64_t{next & 0x7fU} << shift;
    shift += 7;
    if (next < 0x80) return (next & 0x40) != 0 ? value | ~uint64_t{0} << shift : value;
  }
  fail("a number is too long");
}

class LineMachine {
 public:
  LineProgram run(ByteView unit) {
    const auto version = load<uint16_t>(unit, 0);
    if (version < 2 || version > 4) return {};
    const ByteView header = slice(unit, 6, load<uint32_t>(unit, 2));
    read_header(ByteReader(header), version);
    for (ByteReader reader(unit.subspan(6 + header.size())); !reader.at_end();) step(reader);
    return std::move(program_);
  }

 private:
  void read_header(ByteReader reader, unsigned version) {
    address_step_ = reader.byte();
    if (version == 4) reader.byte();             // operations in an instruction
    reader.byte();                               // whether a row starts a statement
    line_base_ = (reader.byte() ^ 0x80) - 0x80;  // signed
    line_range_ = reader.byte();
    first_special_ = reader.byte();
    if (line_range_ == 0) fail("its line range is 0");
    operand_counts_.push_back(0);
    while (operand_counts_.size() < first_special_) operand_counts_.push_back(reader.byte());

    std::vector<std::string> folders{""};
    for (std::string name; !(name = terminated_text(reader)).empty();)
      folders.push_back(name + "/");
    for (std::string name; !(name = terminated_text(reader)).empty();) {
      const uint64_t folder = reader.varint();
      const uint64_t modified_s = reader.varint();
      if (!name.starts_with('/') && folder < folders.size()) name.insert(0, folders[folder]);
      program_.files.push_back({name, reader.varint(), modified_s});
    }
    if (!reader.at_end()) program_.first_name = reader.fixed<uint32_t>();
  }

  void step(ByteReader& reader) {
    const uint8_t opcode = reader.byte();
    if (opcode >= first_special_) {
      row_.address += address_step_ * ((opcode - first_special_) / line_range_);
      row_.line += line_base_ + (opcode - first_special_) % line_range_;
      program_.rows.push_back(row_);
      return;
    }
    switch (static_cast<LineOpcode>(opcode)) {
      case LineOpcode::kExtended:
        return step_extended(ByteReader(reader.blob()));
      case LineOpcode::kCopy:
        return program_.rows.push_back(row_);
      case LineOpcode::kAdvanceAddress:
        row_.address += address_step_ * reader.varint();
        return;
      case LineOpcode::kAdvanceLine:
        row_.line += signed_varint(reader);
        return;
      case LineOpcode::kSetFile:
        row_.file = reader.varint();
        return;
      case LineOpcode::kAddLargestStep:
        row_.address += address_step_ * ((255 - first_special_) / line_range_);
        return;
      case LineOpcode::kAdvanceByHalfword:
        row_.address += reader.fixed<uint16_t>();
        return;
    }
    for (unsigned left = operand_counts_[opcode]; left > 0; --left) reader.varint();
  }

  void step_extended(ByteReader reader) {
    switch (static_cast<ExtendedLineOpcode>(reader.byte())) {
      case ExtendedLineOpcode::kEndSequence:
        row_.ends_sequence = true;
        program_.rows.push_back(row_);
        row_ = {};
        return;
      case ExtendedLineOpcode::kSetAddress:
        row_.address = reader.fixed<uint64_t>();
        return;
      case ExtendedLineOpcode::kInlinedCall:
        row_.call_row = reader.varint();
        [[fallthrough]];
      case ExtendedLineOpcode::kSetFunctionName:
        row_.name_offset = reader.varint();
        return;
    }
  }

  uint64_t address_step_ = 1;
  int line_base_ = 0;
  uint8_t line_range_ = 1;
  uint8_t first_special_ = 0;
  std::vector<uint8_t> operand_counts_;  // by opcode
  LineProgram::Row row_;
  LineProgram program_;
};

}  // namespace

std::vector<LineProgram> read_line_programs(ByteView section) {
  std::vector<LineProgram> programs;
  try {
    while (!section.empty()) {
      const ByteView unit = slice(section, 4, load<uint32_t>(section, 0));
      section = section.subspan(4 + unit.size());
      if (!unit.empty()) programs.push_back(LineMachine().run(unit));
    }
  } catch (const Error&) {
    // Lines are a convenience: everything else works without them.
  }
  return programs;
}

}  // namespace warpglass::binary
