// A decider that allows everything, speaking protocol 1 on the socket at descriptor 0.
//
// usage: decider HELLO_JSON

#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINK = 0, PREFIX_SIZE = sizeof(uint32_t) };

// Replies are gathered, so that one write answers all that one read brought.
struct outbox {
  size_t size;
  char data[1 << 16];
};

static void flush(struct outbox* out) {
  for (size_t sent = 0; sent < out->size;) {
    const ssize_t written = write(LINK, out->data + sent, out->size - sent);
    if (written <= 0) exit(1);
    sent += written;
  }
  out->size = 0;
}

static void reply(struct outbox* out, const char* json) {
  const uint32_t size = strlen(json);
  const uint32_t prefix = htonl(size);
  if (out->size + PREFIX_SIZE + size > sizeof out->data) flush(out);
  memcpy(out->data + out->size, &prefix, PREFIX_SIZE);
  memcpy(out->data + out->size + PREFIX_SIZE, json, size);
  out->size += PREFIX_SIZE + size;
}

static const char* closing_quote(const char* opening, const char* end) {
  const char* at = opening + 1;
  while (at < end && *at != '"') at += *at == '\\' ? 2 : 1;
  return at;
}

// The frame's top-level "id", wherever it comes in the object, or 0 for the hello, which has none.
static long long id_of(const char* at, const char* end) {
  static const char key[] = "\"id\":";
  const long key_size = sizeof key - 1;
  for (int depth = 0; at < end; at++) {
    if (*at == '{') depth++;
    if (*at == '}') depth--;
    if (*at != '"') continue;
    if (depth == 1 && end - at > key_size && memcmp(at, key, key_size) == 0) return atoll(at + key_size);
    at = closing_quote(at, end);
  }
  return 0;
}

// Answers every whole frame in the input, and returns how many bytes they took.
static size_t answer(const char* input, size_t size, const char* hello, struct outbox* out) {
  size_t used = 0;
  while (size - used >= PREFIX_SIZE) {
    uint32_t prefix;
    memcpy(&prefix, input + used, PREFIX_SIZE);
    const size_t frame_size = ntohl(prefix);
    if (frame_size > size - used - PREFIX_SIZE) break;
    const char* frame = input + used + PREFIX_SIZE;
    const long long id = id_of(frame, frame + frame_size);
    char verdict[80];
    snprintf(verdict, sizeof verdict, "{\"t\":\"verdict\",\"id\":%lld,\"action\":\"allow\"}", id);
    reply(out, id ? verdict : hello);
    used += PREFIX_SIZE + frame_size;
  }
  return used;
}

int main(int argc, char** argv) {
  static char input[2 << 20];
  static struct outbox out;
  if (argc != 2) {
    fputs("usage: decider HELLO_JSON\n", stderr);
    return 2;
  }
  size_t held = 0;
  ssize_t received;
  while ((received = read(LINK, input + held, sizeof input - 1 - held)) > 0) {
    held += received;
    const size_t used = answer(input, held, argv[1], &out);
    held -= used;
    memmove(input, input + used, held);
    flush(&out);
  }
  return 0;
}
