#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "instrument/probes/packed_probes.h"
#include "instrument/probes/simulated_warp.h"
#include "record/probe_sources.h"
#include "support/scratch_folder.h"
#include "support/tools.h"

namespace warpglass::test {
namespace {

// Writes random branches and loops, each as C++ text and as a function that does the same.
class ProgramWriter {
 public:
  using Variables = std::array<uint32_t, 3>;
  struct Expression {
    std::string text;
    std::function<uint32_t(const Variables&)> value;
  };
  struct Statement {
    std::string text;
    std::function<bool(Variables&)> run;  // false after a `break`
  };

  explicit ProgramWriter(unsigned seed) : random_(seed) {}

  // NOLINTNEXTLINE(misc-no-recursion): the depth bounds it
  Statement statements(unsigned depth, bool in_loop) {
    const Statement first = statement(depth, in_loop);
    const Statement second = statement(depth / 2, in_loop);
    return {first.text + second.text, [=](Variables& v) { return first.run(v) && second.run(v); }};
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion)
  Statement statement(unsigned depth, bool in_loop) {
    const Expression e = expression(2);
    const size_t target = random_() % 3;
    const size_t other = (target + 1) % 3;
    switch (depth == 0 ? random_() % 4 : 4 + random_() % 2) {
      case 0:
        return {fmt::format("{{ auto t = v{0}; v{0} = v{1}; v{1} = t; }}", target, other),
                [=](Variables& v) { return std::swap(v[target], v[other]), true; }};
      case 1:
        if (!in_loop) break;
        return {fmt::format("if ({} % 4 == 1) break;", e.text),
                [=](Variables& v) { return e.value(v) % 4 != 1; }};
      case 4: {
        const Statement yes = statements(depth - 1, in_loop);
        const Statement no = statement(depth / 2, in_loop);
        return {fmt::format("if ({} & 2) {{{}}} else {{{}}}", e.text, yes.text, no.text),
                [=](Variables& v) { return (e.value(v) & 2) != 0 ? yes.run(v) : no.run(v); }};
      }
      case 5: {
        const Statement body = statements(depth - 1, true);
        return {fmt::format("for (unsigned n = {} % 6; n > 0; --n) {{{}}}", e.text, body.text),
                [=](Variables& v) {
                  for (uint32_t n = e.value(v) % 6; n > 0 && body.run(v);) --n;
                  return true;
                }};
      }
    }
    return {fmt::format("v{} += {};", target, e.text),
            [=](Variables& v) { return v[target] += e.value(v), true; }};
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  Expression expression(unsigned depth) {
    if (depth == 0) {
      const size_t index = random_() % 4;
      if (index < 3)
        return {fmt::format("v{}", index), [=](const Variables& v) { return v[index]; }};
      const auto number = static_cast<uint32_t>(random_());
      return {fmt::format("{}U", number), [=](const Variables&) { return number; }};
    }
    using Operator = std::pair<const char*, uint32_t (*)(uint32_t, uint32_t)>;
    static constexpr std::array<Operator, 7> kOperators{
        {{"({} + {})", [](uint32_t a, uint32_t b) { return a + b; }},
         {"({} - {})", [](uint32_t a, uint32_t b) { return a - b; }},
         {"({} * {})", [](uint32_t a, uint32_t b) { return a * b; }},
         {"({} ^ {})", [](uint32_t a, uint32_t b) { return a ^ b; }},
         {"({} >> {} % 32)", [](uint32_t a, uint32_t b) { return a >> b % 32; }},
         {"min({}, {})", [](uint32_t a, uint32_t b) { return std::min(a, b); }},
         {"__umulhi({}, {})",
          [](uint32_t a, uint32_t b) { return static_cast<uint32_t>(uint64_t{a} * b >> 32); }}}};
    const Operator chosen = kOperators[random_() % kOperators.size()];
    const Expression left = expression(depth - 1);
    const Expression right = expression(0);
    return {fmt::format(fmt::runtime(chosen.first), left.text, right.text),
            [=](const Variables& v) { return chosen.second(left.value(v), right.value(v)); }};
  }

  std::mt19937 random_;
};

TEST(ProbeCompiler, RandomProgramsComputeWhatTheHostDoes) {
  REQUIRE_TOOL("nvdisasm");
  constexpr unsigned kPrograms = 40;
  const ScratchFolder folder;
  unsigned too_large = 0;
  for (unsigned seed = 0; seed < kPrograms; ++seed) {
    const auto program = ProgramWriter(seed).statements(1 + seed % 3, false);
    SCOPED_TRACE(program.text);
    write_file(folder / "random.cu",
               view_of("#include <warpglass/probe.cuh>\nusing namespace warpglass::probe;\n"
                       "Records<3> results{\"a, b, c\"};\nWARPGLASS_PROBE(kGlobalLoad, at) {\n"
                       "unsigned v0 = at.address(), v1 = at.address() >> 32, v2 = lane();\n" +
                       program.text + "\nresults.add(at, v0, v1, v2); }"));
    std::vector<instrument::ProbeFile> files;
    try {
      files = instrument::unpack_probes(record::compile_probes({folder / "random.cu"}));
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("registers at once"));
      ++too_large;
      continue;
    }
    SimulatedWarp::Lanes lanes;
    std::ranges::generate(lanes.addresses, std::mt19937_64(seed));
    SimulatedWarp warp(files.at(0));
    warp.run(instrument::where::kGlobalLoad, lanes);
    const auto records = warp.records("results");
    ASSERT_EQ(records.size(), 32);
    for (const std::vector<uint64_t>& record : records) {
      const auto lane = static_cast<uint32_t>(record[0] % 32);
      ProgramWriter::Variables expected{static_cast<uint32_t>(lanes.addresses[lane]),
                                        static_cast<uint32_t>(lanes.addresses[lane] >> 32), lane};
      program.run(expected);
      ASSERT_THAT(std::vector(record.begin() + 1, record.end()),
                  testing::ElementsAreArray(expected));
    }
  }
  EXPECT_LT(too_large, kPrograms / 4);
}

}  // namespace
}  // namespace warpglass::test
