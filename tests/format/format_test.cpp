#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "base/names.h"
#include "format/events.h"
#include "format/records.h"
#include "format/settings.h"

namespace warpglass::format {
namespace {

EventBlock random_block(std::mt19937_64& random) {
  const auto word = [&] { return static_cast<uint32_t>(random() >> (32 + random() % 32)); };
  EventBlock block{word(), word()};
  const unsigned step_bits = random() % 11;
  for (auto runs = random() % 20; runs > 0; --runs) {
    WarpRun run{word(), static_cast<uint32_t>(1 + random() % 200)};
    if (random() % 2 == 0) run.start = {word(), word(), word(), word()};
    block.runs.push_back(run);
    for (uint32_t i = 0; i < run.events; ++i) {
      // In no order, since a clock may be set back.
      const uint64_t time_ns = (uint64_t{1} << 60) + 7 + (uint64_t{word()} << step_bits);
      block.events.push_back({time_ns, word(), word()});
    }
  }
  return block;
}

TEST(EventBlocks, ComeBackAsTheyWere) {
  std::mt19937_64 random(1);
  EventBlock decoded;
  for (int round = 0; round < 200; ++round) {
    const EventBlock block = random_block(random);
    decode_events(encode(block), decoded);
    ASSERT_TRUE(decoded == block) << "round " << round;
  }
}

// More masks come back than a run's list holds, and the encoder changes how it compresses.
TEST(EventBlocks, OfALongTraceComeBackAsTheyWere) {
  std::mt19937 random(2);
  std::vector<uint32_t> masks{0, UINT32_MAX, 1, 0x100};
  while (masks.size() < 40) masks.push_back(random());
  EventEncoder encoder(0, 0);
  EventBlock decoded;
  for (uint64_t round = 0; round < 80; ++round) {
    std::vector<Event> events;
    for (uint32_t i = 0; i < 3000; ++i) {
      const size_t choice = round < 40 ? random() % (1 + round) : i % 23;
      events.push_back({(round << 20) + uint64_t{32} * i, 1 + i % 5, masks[choice]});
    }
    ASSERT_TRUE(encoder.add({0, 3000}, events));
    decode_events(encoder.finish(), decoded);
    ASSERT_TRUE(decoded.events == events) << "round " << round;
  }
}

// The collector writes its last events there, after the main thread's own variables are gone.
TEST(EventBlocks, CanBeEncodedInAnExitHandler) {
  static const auto encode_some = [](uint32_t count) {
    EventBlock block{.runs = {{0, count}}};
    for (uint32_t i = 0; i < count; ++i) block.events.push_back({i, i, i});
    return encode(block).size();
  };
  const auto encode_before_and_at_exit = [] {
    encode_some(1000);
    std::atexit([] { _exit(encode_some(100'000) > 0 ? 7 : 1); });
    std::exit(0);
  };
  EXPECT_EXIT(encode_before_and_at_exit(), testing::ExitedWithCode(7), "");
}

TEST(EventBlocks, ThatAreCutOffAreRefused) {
  std::mt19937_64 random(2);
  const Bytes payload = encode(random_block(random));
  EventBlock decoded;
  for (size_t size = 0; size < payload.size(); size += 1 + size / 16) {
    EXPECT_THROW(decode_events(slice(payload, 0, size), decoded), Error) << size;
  }
}

TEST(Records, ComeBackAsTheyWereAndMayGainFields) {
  const auto longer = [](Bytes payload) {
    payload.push_back(1);
    return payload;
  };
  const Process process{"1.2", "höst", 77, {"./a b", "", "="}, {"k.*", 1, 2, 3}};
  EXPECT_EQ(decode_process(longer(encode(process))), process);
  const Context context{3, "GPU", 90, 2, {280, 391}, 40, {400, 450}, 29};
  EXPECT_EQ(decode_context(longer(encode(context))), context);
  const Module module{{9,
                       {{"k", FunctionKind::kKernel, 4, 0}, {"free", FunctionKind::kExternal}},
                       {{SiteKind::kKernelEntry, 0, 0}, {SiteKind::kExternalCall, 0, 32, 1}}},
                      {1, 2, 3}};
  EXPECT_EQ(decode_module(longer(encode(module))), module);
  Bytes shorter = encode(module);
  shorter.pop_back();  // without phases
  EXPECT_EQ(decode_module(shorter), module);
  for (const char* without : {"kinds of probes", "batch sizes"}) {
    shorter.resize(shorter.size() - module.sites.functions.size());
    EXPECT_EQ(decode_module(shorter), module) << without;
  }
  shorter.pop_back();  // and without frames
  EXPECT_EQ(decode_module(shorter), module);
  const Loss loss{Loss::Kind::kRecordsUnread, "GPU", "a fault"};
  EXPECT_EQ(decode_loss(longer(encode(loss))), loss);
}

TEST(Names, LoseTheCompilersMarks) {
  EXPECT_EQ(demangle("$_Z6kernelPj$_Z3fibj"), "fib(unsigned int)");
  EXPECT_EQ(demangle("MAIN__$_omp_fn$1"), "MAIN__._omp_fn.1");
  EXPECT_EQ(demangle("_Z2swjPj$12"), "sw(unsigned int, unsigned int*)");
  EXPECT_EQ(demangle("$__internal_0_$__cuda_sm20_div_u64"), "__cuda_sm20_div_u64");
  EXPECT_EQ(demangle("_ZN13_INTERNAL_a_b4stepEv"), "step()");
  EXPECT_EQ(demangle("$kernel$__main___$_helper"), "__main__.helper");
  EXPECT_EQ(demangle("_Znot valid"), "_Znot valid");
  EXPECT_EQ(without_signature("unsigned int ns::f<int, (E)1>(void (*)(int))"), "ns::f<int, (E)1>");
  EXPECT_EQ(without_signature("(anonymous namespace)::f(int)"), "(anonymous namespace)::f");
  EXPECT_EQ(without_signature("Task::operator()(int) const"), "Task::operator()");
  EXPECT_EQ(without_signature("(driver function)"), "(driver function)");
}

TEST(KernelFilters, SearchTheNameWithoutItsParameters) {
  const auto selects = [](const char* pattern) {
    return format::KernelFilter(pattern).selects("_ZN2ns5trackEP8Particle");
  };
  for (const char* pattern :
       {"", "rack", "^ns::track$", "a|b", "ns::track(Particle*)", "_ZN2ns5trackEP8Particle"}) {
    EXPECT_TRUE(selects(pattern)) << pattern;
  }
  for (const char* pattern : {"Particle", "^track", "Track"}) EXPECT_FALSE(selects(pattern));
}

}  // namespace
}  // namespace warpglass::format
