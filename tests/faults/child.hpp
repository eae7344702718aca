#pragma once

#include <doctest/doctest.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace rangeline::testing::faults {

/// This program again, running one test case that is otherwise skipped. A plain `fork` would lack
/// LevelDB's background thread, and ThreadSanitizer does not allow it.
class Child {
 public:
  /// `settings` are added to its environment, each as `NAME=value`.
  Child(const std::string& testCase, std::vector<std::string> settings) {
    std::vector<std::string> arguments = {doctest::getContextOptions()->binary_name.c_str(),
                                          "--test-case=" + testCase, "--no-skip", "--minimal"};
    for (char** setting = environ; *setting != nullptr; ++setting) settings.emplace_back(*setting);
    std::array<int, 2> ends{};
    REQUIRE(::pipe2(ends.data(), O_CLOEXEC) == 0);
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], kChannel);
    const int error = ::posix_spawnp(&id_, arguments[0].c_str(), &actions, nullptr,
                                     pointersTo(arguments).data(), pointersTo(settings).data());
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    channel_ = ends[0];
    REQUIRE(error == 0);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ > 0) kill();
    ::close(channel_);
  }

  /// For the child: tells its parent that it has got one step further.
  static void acknowledge() { REQUIRE(::write(kChannel, "+", 1) == 1); }

  /// Waits for the next acknowledgement. False once the child has ended and all have been read.
  bool awaitAcknowledgement() const {
    char byte = 0;
    return ::read(channel_, &byte, 1) == 1;
  }

  /// How many acknowledgements have come and are not yet read.
  int unreadAcknowledgements() const {
    int count = 0;
    REQUIRE(::ioctl(channel_, FIONREAD, &count) == 0);
    return count;
  }

  /// These two give its wait status.
  int kill() {
    ::kill(id_, SIGKILL);
    return wait();
  }
  int wait() {
    int status = -1;
    ::waitpid(std::exchange(id_, 0), &status, 0);
    return status;
  }

 private:
  static constexpr int kChannel = 100;

  static std::vector<char*> pointersTo(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
    return pointers;
  }

  pid_t id_ = 0;
  int channel_ = -1;
};

}  // namespace rangeline::testing::faults
