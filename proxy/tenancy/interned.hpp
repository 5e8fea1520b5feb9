#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/error.hpp"

namespace srt {

// Gives the same object for the same key, for as long as someone else holds it. Safe to use from any thread.
template <class T>
class Interned {
 public:
  // `make` gives a Result. It may block, so two threads may both call it.
  [[nodiscard]] Result<std::shared_ptr<T>> get(const std::string& key, const auto& make) {
    if (std::shared_ptr<T> known = keep(key, nullptr)) return known;
    Result<std::shared_ptr<T>> made = make();
    return made ? keep(key, std::move(*made)) : made;
  }

  // Returns the one that is there already, if there is one.
  [[nodiscard]] std::shared_ptr<T> keep(const std::string& key, std::shared_ptr<T> object) {
    const std::lock_guard lock(mutex_);
    if (const auto found = objects_.find(key); found != objects_.end()) {
      if (std::shared_ptr<T> known = found->second.lock()) return known;
    }
    if (!object) return nullptr;
    forget_some();
    objects_[key] = object;
    return object;
  }

  [[nodiscard]] std::vector<std::shared_ptr<T>> all() {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<T>> alive;
    for (const auto& [key, object] : objects_) {
      if (auto held = object.lock()) alive.push_back(std::move(held));
    }
    return alive;
  }

 private:
  // Looks at a few for each that is added, so that no caller waits for a sweep of all.
  void forget_some() {
    for (int looked = 0; looked < 3 && !objects_.empty(); ++looked) {
      if (next_ == objects_.end()) next_ = objects_.begin();
      next_ = next_->second.expired() ? objects_.erase(next_) : std::next(next_);
    }
  }

  using Objects = std::map<std::string, std::weak_ptr<T>>;

  std::mutex mutex_;
  Objects objects_;
  typename Objects::iterator next_ = objects_.end();
};

}  // namespace srt
