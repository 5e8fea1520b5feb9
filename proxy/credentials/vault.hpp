#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/lru_cache.hpp"
#include "policy/credentials/replacer.hpp"
#include "policy/credentials/secrets.hpp"
#include "policy/decision.hpp"
#include "policy/fields.hpp"
#include "policy/host_index.hpp"
#include "policy/settings/settings.hpp"
#include "proxy/credentials/sigv4.hpp"
#include "proxy/credentials/source.hpp"

namespace srt {

// All that applies to one destination. A dictionary with nothing in it is null.
struct Keyring {
  struct Aws {
    std::string_view id_sentinel;
    std::string_view secret_sentinel;
    sigv4::Key key;
    std::string_view name;  // Of the secret key.
  };

  std::shared_ptr<const Dictionary> to_real_in_headers;
  std::shared_ptr<const Dictionary> to_real_in_logins;  // What differs there.
  std::shared_ptr<const Dictionary> to_real_in_body;
  std::shared_ptr<const Dictionary> to_sentinel;
  Fields injected;
  std::vector<std::string> injected_names;
  std::vector<Aws> aws_keys;  // They point into the vault.
};

// A workload's secrets. Safe to use from any thread.
class Vault {
 public:
  // How a request came and how it leaves. The first gets no real value, whatever the settings say.
  enum class Passage : std::uint8_t { hide_only, plain, plain_to_tls, terminated };

  // Null if there is no secret. The error, and each warning, names an entry and never a value.
  [[nodiscard]] static Result<std::unique_ptr<Vault>> create(const NetworkSettings& network,
                                                             const CredentialSettings& credentials, Secrets masked,
                                                             std::vector<std::string>& warnings);

  // Reads the files of this destination's secrets again, off the loop.
  Task<OrRefusal<>> refresh_for(const Destination& destination, Loop& loop);
  // Null if there is nothing for this destination. Refuses if a source that it needs cannot be read.
  [[nodiscard]] OrRefusal<std::shared_ptr<const Keyring>> keyring_for(const Destination& destination, Passage passage);

  [[nodiscard]] bool has_secret_for(const Destination& destination) const {
    return !by_host_.find(destination).empty();
  }

  // Bounds the text in all its dictionaries, cached or still in use. Call it before the vault is shared.
  void limit_keyrings(std::size_t bytes) { max_bytes_ = bytes; }

  // Goes on hiding what the same sources held before a reload. Call it before the vault is shared.
  void remember(Vault& previous);

  [[nodiscard]] bool passes_through(sigv4::Shape shape);
  void set_sigv4(const Sigv4Settings& settings);

 private:
  struct Injection {
    InjectEntry entry;
    Source source;
    std::vector<std::string> retired;  // Values that it had before, which an origin may still repeat.
  };
  struct Built {
    std::weak_ptr<const Dictionary> dictionary;
    std::size_t bytes;
  };
  struct Draft;

  Vault(const NetworkSettings& network, const CredentialSettings& credentials, Secrets masked);
  [[nodiscard]] std::vector<std::size_t> entries_for(const Destination& destination) const;
  // Whether a later injection among `numbers` sets the same header. This one is then only hidden.
  [[nodiscard]] bool is_overridden(std::size_t number, const std::vector<std::size_t>& numbers) const;
  [[nodiscard]] OrRefusal<std::shared_ptr<const Keyring>> build_keyring(const std::vector<std::size_t>& numbers,
                                                                        Passage passage);
  [[nodiscard]] bool has_room_for(const Draft& draft);
  [[nodiscard]] std::shared_ptr<const Dictionary> dictionary_of(std::vector<Dictionary::Entry> entries);
  void catch_up(Injection& injection);
  static void retire(Injection& injection, const std::string& value);
  void add_masked(std::size_t index, Passage passage, Draft& draft) const;
  static void add_injection(const Injection& injection, Passage passage, Draft& draft);

  // Entries are numbered through: the masked ones, then the injections.
  Secrets masked_;
  std::vector<Injection> injections_;
  HostIndex by_host_;
  bool plaintext_allowed_;
  std::optional<std::size_t> max_bytes_;

  std::mutex mutex_;  // For the sources and all that follows.
  Sigv4Settings sigv4_;
  LruCache<std::shared_ptr<const Keyring>> keyrings_;
  std::vector<Built> built_;  // Only under a limit.
};

}  // namespace srt
