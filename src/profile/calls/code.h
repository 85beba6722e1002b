#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "base/site_table.h"
#include "binary/lines/line_table.h"

namespace warpglass::profile {

using FunctionId = uint32_t;
using CallSiteId = uint32_t;

// The callee of an indirect call that led to code without probes.
constexpr FunctionId kUnknownFunction = 0;
constexpr CallSiteId kNoCallSite = UINT32_MAX;

struct SourceFunction {
  std::string name;  // demangled, with its signature
  binary::SourceLine definition;
  bool external = false;
  bool inlined = false;  // a function's inlined copies and its real ones are counted apart
  bool folded = false;   // its time counts to its callers, and so do an inlined one's calls
  bool is_phase = false;
};

struct CallSite {
  FunctionId caller = kUnknownFunction;
  uint32_t offset = 0;  // from the real function's first instruction
  binary::SourceLine source;
  // Only where a function was inlined: which, and the like site of the inlined one that holds it.
  FunctionId inlined = kUnknownFunction;
  CallSiteId within = kNoCallSite;
  std::optional<Phase> phase;  // if that "function" is a phase; then so is the one that holds it
};

// A probed instruction, in terms that hold across modules and processes.
struct Probe {
  SiteKind kind = SiteKind::kExit;
  uint8_t batch_size = 1;  // these three are its function's
  bool is_quick = false;
  bool has_phases = false;
  FunctionId function = kUnknownFunction;
  FunctionId callee = kUnknownFunction;  // of a direct or external call
  CallSiteId call_site = kNoCallSite;    // of any call
  CallSiteId frame = kNoCallSite;        // of a call or a change of frame: the inlined function
  bool is_in_folded = false;             // so its lanes stay in the frame of some caller
  bool calls_folded = false;
};

// The functions and call sites of a whole profile. Copies of a function, whether the compiler made
// them or several modules and processes loaded them, are one function here.
class Code {
 public:
  Code();

  // Gives the probes in the order of table.sites.
  std::vector<Probe> add_module(const SiteTable& table, const binary::LineTable& lines);

  // Notes a function for apply_folding(), which comes after the last module.
  void fold(const std::string& symbol, bool inlined);
  void apply_folding();
  // After that.
  [[nodiscard]] Probe with_folding(Probe probe) const;

  [[nodiscard]] const SourceFunction& function(FunctionId id) const { return functions_[id]; }
  [[nodiscard]] const CallSite& call_site(CallSiteId id) const { return call_sites_[id]; }
  [[nodiscard]] size_t function_count() const { return functions_.size(); }
  [[nodiscard]] bool has_phases() const { return has_phases_; }

 private:
  FunctionId intern(SourceFunction function);
  std::vector<CallSiteId> add_frames(const SiteTable& table, const std::vector<FunctionId>& ids);

  std::deque<SourceFunction> functions_;  // a deque, since tables keep views of the names
  std::deque<CallSite> call_sites_;
  std::set<std::pair<std::string, bool>> folded_;  // by name, and whether inlined
  std::map<std::tuple<std::string, std::string, uint32_t>, FunctionId> function_ids_;
  std::map<std::pair<FunctionId, uint32_t>, CallSiteId> call_site_ids_;
  // By the real function, the frame that holds it, its own function, and the line of its call or
  // else the phase and its offset.
  std::map<std::tuple<FunctionId, CallSiteId, FunctionId, uint32_t, std::optional<Phase>>,
           CallSiteId>
      frame_ids_;
  bool has_phases_ = false;
};

// The probes of one module, by site number.
struct ModuleProbes {
  uint32_t first_site = 0;
  std::span<const Probe> probes;

  [[nodiscard]] const Probe* find(uint32_t site) const {
    return site - first_site < probes.size() ? &probes[site - first_site] : nullptr;
  }
};

// The probes of one process. Site numbers have gaps, where a module never ran.
class ProcessProbes {
 public:
  void add(uint32_t first_site, std::vector<Probe> probes);
  void apply_folding(const Code& code);

  // The only module that can hold this site; it may have no probes.
  [[nodiscard]] ModuleProbes module_near(uint32_t site) const;
  [[nodiscard]] const Probe* find(uint32_t site) const { return module_near(site).find(site); }
  [[nodiscard]] bool has_batches() const;
  [[nodiscard]] bool has_quick_probes() const;

 private:
  std::map<uint32_t, std::vector<Probe>> modules_;
};

}  // namespace warpglass::profile
