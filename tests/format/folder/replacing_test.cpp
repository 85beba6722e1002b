// What `record` and `explain` do to the profile that has their name, with the real collector.
#include <csignal>

#include "format/folder/workplace.h"

namespace warpglass::test {
namespace {

class Replacing : public Workplace {
 protected:
  void copy_earlier() { shell("rm -rf ./*; cp -r $EXAMPLES/transport-ranks.wgp run.wgp"); }

  std::string report(const std::string& profile) {
    return shell("warpglass report " + profile).out;
  }

  // Its processes' ids, as a reader finds them.
  std::string processes(const std::string& profile) {
    return shell("warpglass export --format csv --table processes " + profile).out;
  }

  // The profile that a run's messages say it recorded into.
  static std::string place_told(const std::string& messages) {
    const size_t end = messages.find(".wgp (");
    const size_t start = messages.rfind(' ', end) + 1;
    return end == std::string::npos ? "nowhere" : messages.substr(start, end - start) + ".wgp";
  }
};

TEST_F(Replacing, ARunThatMeasuresNothingLeavesTheEarlierProfileAndSaysWhy) {
  copy_earlier();
  const auto earlier = files_below("run.wgp");
  const std::vector<std::pair<std::string, const char*>> runs{
      {"record --timeline -- $APP cupti_stops", "administrators"},
      {"record --calls -- $APP cupti_stops", "administrators"},
      {"record --counters -- $APP cupti_stops", "administrators"},
      {"record --samples -- $APP cupti_stops", "administrators"},
      {"explain -- $APP cupti_stops", "administrators"},
      {"record --calls -- $APP init", "launched no kernel"},
      {"record -- true", "nothing was recorded"},
      // As on a full disk, the file can be made and not written.
      {R"(record -- sh -c 'trap "" XFSZ; ulimit -f 0; $APP _exit' 2>&1 | cat >&2)",
       "cannot write"}};
  for (const auto& [command, cause] : runs) {
    const Captured run = shell("warpglass " + command);
    EXPECT_THAT(run.err, AllOf(HasSubstr(cause), HasSubstr("run.wgp still holds the earlier run"),
                               Not(HasSubstr("Recorded"))))
        << command;
    EXPECT_EQ(run.out, "") << command;
    EXPECT_EQ(files_below("run.wgp"), earlier) << command;
    EXPECT_EQ(shell("ls -d run* run.wgp/*/").out, "run.wgp\n") << command;
  }
}

TEST_F(Replacing, ARunOfTheHostAloneIsKeptBesideAProfileOfTheGpu) {
  copy_earlier();
  const auto earlier = files_below("run.wgp");
  const Captured run = shell("warpglass record --cpu -- sleep 0.1; echo -n run-*.wgp");
  EXPECT_THAT(run.err, HasSubstr("this one is in " + run.out));
  EXPECT_EQ(files_below("run.wgp"), earlier);
  EXPECT_THAT(report(run.out), HasSubstr("only its host side"));
}

TEST_F(Replacing, WhatAKilledRecordHadRecordedIsFoundFromTheName) {
  const std::string killed = R"(warpglass record -- sh -c '$APP _exit killed; kill -9 $PPID')";
  shell(killed);
  EXPECT_THAT(report("run.wgp"), AllOf(HasSubstr("_exit killed"), HasSubstr("last step")));

  copy_earlier();
  const std::string earlier = processes("run.wgp");
  shell(killed);
  EXPECT_EQ(processes("run.wgp"), earlier);
  const std::string unfinished = shell("echo -n run.wgp/unfinished-*").out;
  EXPECT_THAT(report("run.wgp"), HasSubstr(unfinished));
  // A later run gets the name, and leaves it alone.
  EXPECT_THAT(shell("warpglass record -- $APP _exit later").err,
              AllOf(HasSubstr(" in run.wgp ("), HasSubstr(unfinished)));
  EXPECT_THAT(report(unfinished), AllOf(HasSubstr("_exit killed"), HasSubstr("last step")));
}

TEST_F(Replacing, AKillAtAnyStepLeavesOneWholeRunAtTheNameAndLosesNoOther) {
  const std::string record =
      R"( warpglass record -- sh -c 'cp $EXAMPLES/../../tests/analysis/timeline/srun.wgp/* $WARPGLASS_PROFILE; touch ran')";
  const std::string newer = processes("$EXAMPLES/../../tests/analysis/timeline/srun.wgp");
  const std::string earlier = processes("$EXAMPLES/transport-ranks.wgp");
  ASSERT_NE(newer, earlier);
  for (const std::string job : {"", "PMI_SIZE=2 PMI_RANK=0"}) {
    std::map<std::string, int> found_at_name;
    for (int step = 1, status = -1; status != 0; ++step) {
      SCOPED_TRACE(job + " step " + std::to_string(step));
      copy_earlier();
      status =
          shell(fmt::format("{} LD_PRELOAD=$KILLER KILL_AT_STEP={}{}; exit $?", job, step, record))
              .status.code;
      ASSERT_THAT(status, testing::AnyOf(0, 128 + SIGKILL));
      const std::string at_name = processes("run.wgp");
      ++found_at_name[at_name];
      if (at_name == earlier && fs::exists(folder_ / "ran")) {
        EXPECT_EQ(processes("run.wgp/unfinished-*"), newer);
      }
      // And the name is not stuck.
      shell("warpglass record -- sh -c 'cp $EXAMPLES/transport-ranks.wgp/* $WARPGLASS_PROFILE'");
      EXPECT_EQ(processes("run.wgp"), earlier);
    }
    EXPECT_EQ(found_at_name.size(), 2U);
    EXPECT_GT(found_at_name[earlier], 3);
    EXPECT_GT(found_at_name[newer], 8) << "four files go and four come";
  }
}

TEST_F(Replacing, RunsThatOverlapEachGetAndNameAProfileOfTheirOwn) {
  for (const std::string verb : {"record", "explain"}) {
    copy_earlier();
    shell("for me in a b; do warpglass " + verb + R"( -- bash -c '
        touch $0.started; wait_for a.started; wait_for b.started; cp $APP $0; ./$0 _exit' $me \
        >$me.out 2>$me.err & done; wait)");
    std::set<std::string> places;
    for (const std::string me : {"a", "b"}) {
      const std::string place = place_told(shell("cat " + me + ".err").out);
      places.insert(place);
      EXPECT_THAT(report(place), HasSubstr(" of ./" + me + " _exit")) << verb;
      EXPECT_EQ(files_below(place).size(), 1U) << verb;
      if (verb == "explain") {
        EXPECT_THAT(shell("cat " + me + ".out").out, HasSubstr(" " + place));
      }
    }
    EXPECT_THAT(places, ElementsAre(testing::StartsWith("run-"), "run.wgp")) << verb;
  }
}

TEST_F(Replacing, TwoJobsInOneFolderKeepTheirOwnRanks) {
  for (const std::string job : {"SLURM_JOB_ID=$job SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=2",
                                "SLURM_JOB_ID=7 PMI_JOBID=7.$job PMI_RANK=$rank PMI_SIZE=2",
                                "MASTER_PORT=2950$job RANK=$rank WORLD_SIZE=2",
                                "TORCHELASTIC_ERROR_FILE=/$job/$rank/error.json RANK=$rank "
                                "WORLD_SIZE=2 LOCAL_WORLD_SIZE=2"}) {
    copy_earlier();
    // In this order, a rank that could not tell the jobs apart would join the wrong one.
    shell("for each in 1,0 2,1 2,0 1,1; do job=${each%,*} rank=${each#*,}; " + job +
          R"( warpglass record -- bash -c 'touch $1; wait_for 1,1; $APP _exit $0' job$job $each \
          2>>$job.err & wait_for $each; done; wait)");
    for (const std::string me : {"1", "2"}) {
      const auto files = files_below(place_told(shell("cat " + me + ".err").out));
      EXPECT_EQ(files.size(), 2U) << job;
      for (const auto& [name, bytes] : files) {
        shell("rm -rf one; mkdir one; cp run*/" + name + " one");
        EXPECT_THAT(report("one"), HasSubstr("job" + me)) << job;
      }
    }
  }
}

// MPICH's daemon gives each rank a socket, and has the address of its mpiexec as an argument.
TEST_F(Replacing, TwoJobsOfMpichAreToldApartByTheirDaemons) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not on PATH";
  shell(R"(cat > daemon.py <<END
import os, socket, subprocess
ours, theirs = socket.socketpair()
subprocess.run(["warpglass", "record", "--", os.environ["APP"], "_exit"], pass_fds=[theirs.fileno()],
               env={**os.environ, "PMI_FD": str(theirs.fileno()), "PMI_SIZE": "2"})
END)");
  const auto files_after_rank = [&](const std::string& rank, const std::string& port) {
    shell("PMI_RANK=" + rank + " python3 daemon.py --control-port host:" + port);
    return files_below("run.wgp").size();
  };
  EXPECT_EQ(files_after_rank("0", "1"), 1U);
  EXPECT_EQ(files_after_rank("1", "2"), 1U);
  EXPECT_EQ(files_after_rank("0", "2"), 2U);
}

TEST_F(Replacing, AProcessThatOutlivesRecordStillRecords) {
  shell(R"(warpglass record -- bash -c '(wait_for ended; $APP _exit late; touch done) &'
           touch ended; wait_for done)");
  EXPECT_THAT(report("run.wgp"), HasSubstr("_exit late"));
}

TEST_F(Replacing, AProfileThatTheFirstReleaseSetAsideStaysAndIsNamed) {
  shell("mkdir run.wgp; cp -r $EXAMPLES/transport.wgp run.wgp/.earlier");
  const auto earlier = files_below("run.wgp/.earlier");
  EXPECT_THAT(report("run.wgp"), HasSubstr("track_particles"));
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(shell("warpglass record -- $APP _exit").err, HasSubstr("run.wgp/.earlier"));
  }
  EXPECT_EQ(files_below("run.wgp/.earlier"), earlier);
}

TEST_F(Replacing, RefusesWhatItDidNotWriteOrMayNot) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"echo weights > run.wgp/layer1.wgt", "other files, such as layer1.wgt"},
      {"echo weights > run.wgp/layer1.wgc", "other files, such as layer1.wgc"},
      {"ln -s $EXAMPLES/timeline.wgp/*.wgc run.wgp/link.wgc", "other files, such as link.wgc"},
      {"chmod a-w run.wgp", "it is read-only"},
      {"chmod a-w run.wgp/*", ".wgc is read-only"}};
  for (const auto& [change, message] : cases) {
    copy_earlier();
    shell(change);
    const auto before = files_below(".");
    const Captured run = shell("warpglass record -- sh -c 'echo ran; $APP _exit'");
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_EQ(run.out, "");
    EXPECT_EQ(files_below("."), before) << change;
    shell("chmod -R u+w .");
  }
}

TEST_F(Replacing, SparesWhatCameIntoTheFolderDuringTheRun) {
  copy_earlier();
  const Captured run = shell("warpglass record -- sh -c 'echo w > run.wgp/1.wgc; $APP _exit'");
  EXPECT_EQ(shell("cat run.wgp/1.wgc").out, "w\n");
  EXPECT_THAT(report(place_told(run.err)), HasSubstr("last step"));
}

TEST_F(Replacing, KeepsTheModesAndShowsTheNewRunToNoMoreUsers) {
  copy_earlier();
  EXPECT_EQ(shell(R"(chmod 751 run.wgp; chmod 640 run.wgp/*
                     warpglass record -- sh -c 'stat -c %a $WARPGLASS_PROFILE; $APP _exit'
                     stat -c %a run.wgp run.wgp/*)")
                .out,
            "750\n751\n640\n");
}

TEST_F(Replacing, DropsASummaryWhateverItsContentsAndMode) {
  copy_earlier();
  EXPECT_EQ(shell(R"(chmod 644 run.wgp/*; echo damaged > run.wgp/a.wgr; chmod 600 run.wgp/a.wgr
                     warpglass record -- $APP _exit; stat -c %a run.wgp/*)")
                .out,
            "644\n");
}

}  // namespace
}  // namespace warpglass::test
