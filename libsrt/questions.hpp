#pragma once

#include <srt/callbacks.hpp>

#include "control/embedder_messages.hpp"

namespace srt::library {

[[nodiscard]] std::vector<Question::Kind> kinds_answered_by(const Callbacks& callbacks);

// Runs the callback for that question, and denies if it throws.
void put_question(const Callbacks& callbacks, const control::Ask& ask, const HostQuestion& subject,
                  const std::weak_ptr<ProxyChannel>& proxy) noexcept;

}  // namespace srt::library
