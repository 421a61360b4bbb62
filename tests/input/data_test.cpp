#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim/base/json.h"
#include "sim/input/data_file.h"
#include "sim/trace/arrays/address_trace.h"
#include "tests/support/workspace.h"

namespace warpline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

std::string npy_file(std::string_view type, std::string_view shape, const std::string& elements,
                     bool by_columns = false) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type,
                                         by_columns ? "True" : "False", shape);
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + elements;
}

template <typename Number>
std::string npy_of(std::string_view type, const std::vector<Number>& values) {
  return npy_file(type, fmt::format("({},)", values.size()),
                  {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number)});
}

std::vector<std::int64_t> values_in(const std::string& file) { return parse_npy(file, "a.npy").values; }

TEST(Npy, ReadsEveryKindOfWholeNumber) {
  EXPECT_THAT(values_in(npy_file("|i1", "(2,)", "\xff\x02")), ElementsAre(-1, 2));
  EXPECT_THAT(values_in(npy_file("|u1", "(2,)", "\xff\x02")), ElementsAre(255, 2));
  EXPECT_THAT(values_in(npy_file(">i2", "(2,)", "\xff\xfe\x01\x02")), ElementsAre(-2, 258));
  EXPECT_THAT(values_in(npy_of<std::int64_t>("<i8", {-5, 1LL << 40})), ElementsAre(-5, 1LL << 40));
  EXPECT_THAT(values_in(npy_of<float>("<f4", {-3, 4})), ElementsAre(-3, 4));
  EXPECT_THAT(values_in(npy_of<double>("<f8", {3, 4.5})), ElementsAre());
}

TEST(Npy, PutsColumnsIntoRows) {
  EXPECT_THAT(values_in(npy_file("|u1", "(2, 3)", "\1\4\2\5\3\6", true)), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, RefusesEveryCutAndWhatIsNoNumber) {
  const std::string whole = npy_of<std::int32_t>("<i4", {1, 2});
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT(error_of([&] { values_in(whole.substr(0, size)); }), testing::StartsWith("a.npy: ")) << size;
  EXPECT_THAT(error_of([&] { values_in(whole + whole); }), HasSubstr("more follows"));
  EXPECT_THAT(error_of([] { values_in(npy_file("|O", "(1,)", "")); }), HasSubstr("not plain numbers"));
  EXPECT_THAT(error_of([] { values_in(npy_file("<i4", "(0,)", "")); }), HasSubstr("empty"));
  EXPECT_THAT(error_of([] { values_in(npy_file("<i4", "(99999999, 99999999)", "")); }), HasSubstr("more than"));
}

std::shared_ptr<const PatternData> matrix_in(const std::string& text) {
  const Workspace folder;
  return read_data(folder.write("m.mtx", text));
}

const std::string kGeneral = "%%MatrixMarket matrix coordinate real general\n";

TEST(MatrixMarket, GivesRowsInOrderWithEachPlaceOnce) {
  const auto matrix = matrix_in(kGeneral + "3 4 4\n3 1 1.5\n1 4 2\n1 2 -1e3\n3 1 7\n");
  EXPECT_THAT(matrix->arrays.at("_indptr").values, ElementsAre(0, 2, 2, 3));
  EXPECT_THAT(matrix->arrays.at("_indices").values, ElementsAre(1, 3, 0));
  EXPECT_THAT(matrix->arrays.at("_row").values, ElementsAre(0, 0, 2));
  EXPECT_EQ(matrix->constants.at("_ncols"), 4);
}

TEST(MatrixMarket, AnUntidySymmetricFileEqualsTheWholeMatrix) {
  EXPECT_EQ(hash_of(*matrix_in("\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Pattern Symmetric\r\n% a title\r\n\r\n "
                               "2\t2 2\r\n2 1\r\n\r\n2 2")),
            hash_of(*matrix_in(kGeneral + "2 2 3\n1 2 1\n2 1 1\n2 2 1\n")));
}

TEST(MatrixMarket, ADenseMatrixIsAnArrayByRows) {
  const auto matrix = matrix_in("%%MatrixMarket matrix array integer general\n2 3\n1\n4\n2\n5\n3\n6\n");
  EXPECT_THAT(matrix->arrays.at("").values, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(MatrixMarket, AnErrorNamesItsLine) {
  const auto error_for = [](const std::string& text) { return error_of([&] { matrix_in(kGeneral + text); }); };
  EXPECT_THAT(error_for("2 2 1\n0 1 1\n"), HasSubstr("m.mtx:3: 0 is not a row from 1 to 2"));
  EXPECT_THAT(error_for("2 2 2\n1 1 1\n"), HasSubstr("ends before the last of its 2 entries"));
  EXPECT_THAT(error_for("2 2 1\n1 1 1\n2 2 1\n"), HasSubstr("m.mtx:4: more follows"));
  EXPECT_THAT(error_for("2 2 99999999999\n"), HasSubstr("smaller matrix"));
}

class FilledPattern : public testing::Test {
 protected:
  void SetUp() override {
    std::vector<std::int32_t> strided(32);
    for (std::size_t lane = 0; lane < strided.size(); ++lane) strided[lane] = static_cast<std::int32_t>(lane * 8);
    folder_.write("strided.npy", npy_of("<i4", strided));
    folder_.write("zeros.npy", npy_of("<i4", std::vector<std::int32_t>(32)));
  }

  Outcome gather(const std::string& declaration, const std::string& options, const char* command = "run") const {
    folder_.write("g.pattern", declaration + "\nfloat x[256];\nkernel g<<<1, 32>>> { x[place[threadIdx.x]] = 0; }\n");
    return folder_.shell(fmt::format("warpline {} g.pattern {}", command, options));
  }

  static int stored_sectors(const Outcome& outcome) {
    return Json::parse(outcome.out)["kernels"][0]["counters"]["store_sectors"];
  }

  Workspace folder_;
};

TEST_F(FilledPattern, TakesThePlaceOfAFormulaAndGivesTheSize) {
  for (const char* declaration :
       {"int place[32] = i;", "int place[];", "long* place;", "__constant__ short place[32];"})
    EXPECT_EQ(stored_sectors(gather(declaration, "--data place=strided.npy --json")), 32) << declaration;
  EXPECT_THAT(gather("int place[];", "--data place=strided.npy").out, HasSubstr("--data place=strided.npy"));
}

TEST_F(FilledPattern, RefusesDataThatDoesNotFit) {
  const std::string data = "--data place=strided.npy";
  EXPECT_THAT(gather("int place[64];", data).err, HasSubstr("has 32 values for 'place', which has 64"));
  EXPECT_THAT(gather("char place[];", data).err, HasSubstr("element 16 of strided.npy is 128"));
  EXPECT_THAT(gather("int place[32] = i;", "--data plac=strided.npy").err, HasSubstr("the nearest is 'place'"));
  folder_.write("halves.npy", npy_of<double>("<f8", {0.5}));
  EXPECT_THAT(gather("int place[];", "--data place=halves.npy").err, HasSubstr("not whole numbers"));
  EXPECT_THAT(folder_.shell("warpline run zeros.npy " + data).err, HasSubstr("only patterns take --data"));
}

TEST_F(FilledPattern, AMatrixFillsThePointersOfAPastedKernel) {
  folder_.write("m.mtx", kGeneral + "2 900 3\n1 1 1\n1 900 1\n2 500 1\n");
  folder_.write("k.cu", R"(
    __global__ void k(const int* starts, const int* columns, float* x, int rows) {
      if (threadIdx.x < rows)
        for (int j = starts[threadIdx.x]; j < starts[threadIdx.x + 1]; j++) x[columns[j]] = 1;
    }
    k<<<1, 32>>>(A_indptr, A_indices, x, A_nrows);)");
  EXPECT_EQ(stored_sectors(folder_.shell("warpline run k.cu --data A=m.mtx --json")), 3);
  EXPECT_THAT(gather("int place[32] = i;", "--data place=m.mtx").err, HasSubstr("place_indptr and place_indices"));
}

TEST_F(FilledPattern, ASavedSweepKnowsDataByItsContents) {
  const auto sweep = [&] {
    return gather("int place[];", "--vary data.place=strided.npy,zeros.npy --out saved --json", "sweep");
  };
  const Json first = Json::parse(sweep().out);
  EXPECT_NE(first[0]["store_sectors"], first[1]["store_sectors"]);
  EXPECT_EQ(Json::parse(folder_.shell("warpline sweep --report saved --json").out), first);
  folder_.write("zeros.npy", npy_of("<i4", std::vector<std::int32_t>(64, 9)));
  EXPECT_THAT(sweep().err, HasSubstr("1 of 2 points are already saved"));
}

TEST(AddressTrace, EachStepIsARequestOfTheThreadsThatHaveAnAddress) {
  const auto source =
      open_address_trace({{2, 3}, 6, {0, -1, 64, -1, 8, 16}}, "a", {.width = 8, .block = 2, .stores = {false, true}});
  const KernelPtr kernel = std::get<KernelPtr>(source->next().value());
  std::vector<std::string> requests;
  for_each_chunk(*kernel, [&](std::uint64_t block, std::uint32_t /*warp*/, const Chunk& chunk) {
    for (const Record& record : chunk.records) {
      for_each_lane(record.mask, [&](unsigned lane) {
        requests.push_back(fmt::format("{}.{} {} {} {}", block, lane, name_of(kernel->sites()[record.site].kind),
                                       chunk.lane_addresses(record)[lane], record.wait_memory));
      });
    }
  });
  EXPECT_THAT(requests, ElementsAre("0.0 load 0 0", "0.1 store 8 1", "1.0 load 64 0", "1.0 store 16 1"));
}

TEST(AddressTrace, AHighAddressIsNotTakenForAnIdleThread) {
  const NumberArray high = parse_npy(npy_of<std::uint64_t>("<u8", {0, 1ULL << 63U}), "a");
  EXPECT_THAT(error_of([&] { open_address_trace(high, "a", {}); }), HasSubstr("2^63 or more"));
}

TEST(AddressTrace, RefusesIndicesInPlaceOfAddresses) {
  EXPECT_THAT(error_of([] { open_address_trace({{3}, 3, {0, 1, 2}}, "a", {}); }), HasSubstr("thread 1: the address 1"));
}

}  // namespace
}  // namespace warpline::test
