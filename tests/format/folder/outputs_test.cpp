// What every verb that writes a file does about the one that is there.
#include "format/folder/workplace.h"

namespace warpglass::test {
namespace {

class Outputs : public Workplace {
 protected:
  Outputs() {
    shell("cp -r $EXAMPLES/transport-ranks.wgp p.wgp; cp -r $EXAMPLES/transport.wgp t.wgp");
  }

  void expect_refusal(const std::string& command, const char* message) {
    const auto before = files_below(".");
    const Captured run = shell("warpglass " + command);
    EXPECT_NE(run.status.code, 0) << command;
    EXPECT_THAT(run.err, HasSubstr(message)) << command;
    EXPECT_TRUE(files_below(".") == before) << command;
  }

  const std::vector<std::string> writers_{
      "export p.wgp --format csv -o ", "export p.wgp --format perfetto -o ",
      "export t.wgp --format pprof -o ", "export p.wgp --format sqlite -o ", "view p.wgp -o "};
};

TEST_F(Outputs, NoneGoesOverAFileOfARecordingByAnyName) {
  shell("ln -s p.wgp/vm-4191.wgc link.html; ln t.wgp/*.wgs hard.html");
  for (const std::string& writer : writers_) {
    expect_refusal(writer + "link.html", "a file of a recording");
    expect_refusal(writer + "hard.html", "a file of a recording");
  }
  expect_refusal(writers_[0] + "p.wgp/vm-4191.wgc", "a file of a recording");
  expect_refusal(writers_[0] + "p.wgp/new.wgc", "only a recording's files");
  expect_refusal(writers_[0] + "/dev/fd/3 3<p.wgp/vm-4191.wgc", "a file of a recording");
  expect_refusal("instrument $NCU_CSV -o p.wgp/vm-4191.wgc", "a file of a recording");
  expect_refusal("share p.wgp -o t.wgp", "it exists");
  for (const std::string verb : {"report p.wgp", "diff p.wgp p.wgp", "export p.wgp --format csv"}) {
    expect_refusal(verb + " >>p.wgp/vm-4191.wgc", "a file of a recording");
  }
}

TEST_F(Outputs, NoneGoesOverItsInput) {
  shell("cp $NCU_CSV in.html; ln -s in.html link.html; mkdir rules; touch rules/mine.toml");
  for (const char* command :
       {"export in.html --format csv -o link.html", "view in.html -o ./in.html",
        "view p.wgp --baseline link.html -o in.html", "instrument in.html -o in.html",
        "report in.html >>in.html", "diff p.wgp in.html >>in.html", "inspect in.html >>in.html"}) {
    expect_refusal(command, "the input itself");
  }
  expect_refusal("export p.wgp --format csv --rules rules -o rules/mine.toml", "rule files");
}

TEST_F(Outputs, AReadOnlyOneIsRefusedEvenToRoot) {
  shell("echo mine > out.html; chmod 444 out.html; mkdir -m 555 out.d");
  for (const std::string& writer : writers_) expect_refusal(writer + "out.html", "read-only");
  expect_refusal("instrument $NCU_CSV -o out.html", "read-only");
  expect_refusal("export t.wgp --format hpctoolkit -o out.d", "read-only");
  shell("warpglass export t.wgp --format hpctoolkit --threads 0 -o run.d; chmod a-w run.d/meta.db");
  expect_refusal("export t.wgp --format hpctoolkit -o run.d", "meta.db: it is read-only");
}

TEST_F(Outputs, KeepTheirMode) {
  for (const std::string& writer : writers_) {
    for (const std::string mode : {"600", "664"}) {
      const std::string script =
          fmt::format(": > out.html; chmod {} out.html; warpglass {}out.html", mode, writer);
      EXPECT_EQ(shell(script + " && test -s out.html && stat -c %a out.html").out, mode + "\n")
          << writer;
    }
  }
  shell("chmod 600 out.html");
  const OutputFile file(folder_ / "out.html");
  EXPECT_EQ(fs::status(file.draft()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Outputs, ADashIsTheStandardOutputWhereThatCanWork) {
  for (const std::string& writer : writers_) {
    if (writer.find("sqlite") != std::string::npos) continue;
    const std::string script =
        fmt::format("warpglass {0}out.html && warpglass {0}- | cmp - out.html", writer);
    EXPECT_EQ(shell(script).status.code, 0) << writer;
  }
  for (const char* command :
       {"export p.wgp --format sqlite -o -", "export t.wgp --format hpctoolkit -o -",
        "record -o - -- $APP _exit", "explain -o - -- $APP _exit", "share p.wgp -o -"}) {
    expect_refusal(command, "cannot go to the standard output");
  }
  EXPECT_FALSE(fs::exists(folder_ / "-"));
}

}  // namespace
}  // namespace warpglass::test
