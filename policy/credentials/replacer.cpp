#include "policy/credentials/replacer.hpp"

#include <algorithm>
#include <utility>

namespace srt {

std::string fitted(std::string_view text, std::size_t size) {
  std::string result(text.substr(0, size));
  result.resize(size, '*');
  return result;
}

bool Replacer::feed(std::string_view bytes, bool last, std::string& out, std::size_t limit) {
  if (scan_.is_overdrawn()) return false;
  scan_.text += bytes;
  scan_.is_whole = last;
  scan_.credit = static_cast<std::int64_t>(
      std::min(scan_.credit + steps_per_byte * bytes.size(), allowance_ + steps_per_byte * scan_.text.size()));
  if (detours_) detours_->resume(scan_);
  while (const auto match = next_match()) {
    replace(*match, out);
    if (out.size() > limit) return false;
    scan_.pay(std::max(scanned_, done_) - done_);
    scanned_ = done_;
    state_ = 0;
    if (detours_) detours_->clear();
  }
  if (scan_.is_overdrawn()) return false;
  if (last) state_ = 0;
  pass_up_to(earliest_open(), out);
  // Not for every small piece, which would copy a long held text each time.
  if (done_ >= scan_.text.size() / 2) forget_what_is_done();
  return out.size() <= limit;
}

std::optional<Occurrence> Replacer::next_match() {
  std::optional<Occurrence>& best = scan_.best;
  while (!scan_.is_overdrawn()) {
    if (best && earliest_open() > best->start) return std::exchange(best, std::nullopt);
    const std::string_view rest = std::string_view(scan_.text).substr(scanned_);
    if (state_ == 0) scanned_ += detours_ ? detours_->idle_bytes(rest) : dictionary_->idle_bytes(rest);
    if (scanned_ == scan_.text.size()) return scan_.is_whole ? std::exchange(best, std::nullopt) : std::nullopt;
    scan_byte();
  }
  return std::nullopt;
}

void Replacer::scan_byte() {
  const char byte = scan_.text[scanned_];
  if (detours_ && Detours::may_leave_at(byte)) detours_->branch(scan_, scanned_, state_);
  state_ = dictionary_->advance(state_, byte);
  ++scanned_;
  if (const Dictionary::Entry* entry = dictionary_->entry_at(state_))
    scan_.consider({scanned_ - entry->from.size(), entry->from.size(), entry});
  while (state_ != 0 && !dictionary_->goes_on(state_)) state_ = dictionary_->fallback(state_);
}

std::size_t Replacer::earliest_open() const {
  return std::min(scanned_ - dictionary_->depth(state_), detours_ ? detours_->earliest_start() : SIZE_MAX);
}

bool Replacer::holds_line() const {
  constexpr std::size_t most_let_go = 7;
  if (!detours_ || done_ == scan_.text.size() || scan_.best || !is_white(scan_.text.back())) return false;
  const std::size_t begun = std::max(dictionary_->depth(state_), detours_->deepest(scan_));
  return begun <= std::min(most_let_go, dictionary_->shortest() / 3);
}

void Replacer::release_line(std::string& out) {
  if (holds_line()) pass_up_to(scan_.text.size(), out);
}

void Replacer::pass_up_to(std::size_t end, std::string& out) {
  if (end > done_) out.append(scan_.text, done_, end - done_);
  done_ = std::max(done_, end);
}

// Wrapped lines keep their ends, so that they still decode.
void Replacer::replace(const Occurrence& match, std::string& out) {
  const std::string_view to = match.entry->to;
  std::size_t begin = match.start;
  std::size_t depth = 0;
  const auto put_in = [&](std::size_t end, std::size_t end_depth) {
    pass_up_to(begin, out);
    if (end <= done_) return;
    const std::size_t released = done_ - begin;
    const std::string_view line = to.substr(0, end_depth);
    const std::string_view part = line.substr(std::min(depth + released, line.size()));
    out += fits_ ? fitted(part, end - done_) : part;
    done_ = end;
  };
  for (const Occurrence::Break& gap : match.breaks) {
    put_in(match.start + gap.begin, gap.depth);
    begin = match.start + gap.end;
    depth = gap.depth;
  }
  put_in(match.start + match.size, to.size());
  has_replaced_ = true;
  if (names_ != nullptr) names_->add(match.entry->name);
}

void Replacer::forget_what_is_done() {
  const std::size_t size = std::min(done_, earliest_open());
  scan_.text = scan_.text.substr(size);
  scanned_ -= size;
  done_ -= size;
  if (scan_.best) scan_.best->start -= size;
  if (detours_) detours_->forget_text(size);
}

}  // namespace srt
