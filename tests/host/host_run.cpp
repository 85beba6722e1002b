#include "host/host_run.h"

#include <unistd.h>

#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "base/names.h"

namespace warpglass::test {
namespace {

double stolen_since_boot_ns() {
  constexpr int kStealField = 9;
  std::ifstream totals("/proc/stat");
  std::string field = "0";
  for (int number = 1; number <= kStealField; ++number) totals >> field;
  return std::stod(field) * 1000 * kMs / sysconf(_SC_CLK_TCK);
}

}  // namespace

std::string built(const std::string& program) { return program_folder() / program; }

analysis::HostTimes HostProfile::at(const std::vector<std::string>& path_end) const {
  analysis::HostTimes sum;
  std::vector<std::string> path;
  for (const analysis::HostNode& node : host.tree.nodes) {
    path.resize(node.depth);
    path.push_back(without_signature(node.name));
    if (path.size() >= path_end.size() &&
        std::equal(path_end.rbegin(), path_end.rend(), path.rbegin())) {
      sum += node.total;
    }
  }
  return sum;
}

const analysis::HostThreadRow& HostProfile::thread(uint32_t id) const {
  for (const analysis::HostThreadRow& row : host.threads) {
    if (row.id == id) return row;
  }
  fail("there is no thread {}", id);
}

const analysis::LossRow* HostProfile::loss(std::string_view kind) const {
  for (const analysis::LossRow& row : report.losses()) {
    if (row.kind == kind) return &row;
  }
  return nullptr;
}

bool HostProfile::has_samples() const { return loss("host_samples_unavailable") == nullptr; }

std::string HostProfile::text() const {
  return run_captured({{built("warpglass"), "report", report.profile.path}}).out;
}

HostRun::HostRun(const std::vector<std::string>& rest, std::vector<std::string> before) {
  before.insert(before.end(), {built("warpglass"), "record", "--cpu", "-o", path});
  before.insert(before.end(), rest.begin(), rest.end());
  const double stolen_before_ns = stolen_since_boot_ns();
  output = run_captured({before});
  stolen_ns = stolen_since_boot_ns() - stolen_before_ns;
}

double HostRun::said(const std::string& name) const {
  const size_t at = ("\n" + output.out).find("\n" + name + " ");
  if (at == std::string::npos) fail("the program did not print {}: {}", name, output.err);
  return std::stod(output.out.substr(at + name.size()));
}

}  // namespace warpglass::test
