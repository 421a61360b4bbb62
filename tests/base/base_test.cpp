#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "sim/base/csv.h"
#include "sim/base/files.h"
#include "sim/base/json.h"
#include "sim/base/text.h"
#include "sim/base/text_table.h"
#include "sim/base/units.h"
#include "sim/output/output_file.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Cells = std::vector<std::string>;

TEST(Units, NumbersReadAsPeopleTypeThem) {
  for (const char* text : {"1500", " +1.5E3 ", "0x5DC", "1_500", "1500.0"}) EXPECT_EQ(parse_number(text), 1500) << text;
  for (const char* text : {"", "1,500", "inf", "nan", "1e999", "12 monkeys", "0x"})
    EXPECT_FALSE(parse_number(text)) << text;
}

TEST(Units, SizesTakeAnyUnit) {
  for (const char* text : {"1536", "1536B", "1.5KiB", "1.5 kb", "1.5k", "0x600"})
    EXPECT_EQ(parse_size(text), 1536) << text;
  for (const char* text : {"", "KiB", "-1", "1.5", "1iB", "1 parsec", "1e30"}) EXPECT_FALSE(parse_size(text)) << text;
}

RC_GTEST_PROP(Units, AnExactSizeReadsBack, (std::uint32_t count, std::uint8_t shift)) {
  const Bytes size = Bytes{count} << (shift % 21);
  RC_ASSERT(parse_size(format_size(size)).value_or(~size) == size);
}

TEST(Units, FiguresForPeopleKeepThreeDigits) {
  EXPECT_EQ(format_bytes(999), "999 B");
  EXPECT_EQ(format_bytes(1.5 * kMiB), "1.50 MiB");
  EXPECT_EQ(format_seconds(9.996e-6), "10.0 us");
  EXPECT_EQ(format_seconds(0.25), "250 ms");
  EXPECT_EQ(format_count(1'002'003), "1,002,003");
}

TEST(Text, ControlCharactersAndBrokenBytesAreReplaced) { EXPECT_EQ(printable("é\x1b[2J\n\xC2\x9B\xFF"), "é?[2J????"); }

RC_GTEST_PROP(Text, AnyBytesShortenToPrintableTextThatFits, (const std::string& bytes, std::uint8_t room)) {
  const std::string text = shorten(bytes, 3U + room % 20U);
  RC_ASSERT(display_width(text) <= 3U + room % 20U);
  RC_ASSERT(printable(text) == text);
}

TEST(Text, ANumberStaysOnALineWithItsUnit) {
  EXPECT_EQ(wrap("it reads 12 MiB.", "", 12), "it reads\n12 MiB.\n");
  EXPECT_EQ(wrap("it reads 12 more", "", 12), "it reads 12\nmore\n");
}

TEST(Text, WrappedLinesHangUnderThePrefix) { EXPECT_EQ(wrap("één twee drie", "> ", 10), "> één twee\n  drie\n"); }

TEST(Text, ATableCutsNamesButNotNumbers) {
  TextTable table("lr", TextTable::FirstRow::Data);
  table.add_row({std::string(50, 'n'), "123456"});
  table.add_row({"é", "1"});
  EXPECT_EQ(table.render(0, 22), "nnnnnnnnnnn...  123456\né                    1\n");
}

TEST(Text, ATableGrowsToKeepItsHeaderWhole) {
  TextTable table("llr");
  table.add_row({"l2.prefetch_degree", "name", std::string(30, 'h')});
  table.add_row({std::string(50, 'a'), std::string(50, 'b'), "1"});
  EXPECT_EQ(table.render(0, 20), "l2.prefetch_degree  name          " + std::string(30, 'h') +
                                     "\naaaaaaaaaaaaaaa...  bbbbbbbbb...  " + std::string(29, ' ') + "1\n");
  EXPECT_THAT(table.render(0, TextTable::kAnyWidth), HasSubstr(std::string(50, 'a') + "  " + std::string(50, 'b')));
}

TEST(Csv, FormulasStayTextAndNumbersStayNumbers) {
  EXPECT_EQ(csv_row(Cells{"=1+1", " @x", "-a", "-1.5", "a,\"b\""}), "'=1+1,' @x,'-a,-1.5,\"a,\"\"b\"\"\"\n");
}

TEST(Csv, QuotesAndEverySeparatorAreRead) {
  EXPECT_THAT(split_csv_row(" a ;\"b;\"\"c\"\"\";\r", ';'), ElementsAre("a", "b;\"c\"", ""));
  EXPECT_THAT(split_csv_row("  a \t b", ' '), ElementsAre("a", "b"));
  EXPECT_EQ(csv_separator("\"a,b,c\";d"), ';');
  EXPECT_EQ(csv_separator("a\tb"), '\t');
}

TEST(Json, EveryControlCharacterIsEscapedAndReadsBack) {
  const Json name = "\x1b\x7f\u0080\u009b\u00a0é";
  EXPECT_EQ(json_line(name), "\"\\u001b\\u007f\\u0080\\u009b\u00a0é\"");
  EXPECT_EQ(parse_json(json_text(name), "name"), name);
}

TEST(OutputFile, LeavesTheOldFileUntilItIsCommitted) {
  const Workspace work;
  work.write("out", "old");
  OutputFile(work.path("out")).write("half");
  EXPECT_EQ(work.shell("ls -A; cat out").out, "out\nold");
  write_file(work.path("out"), "new");
  EXPECT_EQ(work.shell("ls -A; cat out").out, "out\nnew");
}

TEST(OutputFile, ASignalHandlerCanRemoveWhatIsUnfinished) {
  const Workspace work;
  const OutputFile file(work.path("out"));
  remove_unfinished_files();
  EXPECT_TRUE(is_empty(work.path()));
}

TEST(OutputFile, WritesThroughALink) {
  const Workspace work;
  create_symlink(work.write("target", "old"), work.path("link"));
  write_file(work.path("link"), "new");
  EXPECT_EQ(work.read("target"), "new");
}

TEST(OutputFile, HasNoNameUntilItIsCommitted) {
  if (lacks_proc()) GTEST_SKIP() << "no /proc";
  const Workspace work;
  OutputFile file(work.path("out"));
  file.write("half");
  EXPECT_TRUE(is_empty(work.path()));
}

TEST(OutputFile, RefusesAnInputThatIsReadAfterItWasOpened) {
  const Workspace work;
  const InputGuard guard;
  OutputFile file(work.write("in", "old"));
  read_text_file(work.path("in"));
  EXPECT_THAT(error_of([&] { file.commit(); }), HasSubstr("this is the input"));
  EXPECT_EQ(work.read("in"), "old");
}

TEST(OutputFile, AProgramMayRewriteWhatItReadOnceTheGuardIsGone) {
  const Workspace work;
  {
    const InputGuard guard;
    read_text_file(work.write("in", "old"));
  }
  read_text_file(work.path("in"));
  write_file(work.path("in"), "new");
  EXPECT_EQ(work.read("in"), "new");
}

TEST(OutputFile, ARecordIsRewrittenUnlessItIsAnInputByAnotherName) {
  const Workspace work;
  const InputGuard guard;
  read_text_file(work.write("job", "1"));
  rewrite_file(work.path("job"), "2");
  EXPECT_EQ(work.read("job"), "2");
  create_symlink(work.path("job"), work.path("input"));
  read_text_file(work.path("input"));
  EXPECT_THAT(error_of([&] { rewrite_file(work.path("job"), "3"); }), HasSubstr("this is the input"));
}

TEST(Files, FaultsGiveTheSystemsReason) {
  const Workspace work;
  EXPECT_THAT(error_of([] { write_file("/dev/full", "x"); }), HasSubstr("No space left"));
  EXPECT_THAT(error_of([&] { write_file(work.path("no/such"), "x"); }), HasSubstr("No such file"));
  EXPECT_THAT(error_of([&] { read_text_file(work.path()); }), HasSubstr("Is a directory"));
  EXPECT_THAT(error_of([] { read_text_file("/dev/zero", kMiB); }), HasSubstr("limit of 1MiB"));
}

}  // namespace
}  // namespace warpline::test
