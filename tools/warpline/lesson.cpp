#include "sim/base/error.h"
#include "sim/exercises/texts.h"
#include "sim/lessons/teach.h"
#include "tools/warpline/commands.h"
#include "tools/warpline/common_options.h"

namespace warpline::cli {
namespace {

int lesson_main(const Arguments& arguments) {
  if (arguments.operands().empty()) {
    for (const char* option : {"source", "tables", "config", "set", "define"}) {
      if (arguments.has(option)) fail("--{} needs a lesson's name; 'warpline lesson' lists them", option);
    }
    print(lesson_list());
    return 0;
  }
  const Lesson lesson = find_lesson(arguments.operands().front());
  if (arguments.has("source")) {
    print(lesson.pattern);
    return 0;
  }
  LessonOptions options = {.adjust = [&](Config config) { return with_settings(std::move(config), arguments); },
                           .defines = chosen_defines(arguments),
                           .tables_only = arguments.has("tables"),
                           .colour = wants_colour(),
                           .config_argument = arguments.text("config").value_or("")};
  if (const auto name = arguments.text("config")) options.config = load_config(*name);
  print(lesson_text(lesson, options));
  if (!options.tables_only) print(exercises_of_lesson(lesson.name));
  return 0;
}

}  // namespace

Command lesson_command() {
  return {.name = "lesson",
          .summary = "List the built-in lessons, or take one",
          .usage = "[NAME|NUMBER] [OPTIONS]",
          .description =
              "Each lesson answers one question about GPU memory with a few short kernels, which it simulates as it "
              "goes. Where it runs unchanged on h100, counters measured on a real H100 stand under the predictions.",
          .examples = {"warpline lesson", "warpline lesson stride", "warpline lesson chunks --config t4"},
          .options = {{"tables", "", "Print only the tables of figures"},
                      {"source", "", "Print the lesson's pattern, to save and change"},
                      {"config", "NAME|FILE", "Run on this GPU in place of the lesson's own"},
                      {"set", "KEY=VALUE", "Change one key of each GPU, as l2.size=25MiB", true},
                      {"define,D", "NAME=VALUE", "Give one of the lesson's constants another value", true}},
          .most_operands = 1,
          .main = lesson_main};
}

}  // namespace warpline::cli
