#include "instrument/patching/twin_code.h"

#include <algorithm>

namespace warpglass::instrument {
namespace {

using binary::kInstructionBytes;

// The code with probes starts on the boundary that a section would, after room for the gate.
constexpr uint32_t kTwinAlignment = 1024;
constexpr uint32_t kGateRoom = 32 * kInstructionBytes;

uint32_t code_bytes(const binary::CodeSection& section) {
  return static_cast<uint32_t>(section.instructions.size()) * kInstructionBytes;
}

bool has_gate(const binary::CodeSection& section) {
  return section.is_kernel || std::ranges::any_of(section.sites, [](const Site& site) {
           return site.kind == SiteKind::kFunctionEntry && site.offset == 0;
         });
}

class TwinSection {
 public:
  TwinSection(const binary::Cubin& original, const binary::CodeSection& section,
              binary::Cubin& probed)
      : section_(section),
        original_(section.instructions),
        probed_(probed),
        code_(binary::architecture(probed.sm()), code_bytes(section)),
        relocations_(original.relocations(section.index)) {}

  void add_gate(const std::function<void(const Gate&)>& write_gate) {
    original_[0] = code_.detour(original_[0], 0);
    write_gate({section_, code_,
                [this](uint32_t type, uint32_t symbol) {
                  relocations_.push_back({code_.latest(), symbol, 0, type});
                },
                [this] { resume_original(); }});
  }

  // Calls and return addresses lead to the twins. A function's own address must stay what it is.
  void add_twin_relocations(const std::map<uint32_t, uint32_t>& twin_starts) {
    const Bytes& code = probed_.elf().section(section_.index).data;
    for (binary::Relocation each : probed_.relocations(section_.index)) {
      const auto twin = twin_starts.find(probed_.symbols()[each.symbol].entry.st_shndx);
      const bool calls =
          load<binary::Instruction>(code, each.offset / kInstructionBytes * kInstructionBytes)
              .is(binary::operation::kCallAbsolute);
      if (twin != twin_starts.end() && (calls || each.addend != 0)) each.addend += twin->second;
      each.offset += twin_start(section_);
      relocations_.push_back(each);
    }
  }

  void store_code() {
    while (code_.here() < twin_start(section_)) code_.idle(1);
    Bytes& data = probed_.elf().section(section_.index).data;
    Bytes whole;
    append_bytes(whole, bytes_of(original_));
    append_bytes(whole, bytes_of(code_.finish()));
    append_bytes(whole, data);
    // Appending the rest lets the symbols that reach to the end grow with it.
    std::copy_n(whole.begin(), data.size(), data.begin());
    probed_.append_code(section_.index, ByteView(whole).subspan(data.size()));
    for (const binary::Relocation& each : relocations_) {
      probed_.add_relocation(section_.index, static_cast<uint32_t>(each.offset), each.type,
                             each.symbol, each.addend);
    }
  }

 private:
  void resume_original() {
    code_.copy(section_.at(0), 0);
    for (binary::Relocation& each : relocations_) {
      if (each.offset < kInstructionBytes) each.offset += code_.latest();
    }
    code_.jump_to_offset(kInstructionBytes);
  }

  const binary::CodeSection& section_;
  std::vector<binary::Instruction> original_;
  binary::Cubin& probed_;
  binary::Assembler code_;
  std::vector<binary::Relocation> relocations_;
};

}  // namespace

uint32_t twin_start(const binary::CodeSection& section) {
  return static_cast<uint32_t>(round_up(code_bytes(section) + kGateRoom, kTwinAlignment));
}

void pair_with_original(const binary::Cubin& original, const binary::CodeMap& map,
                        const std::set<uint32_t>& sections,
                        const std::function<void(const Gate&)>& write_gate, binary::Cubin& probed) {
  std::map<uint32_t, uint32_t> twin_starts;
  std::vector<TwinSection> twins;
  for (const binary::CodeSection& section : map.sections) {
    if (!sections.contains(section.index)) continue;
    twin_starts[section.index] = twin_start(section);
    twins.emplace_back(original, section, probed);
    if (has_gate(section)) twins.back().add_gate(write_gate);
  }
  for (TwinSection& twin : twins) twin.add_twin_relocations(twin_starts);
  // What the file says of these sections' instructions is true of the originals again.
  for (uint32_t i = 0; i < probed.elf().section_count(); ++i) {
    binary::Section& table = probed.elf().section(i);
    if (!twin_starts.contains(table.header.sh_info)) continue;
    if (table.header.sh_type == SHT_REL || table.header.sh_type == SHT_RELA) table.data.clear();
    if (table.name.starts_with(".nv.info.")) table.data = original.elf().section(i).data;
  }
  for (TwinSection& twin : twins) twin.store_code();
}

}  // namespace warpglass::instrument
