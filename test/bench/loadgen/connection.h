// One client connection: through the proxy's handshake and any TLS, then HTTP exchanges.
#pragma once

#include <stdbool.h>
#include <time.h>

#include "job.h"
#include "tally.h"

enum mode { CHURN, OPEN, REUSE };

// What all connections share.
struct load {
  struct job job;
  struct tally tally;
  enum mode mode;
  double deadline;
  long dials;
  int epoll;
  int busy;            // Connections that are neither closed nor idle.
  char sink[1 << 20];  // Where bodies go.
};

// Between CLOSED and IDLE, each names what the connection waits for.
enum state { CLOSED, SOCKS_METHOD, SOCKS_AUTH, SOCKS_REPLY, CONNECT_REPLY, HANDSHAKE, HEAD, BODY, IDLE };

struct connection {
  struct load* load;
  enum state state;
  int fd;
  SSL* ssl;
  bool served;         // It has carried an exchange.
  bool last_response;  // The response said `Connection: close`.
  double began;
  long upload_left;
  long body_left;
  const char* unsent;
  int unsent_size;
  int input_size;
  char input[2048];
  const struct http_messages* http;  // The job's, or its own.
  struct http_messages own_http;
};

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

bool connection_is_busy(const struct connection* c);
bool connection_is_held_open(struct connection* c);
void connection_dial(struct connection* c);
void connection_reuse(struct connection* c, double began);

// Goes as far as it can without blocking.
void connection_advance(struct connection* c);

void connection_fail(struct connection* c, const char* why);
void connection_close(struct connection* c);
