#pragma once

#include "certs/key_set.hpp"
#include "proxy/io/latest.hpp"
#include "proxy/tenancy/interned.hpp"
#include "proxy/tenancy/workload.hpp"

namespace srt {

// The keys in a JWKS file, as they last were when it was valid. Safe to use from any thread.
class KeyFile {
 public:
  explicit KeyFile(std::string path) : path_(std::move(path)) {}

  // Blocks. Says whether the keys have changed since a call without `insists`. A fault that it has given before is
  // given again only with `insists`.
  [[nodiscard]] Result<bool> read(bool insists);

  [[nodiscard]] std::shared_ptr<const certs::KeySet> keys() const {
    return keys_.load();
  }  // Null until it has been read.

 private:
  const std::string path_;
  Latest<const certs::KeySet> keys_;
  std::mutex mutex_;  // For all that follows.
  std::string text_;  // Of those keys.
  std::string fault_;
  bool has_changed_ = false;
};

// Gives each subject of one workload's tokens an account of its own, and keeps that while it has anything to remember.
// Safe to use from any thread.
class Subjects {
 public:
  // For a token that has been verified.
  [[nodiscard]] OrRefusal<std::shared_ptr<Workload>> workload_for(const Token& token, const Workload& parent,
                                                                  Duration now);

 private:
  struct Kept {
    std::shared_ptr<Account> account;
    Duration last_seen;
  };
  using Accounts = std::map<std::string, Kept>;

  [[nodiscard]] std::shared_ptr<Account> account_of(const std::string& subject, const std::string& workload,
                                                    Duration now);

  std::mutex mutex_;
  Accounts accounts_;
  Accounts::iterator next_to_look_at_ = accounts_.end();
  Interned<const NetworkPolicy> narrowed_;
};

}  // namespace srt
