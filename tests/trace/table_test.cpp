#include "sim/trace/text/table.h"

#include <rapidcheck/gtest.h>

#include "sim/base/text.h"
#include "sim/trace/store/kernel_builder.h"
#include "tests/trace/fixtures.h"

namespace warpline::test {
namespace {

using Table = TraceTest;

TEST_F(Table, OnlyTheAddressIsRequired) {
  EXPECT_THAT(accesses("t", "address\n0x100\n260"),
              ElementsAre("0.0 load global 4 @0x100", "0.0 load global 4 @0x104"));
}

TEST_F(Table, ARowCanBeAWarpsRequest) {
  const Contents contents = read_input(sample_path("requests.csv"));
  ASSERT_EQ(contents.kernels.size(), 2);
  EXPECT_THAT(describe(contents.events), StartsWith("allocate in 0x10000 8192\nfirst 1x1x1 64x1x1"));
  EXPECT_THAT(accesses_of(*contents.kernels[0]), ElementsAre(testing::EndsWith(" 0x1007c"), "0.0 barrier",
                                                             StartsWith("0.1 load global 8 @0x10080 0x10078 ")));
  EXPECT_THAT(accesses_of(*contents.kernels[1]), ElementsAre("3.0 store global 4 @0x10000 0x10400 0x10020"));
}

TEST_F(Table, ThreadsThatDivergeMeetAgain) {
  EXPECT_THAT(accesses_of(*read_input(sample_path("threads.csv")).kernels.at(0)),
              ElementsAre("0.0 load global 4 @0x1000 0x1004 0x1008 0x100c", "0.0 load global 4 @0x2004 0x200c",
                          "0.0 store global 4 @0x3000 0x3004 0x3008 0x300c", "0.1 load global 4 @0x1084",
                          "0.1 load global 4 @0x2084", "0.1 store global 4 @0x3084"));
}

TEST_F(Table, AThreadWithNoMaskAndNoAddressIsIdle) {
  EXPECT_THAT(accesses("t.csv", "thread,mask,address\n0,1,0x100\n1,0,\n2,1,0x108\n"),
              ElementsAre("0.0 load global 4 @0x100 0x108"));
}

TEST_F(Table, ThreadsFormWarpsOfTheGpusWidthAndBlocksOf1024) {
  const KernelPtr kernel = read("t.csv", "thread,address\n0,0\n63,4\n1024,8\n", {.warp_size = 64}).kernels.at(0);
  EXPECT_THAT(accesses_of(*kernel), ElementsAre("0.0 load global 4 @0x0 0x4", "1.0 load global 4 @0x8"));
}

TEST_F(Table, WhatSpreadsheetsSaveReadsAsTheCleanFileDoes) {
  const std::string clean =
      describe(read("t.csv", "thread,op,address,bytes\n0,load,4096,8\n1,load,1234568,8\n").events);
  std::string utf16 = "\xFF\xFE";
  for (const char letter : std::string("thread\top\taddress\tbytes\r\n0\tload\t4096\t8\r\n1\tload\t1234568\t8\r\n")) {
    utf16 += {letter, '\0'};
  }
  const std::string titled =
      "sep=;\r\nAddress trace of Zoë;;;\r\n;;;\r\nThread ID;Op;Address;Size\r\n"
      "0;r;4.096,00;8\r\n;;;\r\n\r\n1;R;1.234.568;8";
  const std::string quoted = R"("thread","op","address","bytes"
"0","load","4,096","8"
"1","load","1,234,568.00","8"
)";
  for (const std::string& saved : std::vector<std::string>{
           "\xEF\xBB\xBFThread;OP;Address;Bytes\r\n0;LOAD;4096;8\r\n1;Load;1234568;8,0\r\n", titled, quoted,
           "thread;op;address;bytes\r0;read;4\u00A0096;8\r1;read;1 234 568;8\r",
           "# thread op address bytes\n0 ld 4.096e+03 8\n# a comment\n1   ld 0X12D688 +8\n",
           "thread,op,Address (hex),bytes,\n0,load,1000,8,\nthread,op,Address (hex),bytes,\n1,load,12d688,8,\n",
           utf16}) {
    EXPECT_EQ(describe(read("my täble.csv", saved).events), clean) << saved;
  }
}

TEST_F(Table, WhatIsAmbiguousOrLostIsRefusedWithItsCause) {
  EXPECT_THAT(error_in("t.csv", "op;address\nr;1,39637E+14\n"),
              HasSubstr("t.csv:2: the address '1,39637E+14' has lost"));
  EXPECT_THAT(error_in("t.csv", "op;address\nr;4.000\n"), HasSubstr("a decimal mark or a thousands mark"));
  EXPECT_THAT(error_in("t.csv", "op,address\nr,4096,0\n"), HasSubstr("3 cells, but the header has 2"));
  EXPECT_THAT(error_in("t.csv", "op,address\nr,7f00\n"), HasSubstr("starts with 0x"));
  EXPECT_THAT(error_in("t.csv", "op,address\nr,-4\n"), HasSubstr("not a whole number of 0 or more"));
  EXPECT_THAT(error_in("t.csv", "op,address\nlod,4\n"), HasSubstr("the nearest is 'load'"));
  EXPECT_THAT(error_in("t.csv", "mask,address\n0x3,4\n"), HasSubstr("no stride"));
  EXPECT_THAT(error_in("t.csv", "mask,address,stride\n80000000,4,4\n"), HasSubstr("decimal or hexadecimal"));
  EXPECT_THAT(error_in("t.csv", "block,thread,address\n1,1024,4\n"), HasSubstr("outside a block"));
  EXPECT_THAT(error_in("t.csv", "0,4096\n"), HasSubstr("t.csv:1: a table needs a header"));
}

TEST_F(Table, UnknownColumnsAreNoted) {
  EXPECT_THAT(read("t.csv", "address,strid\n0,4\n").info.notes, ElementsAre("ignored the unknown columns strid"));
}

TEST_F(Table, WhatIsWrittenReadsBackTheSame) {
  std::vector<Event> events = read_input(sample_path("kernelslist.g")).events;
  events.insert(events.end(),
                {events[1], events[1], Allocation{"=a,\"b\"", 64, 8}, MemorySet{64, 8}, Free{64},
                 MemoryCopy{Direction::DeviceToDevice, 1, 2, 3}, MemoryCopy{Direction::DeviceToHost, 0, 2, 3}});
  std::string text;
  TableWriter writer([&](std::string_view bytes) { text += bytes; });
  for (const Event& event : events) writer.add(event);
  EXPECT_EQ(describe(read("t.csv", text).events), describe(events));
  EXPECT_THAT(text, HasSubstr("'=a"));
}

TEST_F(Table, ADamagedRowIsRefusedWithItsLine) {
  const std::pair<const char*, const char*> faults[] = {
      {"thread;op;address\n#DIV/0!;R;4096\n", "t.csv:2: the cell '#DIV/0!' is a spreadsheet's error"},
      {"address\n4\n#N/A\n", "t.csv:3: the cell '#N/A'"},
      {"thread,address\n#####,4\n", "t.csv:2: the cell '#####'"},
      {"address,kernel\n4,#BEZUG!\n", "t.csv:2: the cell '#BEZUG!'"},
      {"thread,address,op\n0,0x10,store\n1,0x14\n", "t.csv:3: the row has 2 of the header's 3 cells, and no op"},
      {"address,bytes\n0x10,8\n0x18\n", "t.csv:3: the row has 1 of the header's 2 cells, and no bytes"},
      {"op,address,bytes\nallocate,0x10\n", "t.csv:2: the row has 2 of"},
      {"thread,address\n0,4\n,8\n", "t.csv:3: the row has no thread"},
      {"op;address\nr;01.02.2024\n", "t.csv:2: the address '01.02.2024' is not a whole number"},
      {"thread,address\n1 2,4\n", "t.csv:2: the thread '1 2'"},
      {"thread,address,pc\n0,4,8\npc,address,thread\n", "t.csv:3: "},
      {"thread,address\n0,4\nthread,address,pc\n0,4,8\n", "t.csv:1: line 3 is a header"},
      {"address,text\n4,\"a\n8,\"b\n", "t.csv:2: a cell's quote is never closed"},
      {"address,text\n4,\"a\n8,b\n", "t.csv:2: a cell's quote is never closed"}};
  for (const auto& [text, cause] : faults) EXPECT_THAT(error_in("t.csv", text), HasSubstr(cause));
}

TEST_F(Table, WhatMayBeASlipIsNoted) {
  EXPECT_THAT(read("t.csv", "address,bytes\n4,\n8,8\n16\n").info.notes,
              ElementsAre(HasSubstr("t.csv:4: here and below, the cells that a short row lacks")));
  EXPECT_THAT(read("t.csv", "op,address\n# words, only\n#store,4\n,8\n,12\nbarrier\n").info.notes,
              ElementsAre(HasSubstr("t.csv:3: here and below, a row that starts with #"),
                          HasSubstr("t.csv:4: here and below, a row with no op")));
}

TEST_F(Table, AQuotedCellMayHoldLineBreaks) {
  for (const char* text : {"address,array,line\n4,\"one\n\n# \"\"two\"\"\",12\n",
                           "address,array,line\r\n4,\"one\r\n\r\n# \"\"two\"\"\",12\r\n"}) {
    const Site site = read("t.csv", text).kernels.at(0)->sites()[0];
    EXPECT_EQ(site.array, "one\n\n# \"two\"");
    EXPECT_EQ(site.line, 12);
  }
}

RC_GTEST_FIXTURE_PROP(Table, AnyNamesReadBackTheSame, ()) {
  const auto piece = rc::gen::element<std::string>("#", "'", "\"", ",", ";", " ", "\t", "\n", "\r", "=", "-", "1", "a",
                                                   "é", "\xFF", "\x1B", "#N/A", "MEMTRACE: ", "<<<");
  const auto name = [&] { return join(*rc::gen::resize(5, rc::gen::container<std::vector<std::string>>(piece)), ""); };
  Launch launch{.name = name(), .notes = {name() + "."}};
  const Site site{
      .kind = Kind::Load, .space = Space::Global, .width = 4, .file = name(), .text = name(), .array = name()};
  FrameStore store;
  KernelBuilder builder(store);
  builder.add(0, {.mask = 1, .site = builder.add_site(site)});
  const std::vector<Event> events = {Allocation{name(), 64, 8}, builder.finish(std::move(launch))};
  std::string text;
  TableWriter writer([&](std::string_view bytes) { text += bytes; });
  for (const Event& event : events) writer.add(event);
  RC_ASSERT(describe(read("t", text).events) == describe(events));
}

}  // namespace
}  // namespace warpline::test
