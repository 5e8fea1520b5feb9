#include "tally.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tally_reset(struct tally* tally) { memset(tally, 0, offsetof(struct tally, latencies)); }

void tally_operation(struct tally* tally, double seconds) {
  if (tally->ops < MAX_SAMPLES) tally->latencies[tally->ops] = (float)seconds;
  tally->ops++;
}

void tally_error(struct tally* tally, const char* why) {
  if (tally->errors++) return;
  for (size_t i = 0; i < sizeof tally->first_error - 1 && why[i] && why[i] != '\r'; i++) {
    const bool plain_in_json = why[i] >= ' ' && why[i] <= '~' && why[i] != '"' && why[i] != '\\';
    tally->first_error[i] = plain_in_json ? why[i] : '?';
  }
}

void tally_handshake(struct tally* tally, SSL* ssl) {
  if (*tally->tls) return;
  const EVP_PKEY* key = X509_get0_pubkey(SSL_get0_peer_certificate(ssl));
  const char* group = SSL_group_to_name(ssl, SSL_get_negotiated_group(ssl));
  snprintf(tally->tls, sizeof tally->tls, "%s %s %s-%d", SSL_get_cipher_name(ssl), group, EVP_PKEY_get0_type_name(key),
           EVP_PKEY_get_bits(key));
}

static int by_value(const void* left, const void* right) {
  const float a = *(const float*)left, b = *(const float*)right;
  return (a > b) - (a < b);
}

void tally_print(struct tally* tally, double seconds) {
  const long count = tally->ops < MAX_SAMPLES ? tally->ops : MAX_SAMPLES;
  qsort(tally->latencies, count, sizeof *tally->latencies, by_value);
  const double p50 = count ? tally->latencies[count / 2] : 0;
  const double p99 = count ? tally->latencies[count * 99 / 100] : 0;
  printf("{\"ops\":%ld,\"secs\":%.6f,\"reconnects\":%ld,", tally->ops, seconds, tally->reconnects);
  printf("\"errors\":%ld,\"error\":\"%s\",\"tls\":\"%s\",", tally->errors, tally->first_error, tally->tls);
  printf("\"p50_ms\":%.3f,\"p99_ms\":%.3f}\n", p50 * 1e3, p99 * 1e3);
}
