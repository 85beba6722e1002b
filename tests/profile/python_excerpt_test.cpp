#include "profile/source/python_excerpt.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace warpglass::test {
namespace {

using profile::python_excerpt;

// A script, and for each of its lines the functions around it, from the outermost.
class RandomScript {
 public:
  explicit RandomScript(uint32_t seed) : random_(seed) { add_block(""); }

  std::vector<std::string> lines;
  std::vector<std::vector<size_t>> functions;

 private:
  // "\n" starts a line at the margin, and "\t" at the statement's indentation.
  void add(const std::string& indent, std::string_view statement) {
    lines.push_back(indent);
    for (const char c : statement) {
      if (c == '\n' || c == '\t') {
        lines.push_back(c == '\t' ? indent : "");
      } else {
        lines.back() += c;
      }
    }
    functions.resize(lines.size(), open_);
  }

  void add_block(const std::string& indent) {
    constexpr std::array kStatements{"x = 1  # (it's open",     "x = f(1,\n2)",
                                     "x = '''\ndef no():\n'''", "x = \"\"\"a\\\"\"\"\n\"\"\"",
                                     "x = 1 + \\\n2",           "x = '(\\'' + \"#[\"",
                                     "x = 'a\\\ndef no(): b'",  "x = r'\\\\'",
                                     "define = [\n# ]\n\n]",    "x = (a\t@ b)"};
    const std::string deeper = indent + (random_() % 2 == 0 ? "    " : " ");
    for (uint32_t left = 1 + random_() % 3; left > 0; --left) {
      if (random_() % 4 == 0) add("", random_() % 2 == 0 ? "" : "# def no(:");
      const uint32_t kind = indent.size() > 8 ? 0 : random_() % 4;
      if (kind < 2) {
        add(indent, kStatements[random_() % kStatements.size()]);
      } else if (kind == 2) {
        add(indent, "class C:");
        add_block(deeper);
      } else {
        open_.push_back(lines.size());
        if (random_() % 2 == 0) add(indent, "@tune(\n1)\t# why\t@jit");
        add(indent, random_() % 2 == 0 ? "def f(\n a,\n):" : "async  def f():");
        add_block(deeper);
        open_.pop_back();
      }
    }
  }

  std::mt19937 random_;
  std::vector<size_t> open_;
};

TEST(PythonExcerpt, IsTheInnermostFunctionAroundALineAtItsOwnNumbers) {
  for (uint32_t seed = 0; seed < 400; ++seed) {
    const RandomScript script(seed);
    std::string text;
    for (const std::string& line : script.lines) text += line + (seed % 2 == 0 ? "\n" : "\r\n");
    for (uint32_t at = 0; at < script.lines.size(); ++at) {
      const std::vector<size_t>& around = script.functions[at];
      std::string expected;
      for (size_t other = 0; other < script.lines.size(); ++other) {
        const bool is_kept = around.empty()
                                 ? other == at
                                 : std::ranges::count(script.functions[other], around.back()) != 0;
        expected += (is_kept ? script.lines[other] : "") + "\n";
      }
      ASSERT_EQ(python_excerpt(text, {at + 1}), expected) << seed << " line " << at + 1;
    }
  }
}

TEST(PythonExcerpt, OfTextThatCannotBeFollowedHasOnlyTheNamedLines) {
  EXPECT_EQ(python_excerpt("def f():\n  g(\nkey = 1\n", {2, 9}), "\n  g(\n\n");
  EXPECT_EQ(python_excerpt("def f():\n  '''\nkey = 1", {1}), "def f():\n\n");
  EXPECT_EQ(python_excerpt("def f(): pass\rkey = 1", {1}), "def f(): pass\n");
}

TEST(PythonExcerpt, OfAnyBytesKeepsTheNumberOfLines) {
  const std::array pieces{"def ", "async ", "@", "\n", "\n ", "'",   "'''",
                          "\\",   "(",      ")", "#",  "\f",  "\xff"};
  for (uint32_t seed = 0; seed < 5000; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (uint32_t left = random() % 20; left > 0; --left) text += pieces[random() % pieces.size()];
    const std::string excerpt = python_excerpt(text, {0, seed % 6});
    ASSERT_EQ(std::ranges::count(excerpt, '\n'), std::ranges::count(text, '\n')) << seed;
  }
}

TEST(PythonExcerpt, KnowsAScriptWithoutAnExtension) {
  EXPECT_TRUE(profile::is_python("/bin/train", "import triton\ndef kernel():\n  pass"));
  EXPECT_FALSE(profile::is_python("k.inl", "#define def\nint default_size;"));
  EXPECT_FALSE(profile::is_python("k.cu", "auto script = R\"(\ndef f(): pass)\";"));
}

}  // namespace
}  // namespace warpglass::test
