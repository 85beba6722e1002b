// What real recordings of Python give is tested in tests/python.
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <random>

#include "analysis/python/operator_costs.h"
#include "analysis/tables.h"
#include "format/chunk_file.h"
#include "profile/python/python_stacks.h"
#include "support/scratch_folder.h"

namespace warpglass::analysis::python {
namespace {

TEST(OperatorCosts, ProductsCountEachTermTwiceAndEachTensorOnce) {
  const auto cost = [](const char* op, std::string_view inputs) {
    const Cost found = product_cost(op, parse_inputs(inputs)).value_or(Cost{});
    return std::pair(found.flops, found.bytes);
  };
  EXPECT_EQ(cost("aten::addmm", "f32[5], f32[2,3], f32[3,5]"),
            std::pair(60.0, 4.0 * (6 + 15 + 10)));
  EXPECT_EQ(cost("aten::bmm", "bf16[7,2,3], bf16[7,3,5]"), std::pair(420.0, 14.0 * (6 + 15 + 10)));
  EXPECT_EQ(cost("aten::_scaled_mm", "f8e4m3fn[2,3], f8e4m3fn[3,5], f32[]"), std::pair(60.0, 41.0));
  EXPECT_EQ(cost("aten::mv", "f64[2,3], f64[3]"), std::pair(12.0, 88.0));
  EXPECT_EQ(cost("aten::mul", "f32[2,3], f32[2,3]").first, 0);
  EXPECT_EQ(cost("aten::mm", "f32[2,0], f32[0,3]").first, 0);
}

TEST(OperatorCosts, InputsAreReadAsTheyWereWrittenAndDamageGivesFiniteCosts) {
  std::mt19937 random(20);
  for (int round = 0; round < 5000; ++round) {
    std::vector<std::vector<uint64_t>> shapes(random() % 5);
    std::string text = "true";
    for (auto& shape : shapes) {
      shape.resize(random() % 5);
      for (uint64_t& size : shape) size = random() % 100;
      text += fmt::format(", bf16[{}]", fmt::join(shape, ","));
    }
    const Inputs inputs = parse_inputs(text);
    ASSERT_EQ(inputs.tensors.size(), shapes.size());
    for (size_t at = 0; at < shapes.size(); ++at) ASSERT_EQ(inputs.tensors[at].sizes, shapes[at]);
    text[random() % text.size()] = "[],0 -x"[random() % 7];
    for (const auto& cost : {product_cost("aten::bmm", parse_inputs(text)),
                             attention_cost("x_backward", parse_inputs(text))})
      ASSERT_TRUE(!cost || std::isfinite(cost->flops + cost->bytes)) << text;
  }
}

TEST(PythonStacks, ModelsAreTheUsersWhereverTheyLieAndFrameworksAreNot) {
  using profile::python::is_framework_file;
  for (const char* own : {"train.py", "/e/lib/python3.12/site-packages/transformers/a.py",
                          "/src/torch/net.py", "<ipython-input-3-ab>"})
    EXPECT_FALSE(is_framework_file(own)) << own;
  for (const char* other : {"/usr/lib/python3/dist-packages/torch/nn/functional.py",
                            "/e/lib/python3.10/queue.py", "<frozen runpy>"})
    EXPECT_TRUE(is_framework_file(other)) << other;
}

TEST(PythonStacks, AnyDamageToTheirChunksLeavesEveryTableReadable) {
  const auto file =
      format::list_chunk_files(PROJECT_FOLDER "/tests/python/recordings/compiled.wgp").at(0);
  std::mt19937 random(20);
  size_t refused = 0;
  for (int round = 0; round < 150; ++round) {
    const test::ScratchFolder folder;
    {
      format::ChunkReader reader(file);
      format::ChunkWriter writer(folder.path() / file.filename());
      while (const auto header = reader.next()) {
        Bytes payload = reader.payload();
        for (int edit = 0; header->type == format::ChunkType::kPython && edit < 3; ++edit)
          payload[random() % payload.size()] = random();
        writer.write(header->type, payload, header->times);
      }
    }
    const Report report(folder.path());
    refused += report.profile.processes.at(0).damaged_chunks != 0 ? 1 : 0;
    for (const Table& table : report_tables(report)) table.for_each_row([](auto) {});
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(0U), testing::Lt(150U)));
}

}  // namespace
}  // namespace warpglass::analysis::python
