// Nsight Compute's CSV, as it and spreadsheets write it.
#include <random>

#include "profile/ncu/csv_records.h"
#include "profile/ncu/written_numbers.h"
#include "rules/helpers.h"

namespace warpglass::test {
namespace {

using profile::NcuImport;

std::optional<double> metric_of(const NcuImport& import, size_t launch, const char* metric) {
  return import.measurements.launches.at(launch).metrics.find(metric);
}

TEST(NcuCsv, BothPagesGiveTheSameLaunchesInBaseUnits) {
  for (const char* page : {"ncu-raw.csv", "ncu-details.csv"}) {
    SCOPED_TRACE(page);
    const NcuImport import = imported(text_of_file(fixture(page))).value();
    EXPECT_THAT(import.notes, IsEmpty());
    ASSERT_EQ(import.measurements.launches.size(), 3U);
    const profile::MeasuredLaunch& copy = import.measurements.launches[0];
    EXPECT_EQ(copy.kernel, "k_copy");
    EXPECT_THAT(copy.grid, ElementsAre(131072, 1, 1));
    EXPECT_EQ(copy.arch, 90U);
    EXPECT_NEAR(*metric_of(import, 0, "gpu__time_duration.sum"), 347740, 10);
    EXPECT_NEAR(*metric_of(import, 0, "dram__bytes.sum.per_second"), 3.03e12, 1e10);
    EXPECT_NEAR(*metric_of(import, 2, "dram__bytes.sum.per_second"), 465.5e9, 1e9);
    EXPECT_EQ(metric_of(import, 2, "smsp__inst_executed.sum"), 598493);
    EXPECT_EQ(metric_of(import, 2, "launch__thread_count"), 4224);
  }
}

TEST(NcuCsv, ScalesUnits) {
  for (const auto& [unit, scale] :
       std::vector<std::pair<const char*, double>>{{"", 1},
                                                   {"thread", 1},
                                                   {"pass", 1},
                                                   {"msecond", 1e6},
                                                   {"s", 1e9},
                                                   {"Kbyte/block", 1e3},
                                                   {"Ghz", 1e9},
                                                   {"cycle/usecond", 1e6},
                                                   {"Tbyte/s", 1e12},
                                                   {"%/Kbyte", 1e-3}}) {
    EXPECT_DOUBLE_EQ(profile::unit_scale(unit), scale) << unit;
  }
}

TEST(NcuCsv, NeverGuessesANumberSilently) {
  const auto with = [](const std::string& other) {
    return imported("ID;Kernel Name;a__b.sum;c__d.sum\n;;inst;inst\n0;k;1,234;" + other).value();
  };
  EXPECT_EQ(metric_of(with("0,5"), 0, "a__b.sum"), 1.234);
  EXPECT_EQ(metric_of(with("0.5"), 0, "a__b.sum"), 1234);
  EXPECT_THAT(with("0.5").notes, IsEmpty());
  EXPECT_EQ(metric_of(with("5"), 0, "a__b.sum"), std::nullopt);
  EXPECT_THAT(with("5").notes, ElementsAre(HasSubstr("\"1,234\" for a__b.sum on line 3")));
  EXPECT_THAT(with("0.5\n1;k;0,5;1").notes, ElementsAre(HasSubstr("both conventions")));
  EXPECT_THAT(with("0.5\n1;k;n/a;2.Feb").notes, ElementsAre(HasSubstr("\"2.Feb\" for c__d.sum")));

  const NcuImport own = imported("ID,Kernel Name,a__b.sum\n0,k,\"1,234\"").value();
  EXPECT_EQ(metric_of(own, 0, "a__b.sum"), 1234);
  EXPECT_THAT(own.notes, ElementsAre(HasSubstr("taken to mark thousands")));

  const NcuImport bare = imported("ID,Kernel Name,gpu__time_duration.sum\n0,k,1.5").value();
  EXPECT_EQ(metric_of(bare, 0, "gpu__time_duration.sum"), std::nullopt);
  EXPECT_THAT(bare.notes, ElementsAre(HasSubstr("unit is missing")));
}

TEST(NcuCsv, ReadsEachWayOfNamingAMetric) {
  const NcuImport import =
      imported(
          "ID,Kernel Name,Body Item Label,Metric Name,Metric Unit,Metric Value\n"
          "0,k,,a__b.sum,,1\n"
          "0,k,,Compute (SM) Throughput (c__d.avg),%,2\n"
          "0,k,Warp State (All Cycles),Stall MIO Throttle,inst,3\n")
          .value();
  EXPECT_THAT(*import.measurements.launches[0].metrics.names,
              ElementsAre("a__b.sum", "c__d.avg",
                          "smsp__average_warps_issue_stalled_mio_throttle_per_issue_active.ratio"));
  EXPECT_THAT(import.measurements.launches[0].metrics.values, ElementsAre(1, 2, 3));
}

TEST(NcuCsv, TakesTitlesInAnyCaseAndFilesThatWereJoined) {
  const NcuImport import = imported(
                               "id,KERNEL_NAME,GPU__TIME_DURATION.SUM\n,,us\n0,a,1.5\n"
                               "ID,Kernel Name,gpu__time_duration.sum\n,,ms\n0,b,2.5\n")
                               .value();
  EXPECT_EQ(metric_of(import, 0, "gpu__time_duration.sum"), 1500);
  EXPECT_EQ(metric_of(import, 1, "gpu__time_duration.sum"), 2'500'000);
}

TEST(NcuCsv, SaysWhatIsWrongWithOtherFiles) {
  EXPECT_FALSE(imported("name,time\nk,1\n"));
  EXPECT_THAT(error_of([] { imported("ID,Kernel Name\n"); }), HasSubstr("no launch"));
}

std::string in_convention(std::string field, bool decimal_comma, bool grouped) {
  if (field.find_first_not_of("-0123456789.,") != field.npos) return field;
  if (!grouped) std::erase(field, ',');
  if (!decimal_comma) return field;
  for (char& c : field) c = c == '.' ? ',' : c == ',' ? '.' : c;
  return field;
}

// As some spreadsheet would save it again, with the program's output around it.
std::string saved_again(const std::string& original, std::mt19937& random) {
  const auto coin = [&] { return random() % 2 == 0; };
  const char separator = ",;\t"[random() % 3];
  const char* const line_end = std::array{"\n", "\r\n", "\r"}[random() % 3];
  const bool decimal_comma = coin();
  const bool grouped = coin();
  const bool quote_all = coin();
  const bool reversed = coin();
  std::string text = coin() ? "==PROF== Connected\nsize 3, \"unclosed\n1,2,3\n\n" : "";
  profile::CsvRecord record;
  size_t columns = 0;
  for (profile::CsvCursor cursor(original); !cursor.at_end();) {
    cursor.read(',', record);
    columns = std::max(columns, record.fields.size());
    record.fields.resize(columns);
    if (reversed) std::reverse(record.fields.begin(), record.fields.end());
    for (const std::string& field : record.fields) {
      const std::string cell = in_convention(field, decimal_comma, grouped);
      text += quote_all || cell.find(separator) != cell.npos ? '"' + cell + '"' : cell;
      text += separator;
    }
    text.pop_back();
    text += line_end;
    if (random() % 20 == 0) text += "\"a remark from the program\n";
  }
  if (coin()) return coin() ? text : "\xEF\xBB\xBF" + text;
  std::string utf16 = "\xFF\xFE";
  for (const char c : text) utf16 += {c, '\0'};
  return utf16;
}

TEST(NcuCsv, GivesTheSameValuesHoweverItWasSaved) {
  std::mt19937 random(3);
  for (const char* page : {"ncu-raw.csv", "ncu-details.csv"}) {
    const std::string original = text_of_file(fixture(page));
    const NcuImport expected = imported(original).value();
    for (int variant = 0; variant < 30; ++variant) {
      SCOPED_TRACE(fmt::format("{}, variant {}", page, variant));
      const NcuImport import = imported(saved_again(original, random)).value();
      ASSERT_THAT(import.notes, IsEmpty());
      ASSERT_EQ(import.measurements.launches.size(), 3U);
      for (size_t i = 0; i < 3; ++i) {
        const profile::MeasuredLaunch& got = import.measurements.launches[i];
        const profile::MeasuredLaunch& wanted = expected.measurements.launches[i];
        ASSERT_TRUE(got.kernel == wanted.kernel && got.grid == wanted.grid && got.arch == 90);
        for (const std::string& name : *wanted.metrics.names) {
          ASSERT_TRUE(got.metrics.find(name) == wanted.metrics.find(name)) << name;
        }
      }
    }
  }
}

TEST(NcuCsv, DecodesUtf16OfEitherByteOrderUpToItsFirstDamage) {
  const auto decoded = [](const Bytes& bytes) { return profile::decode_text(bytes); };
  EXPECT_EQ(decoded({0xff, 0xfe, 0xb5, 0, 0x3d, 0xd8, 0, 0xde, 's', 0}), "µ\U0001F600s");
  EXPECT_EQ(decoded({0xfe, 0xff, 0, 0xb5, 0xd8, 0x3d, 0xde, 0, 0, 's'}), "µ\U0001F600s");
  EXPECT_EQ(decoded({0xff, 0xfe, 'a', 0, 0x3d, 0xd8, 0}), "a");
  EXPECT_EQ(decoded({0xff, 0xfe, 'a', 0, 0, 0xde, 'b', 0}), "a");
}

TEST(NcuCsv, ACutFileLosesValuesButGainsNoWrongOne) {
  const std::string whole = text_of_file(fixture("ncu-details.csv"));
  const NcuImport expected = imported(whole).value();
  std::mt19937 random(4);
  for (int i = 0; i < 100; ++i) {
    const size_t length = 1000 + random() % (whole.size() - 1000);
    const NcuImport import = imported(whole.substr(0, length)).value();
    for (size_t launch = 0; launch < import.measurements.launches.size(); ++launch) {
      for (const std::string& name : *import.measurements.launches[launch].metrics.names) {
        const auto value = metric_of(import, launch, name.c_str());
        ASSERT_TRUE(!value || value == metric_of(expected, launch, name.c_str()))
            << name << " after " << length << " bytes";
      }
    }
  }
}

}  // namespace
}  // namespace warpglass::test
