// The outcome of one command: operations, their latencies, and errors.
#pragma once

#include <openssl/ssl.h>

enum { MAX_SAMPLES = 1 << 20 };

struct tally {
  long ops, errors, reconnects;
  char first_error[128];
  char tls[128];  // Cipher, group and key of the first handshake.
  float latencies[MAX_SAMPLES];
};

void tally_reset(struct tally* tally);
void tally_operation(struct tally* tally, double seconds);
void tally_error(struct tally* tally, const char* why);
void tally_handshake(struct tally* tally, SSL* ssl);

// Prints one line of JSON.
void tally_print(struct tally* tally, double seconds);
