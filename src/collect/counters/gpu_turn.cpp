#include "collect/counters/gpu_turn.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>

#include "base/error.h"

namespace warpglass::collect {
namespace {

// Who waits for the turn holds the queue, so that the last holder cannot take the turn back.
enum LockedByte : off_t { kTurnByte, kQueueByte, kKeptByte };

// Handing the counters over takes some tenths of a second.
constexpr std::chrono::milliseconds kBusyTurn{1500};
constexpr std::chrono::milliseconds kIdleTurn{50};
constexpr std::chrono::seconds kLongWait{3};
constexpr std::chrono::milliseconds kLockPollInterval{5};

struct flock lock_byte(int descriptor, int command, short type, LockedByte byte) {
  struct flock lock {
    .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1
  };
  while (fcntl(descriptor, command, &lock) != 0) {
    if (errno != EINTR) return {.l_type = F_UNLCK};
  }
  return lock;
}

bool is_held_elsewhere(int descriptor, LockedByte byte) {
  return lock_byte(descriptor, F_GETLK, F_WRLCK, byte).l_type != F_UNLCK;
}

std::string holder_of(int descriptor) {
  const pid_t holder = lock_byte(descriptor, F_GETLK, F_WRLCK, kTurnByte).l_pid;
  std::string name;
  // One in another container has no number here.
  if (!std::getline(std::ifstream(fmt::format("/proc/{}/comm", holder)), name))
    return "another process";
  return fmt::format("process {} ({})", holder, name);
}

bool is_refused(int descriptor, short type, LockedByte byte) {
  return lock_byte(descriptor, F_SETLK, type, byte).l_type != type &&
         (errno == EAGAIN || errno == EACCES);
}

void wait_a_moment(int descriptor, std::chrono::steady_clock::time_point& tell_at) {
  std::this_thread::sleep_for(kLockPollInterval);
  if (std::chrono::steady_clock::now() < tell_at) return;
  tell_at = std::chrono::steady_clock::time_point::max();
  tell_user(
      fmt::format("waiting for the GPU's counters, which {} holds for another recording or rank.\n"
                  "  It gives them up between two launches, or when it ends if it takes samples.",
                  holder_of(descriptor)));
}

struct HeldTurns {
  std::mutex mutex;
  std::set<int> descriptors;
};

HeldTurns& held_turns() {
  static auto* const turns = new HeldTurns;  // it is used while the program exits
  return *turns;
}

}  // namespace

GpuTurn::GpuTurn(const std::filesystem::path& lock_file)
    : descriptor_(open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) {
  const std::lock_guard lock(held_turns().mutex);
  held_turns().descriptors.insert(descriptor_);
}

GpuTurn::GpuTurn(const std::filesystem::path& lock_file,
                 const std::function<void()>& before_waiting)
    : GpuTurn(lock_file) {
  auto tell_at = std::chrono::steady_clock::now() + kLongWait;
  for (const LockedByte byte : {kQueueByte, kTurnByte}) {
    if (!is_refused(descriptor_, F_WRLCK, byte)) continue;
    before_waiting();
    while (is_refused(descriptor_, F_WRLCK, byte)) wait_a_moment(descriptor_, tell_at);
  }
  lock_byte(descriptor_, F_SETLK, F_UNLCK, kQueueByte);
}

// It does not wait for the queue, whose holder may wait for a sharer that waits for this process.
std::unique_ptr<GpuTurn> GpuTurn::share(const std::filesystem::path& lock_file) {
  std::unique_ptr<GpuTurn> turn(new GpuTurn(lock_file));
  auto tell_at = std::chrono::steady_clock::now() + kLongWait;
  while (is_refused(turn->descriptor_, F_RDLCK, kTurnByte)) {
    lock_byte(turn->descriptor_, F_SETLK, F_WRLCK, kQueueByte);
    wait_a_moment(turn->descriptor_, tell_at);
  }
  lock_byte(turn->descriptor_, F_SETLK, F_UNLCK, kQueueByte);
  return turn;
}

std::unique_ptr<GpuTurn> GpuTurn::ask_for(const std::filesystem::path& lock_file,
                                          std::chrono::milliseconds patience) {
  std::unique_ptr<GpuTurn> turn(new GpuTurn(lock_file));
  const int descriptor = turn->descriptor_;
  if (is_refused(descriptor, F_WRLCK, kQueueByte)) return nullptr;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (is_refused(descriptor, F_WRLCK, kTurnByte)) {
    if (is_held_elsewhere(descriptor, kKeptByte) || std::chrono::steady_clock::now() > deadline)
      return nullptr;
    std::this_thread::sleep_for(kLockPollInterval);
  }
  lock_byte(descriptor, F_SETLK, F_UNLCK, kQueueByte);
  if (is_held_elsewhere(descriptor, kKeptByte)) turn.reset();
  return turn;
}

void GpuTurn::keep() const { lock_byte(descriptor_, F_SETLK, F_WRLCK, kKeptByte); }

GpuTurn::~GpuTurn() {
  const std::lock_guard lock(held_turns().mutex);
  held_turns().descriptors.erase(descriptor_);
  close(descriptor_);
}

void GpuTurn::give_up_all() {
  const std::lock_guard lock(held_turns().mutex);
  for (const int descriptor : held_turns().descriptors) {
    lock_byte(descriptor, F_SETLK, F_UNLCK, kTurnByte);
  }
}

void GpuTurn::note_use() {
  last_use_ = std::chrono::steady_clock::now();
  if (!first_use_) first_use_ = last_use_;
}

bool GpuTurn::is_over() const {
  const auto now = std::chrono::steady_clock::now();
  return (!first_use_ || now - *first_use_ > kBusyTurn || now - last_use_ > kIdleTurn) &&
         is_held_elsewhere(descriptor_, kQueueByte);
}

}  // namespace warpglass::collect
