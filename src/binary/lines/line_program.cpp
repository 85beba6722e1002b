#include "binary/lines/line_program.h"

#include <array>

#include "base/error.h"
#include "binary/lines/inlined_names.h"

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

struct ListedPath {
  std::string name;
  uint64_t folder = 0;
};

// A list of folders or files of version 5, which begins with the forms of their fields.
std::vector<ListedPath> read_paths(ByteReader& reader, ByteView names) {
  enum Field : uint8_t { kPath = 1, kFolder = 2 };
  enum Form : uint8_t {
    kText = 0x08,
    kByte = 0x0b,
    kVarint = 0x0f,
    kChecksum = 0x1e,
    kName = 0x1f
  };
  std::vector<std::pair<uint64_t, uint64_t>> fields(reader.byte());
  for (auto& [field, form] : fields) field = reader.varint(), form = reader.varint();
  std::vector<ListedPath> paths(reader.count());
  for (ListedPath& path : paths) {
    for (const auto& [field, form] : fields) {
      if (form == kText || form == kName) {
        std::string text(form == kText ? terminated_text(reader)
                                       : text_at(names, reader.fixed<uint32_t>()));
        if (field == kPath) path.name = std::move(text);
      } else if (form == kByte || form == kVarint) {
        const uint64_t number = form == kByte ? reader.byte() : reader.varint();
        if (field == kFolder) path.folder = number;
      } else if (form == kChecksum) {
        reader.fixed<std::array<uint8_t, 16>>();
      } else {
        fail("a file's field has the form {}", form);
      }
    }
  }
  return paths;
}

class LineMachine {
 public:
  explicit LineMachine(ByteView names) : names_(names) {}

  LineProgram run(ByteView unit) {
    const auto version = load<uint16_t>(unit, 0);
    if (version < 2 || version > 5) return {};
    const size_t start = version == 5 ? 8 : 6;
    const ByteView header = slice(unit, start, load<uint32_t>(unit, start - 4));
    read_header(ByteReader(header), version);
    if (version < 5 && address_step_ == 1) program_.head = unit.first(start + header.size());
    for (ByteReader reader(unit.subspan(start + header.size())); !reader.at_end();) step(reader);
    // Version 5 counts files from 0.
    for (LineProgram::Row& row : program_.rows) row.file += version == 5 ? 1 : 0;
    return std::move(program_);
  }

 private:
  void read_header(ByteReader reader, unsigned version) {
    address_step_ = reader.byte();
    if (version >= 4) reader.byte();             // operations in an instruction
    reader.byte();                               // whether a row starts a statement
    line_base_ = (reader.byte() ^ 0x80) - 0x80;  // signed
    line_range_ = reader.byte();
    first_special_ = reader.byte();
    if (line_range_ == 0) fail("its line range is 0");
    operand_counts_.push_back(0);
    while (operand_counts_.size() < first_special_) operand_counts_.push_back(reader.byte());
    version == 5 ? read_described_files(reader) : read_files(reader);
  }

  void read_described_files(ByteReader& reader) {
    const std::vector<ListedPath> folders = read_paths(reader, names_);
    for (auto& [name, folder] : read_paths(reader, names_)) {
      if (!name.starts_with('/') && folder < folders.size())
        name.insert(0, folders[folder].name + "/");
      program_.files.push_back({name});
    }
  }

  void read_files(ByteReader& reader) {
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

  ByteView names_;
  uint64_t address_step_ = 1;
  int line_base_ = 0;
  uint8_t line_range_ = 1;
  uint8_t first_special_ = 0;
  std::vector<uint8_t> operand_counts_;  // by opcode
  LineProgram::Row row_;
  LineProgram program_;
};

void append_signed_varint(Bytes& bytes, int64_t value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7)
    bytes.push_back(static_cast<uint8_t>(value | 0x80));
  bytes.push_back(value & 0x7f);
}

void append_extended(Bytes& bytes, ExtendedLineOpcode opcode, Bytes operands = {}) {
  operands.insert(operands.begin(), static_cast<uint8_t>(opcode));
  append(bytes, LineOpcode::kExtended);
  append_blob(bytes, operands);
}

}  // namespace

Bytes encode_sequence(std::span<const LineProgram::Row> rows) {
  Bytes bytes;
  append_extended(bytes, ExtendedLineOpcode::kSetAddress, Bytes(sizeof(uint64_t)));
  LineProgram::Row last{.address = rows.front().address};
  for (const LineProgram::Row& row : rows) {
    append(bytes, LineOpcode::kAdvanceAddress);
    append_varint(bytes, row.address - last.address);
    append(bytes, LineOpcode::kAdvanceLine);
    append_signed_varint(bytes, int64_t{row.line} - last.line);
    append(bytes, LineOpcode::kSetFile);
    append_varint(bytes, row.file);
    if (row.call_row != last.call_row || row.name_offset != last.name_offset) {
      Bytes operands;
      append_varints(operands, {row.call_row, row.name_offset});
      append_extended(bytes, ExtendedLineOpcode::kInlinedCall, std::move(operands));
    }
    row.ends_sequence ? append_extended(bytes, ExtendedLineOpcode::kEndSequence)
                      : append(bytes, LineOpcode::kCopy);
    last = row;
  }
  return bytes;
}

void visit_line_programs(ByteView section, ByteView names,
                         const std::function<void(LineProgram)>& visit) {
  try {
    while (!section.empty()) {
      const ByteView unit = slice(section, 4, load<uint32_t>(section, 0));
      section = section.subspan(4 + unit.size());
      if (!unit.empty()) visit(LineMachine(names).run(unit));
    }
  } catch (const Error&) {
    // Lines are a convenience: everything else works without them.
  }
}

}  // namespace warpglass::binary
