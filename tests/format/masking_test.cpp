#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <random>

#include "format/masked_command.h"

namespace warpglass::test {
namespace {

using Arguments = std::vector<std::string>;

std::string masked_line(const Arguments& arguments) {
  return fmt::to_string(fmt::join(format::masked_command(arguments), " "));
}

TEST(Masking, HidesSecretsByTheirNameOrShape) {
  const std::string random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7";
  const std::vector<std::pair<Arguments, const char*>> cases{
      {{"--token=SECRET", "--steps=3"}, "--token=*** --steps=3"},
      {{"--password", "two words", "data"}, "--password *** data"},
      {{"--hf_token", "-starts-with-a-dash"}, "--hf_token ***"},
      {{"--pin-key", "1234"}, "--pin-key ***"},
      {{"--api-keys", "a,b"}, "--api-keys ***"},
      {{"+wandb.apiKey=x", "AWS_SECRET_ACCESS_KEY=y/z"},
       "+wandb.apiKey=*** AWS_SECRET_ACCESS_KEY=***"},
      {{"-Ddb.pwd=a b"}, "-Ddb.pwd=***"},
      {{"HUB.API_KEY", "x"}, "HUB.API_KEY ***"},
      {{"--config", R"({"lr": 1, "client_secret": "x"})"},
       R"(--config {"lr": 1, "client_secret":***)"},
      {{"-H", "Authorization: Bearer x"}, "-H Authorization:***"},
      {{"-c", "run(steps=3, token = 'x')"}, "-c run(steps=3, token =***"},
      {{"worker --rank 1 --auth x"}, "worker --rank 1 --auth ***"},
      {{"--db=postgres://me:p/w@d@host/db"}, "--db=postgres://***@host/db"},
      {{"https://x@host/repo.git"}, "https://***@host/repo.git"},
      {{"https://host/f?v=1&sig=x"}, "https://host/f?v=1&sig=***"},
      {{"login", "hf_" + random}, "login hf_***"},
      {{"--model=sk-abc-def_ghi-jkl-mno"}, "--model=***"},
      {{"-----BEGIN RSA PRIVATE KEY-----\nx"}, "***"}};
  for (const auto& [arguments, masked] : cases) EXPECT_EQ(masked_line(arguments), masked);
}

TEST(Masking, LeavesOrdinaryArguments) {
  const Arguments ordinary{"/home/pat/bin/keygen",
                           "--tokenizer",
                           "gpt2",
                           "--max-tokens=512",
                           "--pad-token-id",
                           "0",
                           "--num-key-value-heads",
                           "8",
                           "--use-auth-token",
                           "--steps",
                           "3",
                           "--passes=10",
                           "--author=me",
                           "https://host/model@main",
                           "tcp://10.0.0.1:29500",
                           "--kernel=MatrixMultiplyBenchmark",
                           "token.txt",
                           "in.dat",
                           "",
                           "grüße"};
  EXPECT_EQ(format::masked_command(ordinary), ordinary);
}

TEST(Masking, HidesANamedSecretAmongAnyOtherTextAndIsStable) {
  const Arguments pieces{"--", "-", "=",   ":", " ", "://", "@",  "/",    "\"",
                         "'",  "a", "Key", "7", ".", "***", "\\", "\xff", "sk-"};
  for (uint32_t seed = 0; seed < 5000; ++seed) {
    std::mt19937 random(seed);
    const auto noise = [&] {
      std::string text;
      for (uint32_t left = random() % 12; left > 0; --left)
        text += pieces[random() % pieces.size()];
      return text;
    };
    const Arguments command{noise(), noise() + " --token=" + noise() + "HIDDEN" + noise(),
                            "--password", "HIDDEN" + noise(), noise()};
    const Arguments masked = format::masked_command(command);
    ASSERT_EQ(masked.size(), command.size());
    ASSERT_THAT(masked_line(command), testing::Not(testing::HasSubstr("HIDDEN"))) << seed;
    ASSERT_EQ(format::masked_command(masked), masked) << seed;
  }
}

}  // namespace
}  // namespace warpglass::test
