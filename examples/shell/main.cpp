// The shell, which is installed as `rangeline`. It reads any store, also while its service runs.

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "commands.hpp"
#include "printer.hpp"
#include "text.hpp"

namespace {

constexpr const char* kExamples = R"(Examples:
  rangeline describe shop.db
  rangeline range shop.db orders --from=100 --to=199 --format=csv
  rangeline range shop.db orders --history=by_time --since=2024-05-01 --limit=20
  rangeline sql shop.db "SELECT key, count(*) FROM orders_by_time GROUP BY key"
  rangeline backup shop.db shop-backup.db)";

struct Arguments {
  std::string folder;
  std::string subject;  ///< the mirror, the statement or the target
  rangeline::UntypedQuery query;
  std::string format = "table";
  bool isVerbatim = false;
};

void declare(CLI::App& app, Arguments& given) {
  app.footer(kExamples);
  app.set_version_flag("--version", fmt::format("rangeline {}.{}.{}", RANGELINE_VERSION_MAJOR,
                                                RANGELINE_VERSION_MINOR, RANGELINE_VERSION_PATCH));
  app.require_subcommand(0, 1);
  const auto command = [&](const char* name, const char* purpose) {
    CLI::App* added = app.add_subcommand(name, purpose);
    added->add_option("FOLDER", given.folder, "The store")->required();
    if (added->get_name() == "backup") return added;
    added->add_option("--format", given.format, "How to print rows")
        ->check(CLI::IsMember({"table", "csv", "jsonl"}))
        ->capture_default_str();
    added->add_flag("--verbatim", given.isVerbatim,
                    "In CSV, do not guard text that looks like a formula");
    return added;
  };
  command("describe", "List the mirrors, with their types, indexes, positions and sizes");

  CLI::App* range = command("range", "Print the rows of a mirror; each bound is inclusive");
  range->add_option("MIRROR", given.subject, "Its name")->required();
  range->add_option("--from", given.query.from, "The least key, or first part of one");
  range->add_option("--to", given.query.to, "The greatest key, or first part of one");
  range->add_option("--history", given.query.index, "Read this index, and not the current values");
  range->add_option("--since", given.query.since, "The least value of that index");
  range->add_option("--until", given.query.until, "The greatest value of that index");
  range->add_option_function<std::string>(
      "--limit",
      [&](const std::string& text) {
        if (!absl::SimpleAtoi(text, &given.query.limit.emplace()))
          throw CLI::ValidationError("--limit", text + " is not a count of rows");
      },
      "The most rows");

  command("sql", "Run one SQLite query; MIRROR and MIRROR_INDEX are its tables")
      ->add_option("STATEMENT", given.subject)
      ->required();
  command("backup", "Copy the store to a new folder")
      ->add_option("TARGET", given.subject)
      ->required();
}

/// The arguments, last first. CLI11 would take the next one as the value of a blank `--from=`.
std::vector<std::string> wordsOf(std::span<char* const> arguments) {
  std::vector<std::string> words;
  for (const std::string_view word : arguments) {
    const bool isBlank = word.starts_with("--") && word.find('=') == word.size() - 1;
    words.emplace(words.begin(), word.substr(0, word.size() - (isBlank ? 1 : 0)));
    if (isBlank) words.emplace(words.begin());
  }
  return words;
}

/// A large store is held open by a descriptor for each of its table files.
void allowManyFiles() {
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
}

void run(const std::string& command, const Arguments& given) {
  const shell::StorePtr store =
      shell::valueOf(rangeline::LevelDbStore::open(given.folder, {.readOnly = true}));
  const std::unique_ptr<shell::Printer> out = shell::makePrinter(given.format, given.isVerbatim);
  try {
    if (command == "describe") shell::describe(store, *out);
    if (command == "range") shell::printRange(store, given.subject, given.query, *out);
    if (command == "sql") shell::Statement(store, given.subject).print(*out);
    if (command == "backup") shell::backUp(store, given.folder, given.subject);
  } catch (...) {
    out->finish();
    throw;
  }
  out->finish();
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot print");
}

int fail(const char* message, int status) {
  std::fflush(stdout);
  fmt::print(stderr, "rangeline: {}\n", shell::printable(message));
  return status;
}

}  // namespace

int main(int count, char** arguments) try {
  CLI::App app("Looks inside a rangeline store, also while it is in use. It never changes one.",
               "rangeline");
  Arguments given;
  declare(app, given);
  try {
    app.parse(wordsOf({arguments + 1, arguments + count}));
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    return fail(
        fmt::format(
            "{}; the commands are describe, range, sql and backup, and --help explains each",
            error.what())
            .c_str(),
        2);
  }
  std::signal(SIGPIPE, SIG_IGN);
  allowManyFiles();
  run(app.get_subcommands().front()->get_name(), given);
  return 0;
} catch (const std::system_error& error) {
  // A reader such as `head` has had enough.
  return error.code() == std::errc::broken_pipe ? 0 : fail(error.what(), 1);
} catch (const std::exception& error) {
  return fail(error.what(), 1);
}
