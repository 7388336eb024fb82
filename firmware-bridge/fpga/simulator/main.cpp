// Joins a design's UART pins to a pseudo-terminal. It moves bits, and knows nothing of the protocol.
//
// usage: simulator LINK DROP CORRUPT, where the last two are chances for each byte on the line.

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#ifdef NETLIST
#include "ecp5.h"
#else
#include "Vdesign.h"
#endif

namespace {

constexpr int kClocksPerBit = CLOCK_HZ / BAUD;
constexpr int kBitsPerByte = 10;
// The terminal is served after this many bytes' time on the line.
constexpr int kBatchBytes = 128;
#ifdef NETLIST
// A netlist's host is told this rate, and its pauses would outlast a timeout that ran any faster.
constexpr int kIdleBaud = 1200;
#else
constexpr int kIdleBaud = BAUD;
#endif
constexpr int kBatchMilliseconds = 1000 * kBatchBytes * kBitsPerByte / kIdleBaud;
// After this many silent batches the clock slows to that rate, which spares the processor and
// gives the design's timeout its length in real time.
constexpr int kBusyBatches = 64;

volatile sig_atomic_t stopped = 0;

#ifdef NETLIST
// The synthesised cells, which start as a configured device does.
class Design {
 public:
  void reset(bool level) { netlist_.drive(netlist_.port("rst_i"), level); }

  // Runs one cycle with this level on the receiving pin, and returns that of the sending pin.
  bool tick(bool rx) {
    netlist_.drive(rx_, rx);
    netlist_.tick();
    return netlist_.level(tx_);
  }

 private:
  Ecp5Netlist netlist_{NETLIST};
  const Net rx_ = netlist_.port("rx_i"), tx_ = netlist_.port("tx_o");
};
#else
// The RTL, with arbitrary values in its registers.
class Design {
 public:
#ifndef RESETS_ITSELF
  void reset(bool level) { model_.rst_i = level; }
#endif

  bool tick(bool rx) {
    model_.rx_i = rx;
    for (int level : {0, 1}) {
      model_.clk_i = level;
      model_.eval();
    }
    return model_.tx_o;
  }

 private:
  static VerilatedContext* scrambled() {
    Verilated::randReset(2);
    return Verilated::threadContextp();
  }

  Vdesign model_{scrambled()};
};
#endif

class Line {
 public:
  Line(double drop, double corrupt) : drop_(drop), corrupt_(corrupt) {}

  // Whether the byte arrives at all.
  bool carry(uint8_t& byte) const {
    if (drand48() < corrupt_) byte ^= 1 << lrand48() % 8;
    return drand48() >= drop_;
  }

 private:
  double drop_, corrupt_;
};

class Board {
 public:
  explicit Board(Line line) : line_(line) {
#ifndef RESETS_ITSELF
    design_.reset(true);
    for (int clock = 0; clock < 8; clock++) design_.tick(1);
    design_.reset(false);
#endif
  }

  // Runs one batch, sending `input`. Returns how many bytes the design put in `output` meanwhile.
  int exchange(uint8_t* input, int length, uint8_t* output) {
    int received = 0;
    for (int at = 0; at < kBatchBytes; at++) {
      const int frame = at < length && line_.carry(input[at]) ? 0x200 | input[at] << 1 : 0x3ff;
      for (int clock = 0; clock < kBitsPerByte * kClocksPerBit; clock++) {
        const bool tx = design_.tick(frame >> clock / kClocksPerBit & 1);
        if (listen(tx) && line_.carry(output[received] = heard_)) received++;
      }
    }
    return received;
  }

 private:
  // Samples the design's line, and says whether `heard_` is now a whole byte.
  bool listen(bool tx) {
    if (elapsed_ == 0 && tx) return false;
    const int bit = elapsed_ / kClocksPerBit;
    if (elapsed_++ % kClocksPerBit != kClocksPerBit / 2) return false;
    if (bit < kBitsPerByte - 1) {
      heard_ = heard_ >> 1 | tx << 7;
      return false;
    }
    elapsed_ = 0;
    return tx;
  }

  Design design_;
  Line line_;
  int elapsed_ = 0;
  uint8_t heard_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) errx(2, "usage: simulator LINK DROP CORRUPT");
  const char* link = argv[1];
  static Board board(Line(atof(argv[2]), atof(argv[3])));

  termios raw{};
  cfmakeraw(&raw);
  int terminal, port;
  if (openpty(&terminal, &port, nullptr, &raw, nullptr) != 0) err(1, "no pseudo-terminal");
  fcntl(terminal, F_SETFL, O_NONBLOCK);

  for (int number : {SIGTERM, SIGINT, SIGHUP}) signal(number, [](int) { stopped = 1; });
  struct stat old;
  if (lstat(link, &old) == 0 && S_ISLNK(old.st_mode)) unlink(link);
  if (symlink(ttyname(port), link) != 0) err(1, "%s", link);

  for (int silent = 0; !stopped;) {
    if (silent == kBusyBatches) {
      pollfd waiting{terminal, POLLIN, 0};
      poll(&waiting, 1, kBatchMilliseconds);
    }
    uint8_t input[kBatchBytes], output[kBatchBytes + 1];
    const int sent = read(terminal, input, sizeof input);
    const int received = board.exchange(input, sent, output);
    // What nobody reads is lost, as on a wire.
    if (received > 0 && write(terminal, output, received) < 0 && errno != EAGAIN) err(1, "%s", link);
    silent = sent > 0 || received > 0 ? 0 : silent + (silent < kBusyBatches);
  }
  unlink(link);
}
