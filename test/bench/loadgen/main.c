// An HTTP load generator for servers on loopback.
//
// usage: loadgen CPU
//
// It reads one command a line, with tabs between the words, and answers each with one line of JSON. Being driven over
// its standard streams lets it run unchanged inside a sandbox. The keys are in job.h.
//
//   env                 the proxy variables that this process was given
//   churn KEY=VALUE...  for `secs`: connect, one exchange, close; `conns` at a time
//   open KEY=VALUE...   open `conns` connections, make one exchange on each, and hold them
//   reuse KEY=VALUE...  for `secs`: exchanges back to back on the held connections
//   close               close the held connections, and say how many were still alive
//
// An exchange counts only with status 200 and exactly `size` body bytes. Work in flight at the deadline is finished, so
// that CPU time divided by operations is exact.

#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "connection.h"

enum { MAX_CONNECTIONS = 8192, OPEN_WINDOW = 32, MAX_ERRORS = 10000, GRACE_SECONDS = 4, MAX_EVENTS = 256 };

struct generator {
  struct load load;
  long opened;
  struct connection connections[MAX_CONNECTIONS];
};

static void dial_more(struct generator* g) {
  const long wanted = g->load.job.conns;
  if (g->load.mode == OPEN) {
    while (g->load.busy < OPEN_WINDOW && g->opened < wanted) connection_dial(&g->connections[g->opened++]);
    return;
  }
  for (long i = 0; g->load.busy < wanted && i < wanted; i++) {
    if (g->connections[i].state == CLOSED) connection_dial(&g->connections[i]);
  }
}

static void serve_events(struct generator* g) {
  struct load* load = &g->load;
  while (now() < load->deadline + GRACE_SECONDS) {
    if (now() < load->deadline && load->tally.errors < MAX_ERRORS) dial_more(g);
    if (!load->busy) return;
    struct epoll_event events[MAX_EVENTS];
    const int count = epoll_wait(load->epoll, events, MAX_EVENTS, 50);
    for (int i = 0; i < count; i++) connection_advance(events[i].data.ptr);
  }
}

static void run(struct generator* g, enum mode mode) {
  struct load* load = &g->load;
  if (!job_prepare(&load->job)) errx(2, "cannot load %s", load->job.ca);
  tally_reset(&load->tally);
  load->mode = mode;
  g->opened = 0;
  const double began = now();
  load->deadline = began + load->job.secs;
  for (long i = 0; mode == REUSE && i < load->job.conns; i++) {
    if (g->connections[i].state == IDLE) connection_reuse(&g->connections[i], began);
  }
  serve_events(g);
  const double took = now() - began;
  for (long i = 0; i < load->job.conns; i++) {
    if (connection_is_busy(&g->connections[i])) connection_fail(&g->connections[i], "timed out");
  }
  tally_print(&load->tally, took);
}

static void close_all(struct generator* g) {
  int alive = 0;
  for (long i = 0; i < g->load.job.conns; i++) {
    alive += connection_is_held_open(&g->connections[i]);
    connection_close(&g->connections[i]);
  }
  printf("{\"alive\":%d}\n", alive);
}

static const char* variable(const char* name) {
  const char* value = getenv(name);
  return value ? value : "";
}

static void obey(struct generator* g, char* line) {
  const char* command = strtok(line, "\t\n");
  if (!command) errx(2, "empty command");
  for (char* word; (word = strtok(NULL, "\t\n"));) {
    if (!job_set(&g->load.job, word)) errx(2, "unknown key: %s", word);
  }
  if (g->load.job.conns > MAX_CONNECTIONS) errx(2, "more than %d connections", MAX_CONNECTIONS);

  if (strcmp(command, "env") == 0) {
    printf("{\"proxy\":\"%s\",\"host_port\":\"%s\"}\n", variable("HTTP_PROXY"),
           variable("CLAUDE_CODE_HOST_HTTP_PROXY_PORT"));
  } else if (strcmp(command, "churn") == 0) {
    run(g, CHURN);
  } else if (strcmp(command, "open") == 0) {
    run(g, OPEN);
  } else if (strcmp(command, "reuse") == 0) {
    run(g, REUSE);
  } else if (strcmp(command, "close") == 0) {
    close_all(g);
  } else {
    errx(2, "unknown command: %s", command);
  }
  fflush(stdout);
}

static void pin_to(int cpu) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) err(2, "cannot move to CPU %d", cpu);
}

int main(int argc, char** argv) {
  static struct generator generator;  // Too large for the stack.
  if (argc != 2) errx(2, "usage: loadgen CPU");
  pin_to(atoi(argv[1]));
  signal(SIGPIPE, SIG_IGN);
  generator.load.epoll = epoll_create1(0);
  if (generator.load.epoll < 0) err(2, "epoll_create1");
  for (int i = 0; i < MAX_CONNECTIONS; i++) generator.connections[i].load = &generator.load;

  char line[4096];
  while (fgets(line, sizeof line, stdin)) obey(&generator, line);
  return 0;
}
